"""What shows only character by character: missing spaces, superscripts, and right-to-left ligatures.

Asking after every character is slow, so it is done only for text that was drawn in several pieces.
"""

from itertools import groupby
from unicodedata import normalize

import numpy as np

from ragctl.extract.pdf.glyphs import Floats, Glyphs, Indexes, upright
from ragctl.extract.pdf.page import Span
from ragctl.extract.pdf.spelling import RIGHT_TO_LEFT, raised_or_lowered

_THIN_SPACE = 0.17  # ems
_TRACKING = 0.6  # ems: letters are not spread further apart for effect
_ALPHABETS_END = 0x590  # Latin, Greek and Cyrillic come before it
_SIGNS = range(0x2000, 0x2300)  # punctuation, currencies and mathematics
_LIGATURES = {normalize("NFKC", chr(code)) for code in (*range(0xFB4F, 0xFE00), *range(0xFEF5, 0xFEFD))}


def hidden_spaces(glyphs: Glyphs, at: Indexes, turns: int) -> Indexes:
    """Which of these characters follow a gap with no space in it.

    Ghostscript makes some gaps by spreading two letters apart, and PDFium sees no space there.
    """
    codes = glyphs.codes[at]
    at = at[(codes < _ALPHABETS_END) | ((codes >= _SIGNS.start) & (codes < _SIGNS.stop))]
    if len(at) < 2:
        return at[:0]
    xs = upright(*glyphs.origins(at), turns)[0]
    within_word = np.diff(at) == 1
    at, advances, next_lefts = at[:-1][within_word], np.diff(xs)[within_word], xs[1:][within_word]
    # Only a letter that takes more room than it does elsewhere on the page is worth measuring.
    codes, least = glyphs.codes[at], np.full(_SIGNS.stop, np.inf)
    np.minimum.at(least, codes, advances)
    counts = np.bincount(codes)[codes]
    usual = np.bincount(codes, np.minimum(advances, least[codes] + 2))[codes] / counts
    is_common = (counts > 3) & (codes >= ord("a")) & (codes <= ord("z"))
    wide = (advances > usual + 1) | ~is_common
    at = at[wide]
    gaps = (next_lefts[wide] - glyphs.rights(at, turns)) / glyphs.sizes(at)
    apart = at[gaps > _THIN_SPACE]
    tracked = np.isin(apart + 1, apart) | np.isin(apart - 1, apart)
    spaced: Indexes = apart[~tracked | (gaps[gaps > _THIN_SPACE] > _TRACKING)]
    return spaced + 1


def look_closer(starts: dict[Span, int], glyphs: Glyphs, turns: int) -> None:
    """Spans that were drawn in several pieces may change their font, or hold a superscript."""
    if not starts:
        return
    inked = glyphs.codes > 32
    places = [start + np.flatnonzero(inked[start : start + len(span.text)]) for span, start in starts.items()]
    baselines = upright(*glyphs.origins(np.concatenate(places)), turns)[1]
    samples = np.array([(at[len(at) // 2], at[-1]) for at in places]).ravel()
    faces, done = glyphs.faces(glyphs.text_objects(samples)), 0
    sizes = glyphs.sizes(samples).reshape(-1, 2).tolist()
    for (span, start), at, middle, last, others in zip(
        starts.items(), places, faces[::2], faces[1::2], sizes, strict=True
    ):
        span.size = sorted([span.size, *others])[1]
        span.bold &= middle.bold and (last.bold or not span.text[-1].isalnum())
        span.monospaced &= middle.monospaced and last.monospaced
        ys, done = baselines[done : done + len(at)], done + len(at)
        if ys.max() - ys.min() > 0.1 * span.size:
            _mark_scripts(span, at - start, ys, glyphs.sizes(at))


def with_scripts(glyphs: Glyphs, start: int, end: int, turns: int) -> str:
    inked = np.flatnonzero(glyphs.codes[start:end] > 32)
    span = Span(glyphs.text[start:end], 0, 0, 0, 0)
    _mark_scripts(span, inked, upright(*glyphs.origins(start + inked), turns)[1], glyphs.sizes(start + inked))
    return span.text


def _mark_scripts(span: Span, inked: Indexes, baselines: Floats, sizes: Floats) -> None:
    """Rewrites superscripts and subscripts, and measures the span by the rest."""
    span.size = float(np.quantile(sizes, 0.9, method="higher"))
    span.baseline = float(np.median(baselines[sizes >= span.size]))
    rises = (span.baseline - baselines) / span.size
    shifts = np.zeros(len(span.text), int)
    shifts[inked] = np.sign(rises) * (np.abs(rises) > 0.08) * (sizes < 0.92 * span.size)
    written = ""
    for shift, run in groupby(zip(shifts.tolist(), span.text, strict=True), key=lambda pair: pair[0]):
        piece = "".join(character for _, character in run).replace("\r\n", "")
        written = raised_or_lowered(written, piece, raised=shift > 0) if shift else written + piece
    span.text = written


def with_ligatures_in_order(glyphs: Glyphs, start: int, end: int) -> str:
    """PDFium reverses right-to-left text letter by letter, even the letters that one glyph stands for."""
    places = zip(*glyphs.origins(np.arange(start, end)), strict=True)
    written = ""
    for _, run in groupby(zip(places, glyphs.text[start:end], strict=True), key=lambda pair: pair[0]):
        letters = "".join(letter for _, letter in run)
        # Where the font maps the glyph to a presentation form, PDFium spells it out in the right order.
        in_order = letters in _LIGATURES and letters[::-1] not in _LIGATURES
        is_reversed = letters.isalpha() and RIGHT_TO_LEFT.match(letters) and not in_order
        written += letters[::-1] if is_reversed else letters
    return written
