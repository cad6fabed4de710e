"""A page's characters as spans: cut at wide gaps and at rules, and measured as if the page were upright."""

import math
from collections.abc import Sequence
from itertools import groupby
from operator import ne
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from ragctl.extract.pdf.glyphs import Floats, Glyphs, Indexes
from ragctl.extract.pdf.page import Rule, Span
from ragctl.extract.pdf.spelling import RIGHT_TO_LEFT, plain, raised_or_lowered

_WIDE_GAP = 0.8  # ems: more than a typewriter's space
_LINE_END_HYPHEN = 0xFFFE  # PDFium puts it in place of the hyphen, and of the line break too
_SAMPLES = 25

_Coordinate = TypeVar("_Coordinate", float, Floats)


def upright(x: _Coordinate, y: _Coordinate, turns: int) -> tuple[_Coordinate, _Coordinate]:
    """PDF's coordinates as a reader's, for text that is turned by so many quarters anticlockwise."""
    cos, sin = ((1, 0), (0, 1), (-1, 0), (0, -1))[turns]
    return x * cos + y * sin, x * sin - y * cos


def usual_turns(glyphs: Glyphs) -> int:
    inked = np.flatnonzero(glyphs.codes > 32)
    return int(np.bincount(_turns(glyphs, inked[:: len(inked) // _SAMPLES + 1]), minlength=1).argmax())


def read_spans(
    glyphs: Glyphs, turns: int, walls: Sequence[Rule], *, vertical: bool = False
) -> tuple[list[Span], list[str]]:
    """The spans that run in the page's own direction, and the text of those that do not."""
    firsts, lasts = _words(glyphs.codes)
    if not len(firsts):
        return [], []
    first_boxes, last_boxes = glyphs.boxes(firsts), glyphs.boxes(lasts)
    xs, ys = upright(
        np.vstack([first_boxes[::2], last_boxes[::2]]),
        np.vstack([first_boxes[1::2], last_boxes[1::2]]),
        turns,
    )
    lefts, rights = xs.min(axis=0), xs.max(axis=0)
    opens = np.flatnonzero(_opens_span(glyphs, firsts, lasts, lefts, rights, ys.mean(axis=0), walls))
    closes = np.append(opens[1:], len(firsts)) - 1
    starts, ends = firsts[opens], lasts[closes]
    # A span's first, middle and last words speak for it. Two of them outvote a footnote mark.
    samples = np.concatenate([starts, firsts[(opens + closes + 1) // 2], firsts[closes]])
    sizes = np.sort(glyphs.sizes(samples).reshape(3, -1), axis=0)[1]
    baselines = np.sort(upright(*glyphs.origins(samples), turns)[1].reshape(3, -1), axis=0)[1]
    faces, count = glyphs.faces(samples), len(opens)
    mixed = map(ne, glyphs.text_objects(starts), glyphs.text_objects(ends))
    askew = ((_turns(glyphs, starts) != turns) & (not vertical)).tolist()
    extents = np.minimum.reduceat(lefts, opens), np.maximum.reduceat(rights, opens)
    spans, asides = [], []
    columns = (column.tolist() for column in (starts, ends + 1, *extents, baselines, sizes))
    for at, (is_mixed, start, end, left, right, baseline, size) in enumerate(
        zip(mixed, *columns, strict=True)
    ):
        text = glyphs.text[start:end]
        if askew[at]:
            asides.append(text)
            continue
        if not text.isascii() and RIGHT_TO_LEFT.search(text):
            text = _with_ligatures_in_order(glyphs, start, end)
        elif is_mixed and not vertical:
            text, baseline, size = _with_scripts(glyphs, start, end, turns, baseline, size)
        if text := plain(text):
            a, b, c = faces[at::count]
            bold, monospaced = a.bold and b.bold and c.bold, a.monospaced and b.monospaced and c.monospaced
            spans.append(Span(text, left, right, baseline, size, bold, monospaced))
    return spans, [plain(" ".join(asides))] if asides else []


def _turns(glyphs: Glyphs, at: Indexes) -> Indexes:
    a, b, *_ = glyphs.matrices(at)
    turns: Indexes = np.rint(np.arctan2(b, a) / (math.pi / 2)).astype(np.intp) % 4
    return turns


def _words(codes: NDArray[np.uint32]) -> tuple[Indexes, Indexes]:
    """Where each word's first and last characters are."""
    inked = (codes > 32) & (codes != 0xA0)
    joined = inked[:-1] & inked[1:] & (codes[:-1] != _LINE_END_HYPHEN)
    return np.flatnonzero(inked & ~np.append(False, joined)), np.flatnonzero(
        inked & ~np.append(joined, False)
    )


def _opens_span(
    glyphs: Glyphs,
    firsts: Indexes,
    lasts: Indexes,
    lefts: Floats,
    rights: Floats,
    ys: Floats,
    walls: Sequence[Rule],
) -> NDArray[np.bool_]:
    gaps = np.maximum(lefts[1:] - rights[:-1], lefts[:-1] - rights[1:])
    drops = np.abs(np.diff(ys))
    # PDFium also breaks a line at a superscript, so its breaks are only candidates.
    broken = (glyphs.codes[firsts[1:] - 1] == ord("\n")) | (glyphs.codes[lasts[:-1]] == _LINE_END_HYPHEN)
    usual = float(glyphs.sizes(firsts[:: len(firsts) // _SAMPLES + 1]).min())
    candidates = np.flatnonzero(broken | (gaps > _WIDE_GAP * usual) | (drops > usual))
    sizes = np.maximum(glyphs.sizes(firsts[candidates]), glyphs.sizes(firsts[candidates + 1]))
    opens = np.zeros(len(gaps), bool)
    opens[candidates] = (np.abs(gaps[candidates]) > _WIDE_GAP * sizes) | (drops[candidates] > 0.7 * sizes)
    for x, top, bottom in walls:
        opens |= (rights[:-1] <= x + 1) & (x - 1 <= lefts[1:]) & (top < ys[1:]) & (ys[1:] < bottom)
    return np.append(True, opens)


def _with_scripts(
    glyphs: Glyphs, start: int, end: int, turns: int, baseline: float, size: float
) -> tuple[str, float, float]:
    """The text with its superscripts and subscripts marked, and the baseline and size of the rest."""
    text = glyphs.text[start:end]
    inked = np.flatnonzero(glyphs.codes[start:end] > 32)
    _, ys = upright(*glyphs.origins(start + inked), turns)
    if np.ptp(ys) < 0.1 * size:
        return text, baseline, size
    sizes = glyphs.sizes(start + inked)
    size = float(sizes.max() if np.mean(sizes == sizes.max()) > 0.1 else np.median(sizes))
    baseline = float(np.median(ys[sizes >= size]))
    rises = (baseline - ys) / size
    shifts = np.zeros(len(text), int)
    shifts[inked] = np.sign(rises) * (np.abs(rises) > 0.08) * (sizes < 0.92 * size)
    written = ""
    for shift, run in groupby(zip(shifts.tolist(), text, strict=True), key=lambda pair: pair[0]):
        piece = "".join(character for _, character in run).replace("\r\n", "")
        written = raised_or_lowered(written, piece, raised=shift > 0) if shift else written + piece
    return written, baseline, size


def _with_ligatures_in_order(glyphs: Glyphs, start: int, end: int) -> str:
    """PDFium reverses right-to-left text letter by letter, even the letters that one glyph stands for."""
    places = zip(*glyphs.origins(np.arange(start, end)), strict=True)
    letters = zip(places, glyphs.text[start:end], strict=True)
    runs = groupby(letters, key=lambda pair: (pair[0], bool(RIGHT_TO_LEFT.match(pair[1]))))
    return "".join(
        "".join(letter for _, letter in run)[:: -1 if backwards else 1] for (_, backwards), run in runs
    )
