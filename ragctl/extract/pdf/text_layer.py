"""A page's characters as spans: cut at wide gaps and at rules, and measured as if the page were upright."""

from collections.abc import Sequence
from operator import ne
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ragctl.extract.pdf.characters import hidden_spaces, look_closer, with_ligatures_in_order
from ragctl.extract.pdf.glyphs import Floats, Glyphs, Indexes, upright
from ragctl.extract.pdf.page import Rule, Span
from ragctl.extract.pdf.spelling import RIGHT_TO_LEFT, plain

_WIDE_GAP = 0.8  # ems: more than a typewriter's space
_SPARSE = 0.62  # ems a character: more than a typewriter takes
_NEW_LINE = 0.7  # ems: more than a superscript is raised
_SMALLEST_TYPE, _LARGEST_TYPE = 5, 100  # points
_LINE_END_HYPHEN = 0xFFFE  # PDFium puts it in place of the hyphen, and of the line break too
_SAMPLES = 15


class _Words(NamedTuple):
    firsts: Indexes  # where each one's first character is in the text
    lasts: Indexes
    lefts: Floats
    rights: Floats
    middles: Floats  # half way up


def usual_turns(glyphs: Glyphs) -> int:
    inked = np.flatnonzero(glyphs.codes > 32)
    _, turns = glyphs.sizes_and_turns(inked[:: len(inked) // _SAMPLES + 1])
    return int(np.bincount(turns, minlength=1).argmax())


def read_spans(
    glyphs: Glyphs, turns: int, walls: Sequence[Rule], *, vertical: bool = False
) -> tuple[list[Span], list[str]]:
    """The spans that run in the page's own direction, and the text of those that do not."""
    in_pieces = glyphs.in_pieces()
    if in_pieces.any() and not vertical:
        spaces = hidden_spaces(glyphs, np.flatnonzero(in_pieces & (glyphs.codes > 32)), turns)
        glyphs.insert_spaces(spaces)
        in_pieces = np.insert(in_pieces, spaces, True)
    words = _words(glyphs, turns, _plain_spaces(glyphs, in_pieces))
    if _is_sparse(glyphs, words):
        words = _words(glyphs, turns, words.firsts[:0])
    if not len(words.firsts):
        return [], []
    opens = np.flatnonzero(_opens_span(glyphs, words, walls))
    starts, lasts = words.firsts[opens], words.lasts[np.append(opens[1:], 0) - 1]
    sizes, directions = glyphs.sizes_and_turns(starts)
    objects, last_objects = glyphs.text_objects(starts), glyphs.text_objects(lasts)
    measures = (
        np.minimum.reduceat(words.lefts, opens).tolist(),
        np.maximum.reduceat(words.rights, opens).tolist(),
        upright(*glyphs.origins(starts), turns)[1].tolist(),
        sizes.tolist(),
    )
    spans, asides, mixed = [], [], {}
    for start, last, direction, face, is_mixed, (left, right, baseline, size) in zip(
        starts.tolist(),
        lasts.tolist(),
        directions.tolist(),
        glyphs.faces(objects),
        map(ne, objects, last_objects),
        zip(*measures, strict=True),
        strict=True,
    ):
        span = Span(glyphs.text[start : last + 1], left, right, baseline, size, *face)
        if direction != turns and not vertical:
            asides.append(span.text)
            continue
        spans.append(span)
        if not span.text.isascii() and RIGHT_TO_LEFT.search(span.text):
            span.text = with_ligatures_in_order(glyphs, start, last + 1)
        elif is_mixed and not vertical:
            mixed[span] = start
    look_closer(mixed, glyphs, turns)
    for span in spans:
        span.text = plain(span.text)
    return [span for span in spans if span.text], [plain(" ".join(asides))] if asides else []


def _plain_spaces(glyphs: Glyphs, in_pieces: NDArray[np.bool_]) -> Indexes:
    """Single spaces drawn within one text object. They are seldom gaps, and measuring each is slow."""
    inked = glyphs.codes > 32
    spaces = np.flatnonzero((glyphs.codes[1:-1] == ord(" ")) & inked[:-2] & inked[2:] & ~in_pieces[1:-1]) + 1
    return (
        spaces[glyphs.are_drawn(spaces)] if glyphs.are_drawn(spaces[:5]).any() else spaces[:0]
    )  # TeX draws none


def _is_sparse(glyphs: Glyphs, words: _Words) -> bool:
    """Whether some phrase is wider than its characters account for, so that one of its spaces is a gap."""
    spaces = np.cumsum(glyphs.codes == ord(" "))
    phrases = np.flatnonzero(spaces[words.lasts] > spaces[words.firsts])
    lengths = (words.lasts - words.firsts + 1)[phrases] * glyphs.sizes(words.firsts[phrases])
    return bool(np.any((words.rights - words.lefts)[phrases] > _SPARSE * lengths))


def _words(glyphs: Glyphs, turns: int, joining: Indexes) -> _Words:
    """What the `joining` spaces join is measured as one word."""
    inked = (glyphs.codes > 32) & (glyphs.codes != 0xA0)
    inked[joining] = True
    joined = inked[:-1] & inked[1:] & (glyphs.codes[:-1] != _LINE_END_HYPHEN)
    firsts = np.flatnonzero(inked & ~np.append(False, joined))
    lasts = np.flatnonzero(inked & ~np.append(joined, False))
    corners = np.vstack([glyphs.boxes(firsts), glyphs.boxes(lasts)])
    xs, ys = upright(corners[::2], corners[1::2], turns)
    return _Words(firsts, lasts, xs.min(axis=0), xs.max(axis=0), ys.mean(axis=0))


def _opens_span(glyphs: Glyphs, words: _Words, walls: Sequence[Rule]) -> NDArray[np.bool_]:
    firsts, _, lefts, rights, middles = words
    gaps = np.maximum(lefts[1:] - rights[:-1], lefts[:-1] - rights[1:])
    leaps = np.maximum(gaps / _WIDE_GAP, np.abs(np.diff(middles)) / _NEW_LINE)
    # Only a leap of about the type's size is in doubt, so only there is the size asked for.
    opens = leaps > _LARGEST_TYPE
    doubtful = np.flatnonzero(~opens & (leaps > _SMALLEST_TYPE))
    if len(doubtful):
        sizes = glyphs.sizes(np.append(firsts[doubtful], firsts[doubtful + 1]))
        opens[doubtful] = leaps[doubtful] > sizes.reshape(2, -1).max(axis=0)
    for x, top, bottom in walls:
        opens |= (rights[:-1] <= x + 1) & (x - 1 <= lefts[1:]) & (top < middles[1:]) & (middles[1:] < bottom)
    return np.append(True, opens)
