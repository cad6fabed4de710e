"""Fractions, roots and sums, which are set in two dimensions, rewritten on the line: (a + b)/2, √(x + 1)."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np

from ragctl.extract.pdf.characters import with_scripts
from ragctl.extract.pdf.glyphs import Glyphs, Indexes, Place, upright
from ragctl.extract.pdf.math_symbols import NOTHING, has_large_symbols, symbol_at
from ragctl.extract.pdf.page import Rule
from ragctl.extract.pdf.spelling import plain
from ragctl.extract.structure.scripts import subscript, superscript

_AXIS = 0.25  # ems above the baseline: bars, operators and large brackets are centred there
_REACH = 25  # points between a bar and the baseline of what is over or under it
_MAX_FORMULAS = 200  # on a page
_OPERATORS = [ord(sign) for sign in "∑∏∐∫∮⋃⋂⋀⋁⨆⨄⨀⨁⨂"]
_RADICAL = ord("√")
_ONE_TERM = re.compile(r"[\d.,]+|[^\W\d]+|\([^()]*\)")


def put_on_the_line(glyphs: Glyphs, bars: Sequence[Rule], turns: int) -> None:
    _name_symbols(glyphs, turns)
    # The shortest first, so that a part is whole before the fraction that holds it is written.
    for bar in sorted(_likely(bars, glyphs, turns), key=lambda bar: bar.end - bar.start)[:_MAX_FORMULAS]:
        ink = _Ink(glyphs, turns)
        if not _write_root(ink, bar):
            _write_fraction(ink, bar)
    for operator in np.flatnonzero(np.isin(glyphs.codes, _OPERATORS))[:_MAX_FORMULAS][::-1]:
        ink = _Ink(glyphs, turns)
        _write_limits(ink, int(np.searchsorted(ink.at, operator)))


def _name_symbols(glyphs: Glyphs, turns: int) -> None:
    """Large symbols hang from their origin, so they are also moved to their line."""
    unmapped = glyphs.unmapped()
    suspects = np.union1d(unmapped, np.flatnonzero(np.isin(glyphs.codes, [*_OPERATORS, _RADICAL])))
    previous = None
    for at, font in zip(suspects.tolist(), glyphs.font_names(glyphs.text_objects(suspects)), strict=True):
        if (named := symbol_at(font, int(glyphs.codes[at]))) is None:
            continue
        symbol, place = named if at in unmapped else glyphs.text[at], glyphs.place(at, turns)
        if has_large_symbols(font):
            place = place._replace(baseline=glyphs.ink_middle(at, turns) + _AXIS * place.size)
        # A tall bar is a stack of short ones.
        lengthens = previous == (symbol, round(place.left)) and symbol in "|‖"
        glyphs.rewrite(at, at + 1, NOTHING if lengthens else symbol, like=at, place=place, turns=turns)
        previous = symbol, round(place.left)


class _Ink:
    """The characters that print, in the order in which they were drawn. Rewriting any outdates it."""

    def __init__(self, glyphs: Glyphs, turns: int) -> None:
        self.glyphs, self.turns = glyphs, turns
        self.at: Indexes = np.flatnonzero(glyphs.codes > 32)
        self.xs, self.ys = upright(*glyphs.origins(self.at), turns)

    def place(self, index: int) -> Place:
        return self.glyphs.place(int(self.at[index]), self.turns)

    def text(self, run: range) -> str:
        return plain(with_scripts(self.glyphs, self.at[run.start], self.at[run[-1]] + 1, self.turns))

    def width(self, run: range) -> tuple[float, float]:
        return float(self.xs[run].min()), float(self.glyphs.rights(self.at[run], self.turns).max())

    def beside(self, bar: Rule, start: int, step: int) -> range:
        """The run from `start` that keeps to one side of the bar and to its length, and has no line break."""
        side, end = np.sign(self.ys[start] - bar.at), start
        size = self.glyphs.sizes(self.at[start : start + 1])[0]
        while (
            0 <= end < len(self.at)
            and bar.start - 1 <= self.xs[end] < bar.end - 0.5
            and 0 < side * (self.ys[end] - bar.at) < _REACH
            and (end == start or abs(self.ys[end] - self.ys[end - step]) < size)
        ):
            end += step
        return range(start, end) if step > 0 else range(end + 1, start + 1)

    def rewrite(self, run: range, text: str, *, like: int, left: float, right: float) -> None:
        place = self.place(like)._replace(left=left, right=right)
        start, end = int(self.at[run.start]), int(self.at[run[-1]]) + 1
        self.glyphs.rewrite(start, end, f" {text} ", like=int(self.at[like]), place=place, turns=self.turns)


def _likely(bars: Sequence[Rule], glyphs: Glyphs, turns: int) -> list[Rule]:
    """Those that the text crosses downwards within their length, or that follow a radical."""
    if not bars:
        return []
    ink = _Ink(glyphs, turns)
    at, start, end = np.array(bars).T[:, :, None]
    drops = np.flatnonzero(np.diff(ink.ys) > 2)
    crossed = (ink.ys[drops] < at) & (at < ink.ys[drops + 1])
    for x in (ink.xs[drops], ink.xs[drops + 1]):
        crossed &= (start - 1 <= x) & (x < end)
    radicands = np.flatnonzero(glyphs.codes[ink.at[:-1]] == _RADICAL) + 1
    covers = (np.abs(ink.xs[radicands] - start) < _REACH) & (np.abs(ink.ys[radicands] - at) < _REACH)
    return list(compress(bars, crossed.any(axis=1) | covers.any(axis=1)))


def _write_root(ink: _Ink, bar: Rule) -> bool:
    for radical in np.flatnonzero(ink.glyphs.codes[ink.at[:-1]] == _RADICAL).tolist():
        sign = ink.place(radical)
        touches = abs(sign.right - bar.start) < 1.5 and ink.ys[radical + 1] > bar.at
        if touches and (under := ink.beside(bar, radical + 1, 1)):
            text = f"√{_as_one_term(ink.text(under))}"
            ink.rewrite(range(radical, under.stop), text, like=under.start, left=sign.left, right=bar.end)
            return True
    return False


def _write_fraction(ink: _Ink, bar: Rule) -> None:
    for last in np.flatnonzero((ink.ys[:-1] < bar.at) & (bar.at < ink.ys[1:])).tolist():
        over, under = ink.beside(bar, last, -1), ink.beside(bar, last + 1, 1)
        if over and under and (like := _model_for_fraction(ink, bar, over, under)) is not None:
            text = f"{_as_one_term(ink.text(over))}/{_as_one_term(ink.text(under))}"
            ink.rewrite(range(over.start, under.stop), text, like=like, left=bar.start, right=bar.end)
            return


def _model_for_fraction(ink: _Ink, bar: Rule, over: range, under: range) -> int | None:
    """The character whose line it goes on. None if the bar is something else, such as an underline."""
    first = ink.place(over.start)
    margins = np.array([(left - bar.start, bar.end - right) for left, right in map(ink.width, (over, under))])
    off_centre, spare = np.abs(np.diff(margins)).max() / first.size, margins.sum(axis=1).min() / first.size
    if off_centre > 0.5 or spare > 0.8:
        return None
    for neighbour in (over.start - 1, under.stop):
        if 0 <= neighbour < len(ink.at) and _is_on_axis(bar, ink.place(neighbour)):
            return neighbour
    rise, drop = (bar.at - first.baseline) / first.size, (ink.ys[under.start] - bar.at) / first.size
    stands_alone = max(off_centre, spare) < 0.25 and 0.38 < rise < 0.6 and 0.7 < drop < 1.1
    return over.start if stands_alone else None


def _is_on_axis(bar: Rule, neighbour: Place) -> bool:
    is_near = max(bar.start - neighbour.right, neighbour.left - bar.end) < 1.1 * neighbour.size
    return is_near and abs((neighbour.baseline - bar.at) / neighbour.size - _AXIS) < 0.15


def _as_one_term(text: str) -> str:
    return text if _ONE_TERM.fullmatch(text) else f"({text})"


def _write_limits(ink: _Ink, operator: int) -> None:
    """The small type that is drawn just before and after a large operator is what it runs from and to."""
    sign = ink.place(operator)

    def is_small(index: int) -> bool:
        return 0 <= index < len(ink.at) and ink.place(index).size < 0.85 * sign.size

    start, end = operator, operator + 1
    while is_small(start - 1) and 0.9 < (sign.baseline - ink.ys[start - 1]) / sign.size < 2:
        start -= 1
    while is_small(end) and abs(ink.ys[end] - sign.baseline) < 2 * sign.size:
        end += 1
    lowered = next((index for index in range(operator + 1, end) if ink.ys[index] > sign.baseline), end)
    upper, lower = range(start, operator) or range(operator + 1, lowered), range(lowered, end)
    if (upper or lower) and (start == operator or lowered == operator + 1):
        text = ink.glyphs.text[ink.at[operator]]
        text += subscript(ink.text(lower)) if lower else ""
        text += superscript(ink.text(upper)) if upper else ""
        left, right = ink.width(range(start, end))
        ink.rewrite(range(start, end), text, like=operator, left=left, right=right)
