"""Finds the rows that are worked out from other rows, and so must not be counted with them.

Figures decide, under any label. A label, an empty cell or a place at the end only says how much coincidence to allow.
"""

import math
import re
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ragctl.contract.blocks import Cell, ColumnType, Holds, RowRole

Figures = dict[int, float]  # by column

_TOTAL = (
    r"(?:grand |sub[- ]?|sous[- ]|running |overall )?(?:totals?|totaal|totale|totaux)"
    r"|(?:zwischen|gesamt)?summe|(?:ins)?gesamt(?:betrag|ergebnis)?|合计|合計"
)
_IS_TOTAL = re.compile(rf"(?i)\W*(?:{_TOTAL})\W*(?:\(.*\)|\d.*)?")
_HAS_TOTAL = re.compile(rf"(?i)\b(?:{_TOTAL})\b")
_HINTS = re.compile(
    rf"(?i)\b(?:{_TOTAL}|sum|all|altogether|overall|due|payable|pay|balance|saldo|net|gross)\b"
)
_STATISTICS: dict[str, Callable[[list[float]], float]] = {
    "max|maximum|highest|largest|peak": max,
    "min|minimum|lowest|smallest": min,
    "average|avg|mean|durchschnitt|mittelwert|moyenne|media": statistics.fmean,
    "median": statistics.median,
    "count": len,
}
_NAMES_A_STATISTIC = re.compile(rf"(?i)\b(?:{'|'.join(_STATISTICS)})\b")
_LABEL_CHARS = 60
# A sum that is n times its terms' common divisor is met by chance about once in n.
_SUSPICIOUS, _TELLING, _CERTAIN = 7, 12, 200


class Line(NamedTuple):
    cells: Sequence[Cell]
    inherited: Sequence[int] = ()
    sums_up: bool = False  # by its formula
    stands_apart: bool = False  # after an empty row, or first in its section


class _Tally:
    def __init__(self) -> None:
        self.rows = 0
        self.values: dict[int, list[float]] = {}
        self.sums: Figures = {}

    def add(self, figures: Figures) -> None:
        self.rows += 1
        for column, value in figures.items():
            self.values.setdefault(column, []).append(value)
            self.sums[column] = self.sums.get(column, 0) + value

    def rarity(self, figures: Figures, tolerance: float) -> float:
        """How unlikely it is that `figures` are its sums by chance. 0 if most are not."""
        agreeing = _agreeing(figures, self.sums, tolerance)
        return math.prod(_rarity(self.values[column]) for column in agreeing) if agreeing else 0


class Summaries:
    """Takes a table's rows in order, batch after batch."""

    def __init__(self, types: Sequence[ColumnType]) -> None:
        self._measures = [at for at, each in enumerate(types) if each.holds in (Holds.NUMBER, Holds.DURATION)]
        self._others = [at for at in range(len(types)) if at not in self._measures]
        self._always_filled = set(self._others)
        self._whole, self._since_summary, self._since_gap = _Tally(), _Tally(), _Tally()
        self._summaries: list[Figures] = []

    def roles(self, lines: Sequence[Line], *, are_last: bool) -> list[RowRole]:
        is_whole = are_last and not self._whole.rows
        roles = []
        for at, line in enumerate(lines, 1):
            figures = self._figures(line)
            role = self._role(line, figures, is_last=are_last and at == len(lines))
            if role is RowRole.SUMMARY:
                self._summaries = [*self._summaries[-1:], figures]
                self._since_summary = _Tally()
            else:
                if line.stands_apart:
                    self._since_gap = _Tally()
                for tally in (self._whole, self._since_summary, self._since_gap):
                    tally.add(figures)
                self._always_filled = {column for column in self._always_filled if line.cells[column].text}
            roles.append(role)
        if is_whole and self._measures:
            data = [at for at, role in enumerate(roles) if role is RowRole.DATA]
            values = [self._figures(lines[at]).get(self._measures[-1], 0) for at in data]
            is_hinted = len(data) > 2 and any(map(_HINTS.search, self._labels(lines[data[0]])))
            for head in _heads(values, is_hinted=is_hinted):
                roles[data[head]] = RowRole.SUMMARY
        return roles

    def _figures(self, line: Line) -> Figures:
        return {
            at: value
            for at in self._measures
            if isinstance(value := line.cells[at].value, float) and value and at not in line.inherited
        }

    def _role(self, line: Line, figures: Figures, *, is_last: bool) -> RowRole:
        if line.sums_up:
            return RowRole.SUMMARY
        labels = self._labels(line)
        has_gaps = bool(self._whole.rows) and any(not line.cells[at].text for at in self._always_filled)
        is_bare = len(labels) < 2 or has_gaps  # it has not the particulars of a record
        label = "; ".join(labels) if is_bare else next(filter(_IS_TOTAL.fullmatch, labels), "")
        if not (is_bare or label) or len(label) > _LABEL_CHARS:
            return RowRole.DATA
        is_hinted = bool(_HINTS.search(label))
        rarity, terms = max(
            (tally.rarity(figures, 1e-3 if is_hinted else 1e-9), tally.rows)
            for tally in (self._whole, self._since_summary, self._since_gap)
        )
        is_at_an_edge = is_last or not self._whole.rows or line.stands_apart
        if any(map(_IS_TOTAL.fullmatch, labels)) and (rarity or (is_bare and (has_gaps or is_at_an_edge))):
            return RowRole.SUMMARY
        if is_bare and self._is_statistic(label, figures, has_gaps=has_gaps or is_last):
            return RowRole.SUMMARY
        if rarity and (terms > 1 or (_HAS_TOTAL.search(label) and (has_gaps or self._summaries))):
            return _by_rarity(rarity, terms, is_marked=is_hinted or has_gaps, is_at_an_edge=is_at_an_edge)
        is_suspect = is_last and _HAS_TOTAL.search(label) and self._is_about_the_sum(figures)
        return RowRole.UNSURE if is_suspect else RowRole.DATA

    def _labels(self, line: Line) -> list[str]:
        """Its texts that are no figures. "Total" may stand in any column."""
        unread = (at for at in self._measures if line.cells[at].value is None)
        texts = (line.cells[at].text for at in (*self._others, *unread))
        return list(dict.fromkeys(text for text in texts if text.strip("-–—")))

    def _is_statistic(self, label: str, figures: Figures, *, has_gaps: bool) -> bool:
        """Max is a name too, so the figure must fit. Right under a summary, a figure that fits needs no label."""
        is_in_the_footer = bool(self._summaries) and self._since_summary.rows == 0
        if self._whole.rows < 2 or not (_NAMES_A_STATISTIC.search(label) or is_in_the_footer):
            return False
        if is_in_the_footer and len(self._summaries) == 2:  # income less expenses
            one, other = self._summaries
            if _agreeing(figures, {at: value - other.get(at, 0) for at, value in one.items()}, 1e-9):
                return True
        values = self._whole.values
        named = [of for names, of in _STATISTICS.items() if re.search(rf"(?i)\b(?:{names})\b", label)]
        if not named and has_gaps and self._summaries[-1].items() & self._whole.sums.items():
            named = [max, min, statistics.fmean]
        expected = (
            {at: _rounded_as(figures[at], of(values[at])) for at in figures if at in values} for of in named
        )
        return any(_agreeing(figures, each, 1e-9) for each in expected)

    def _is_about_the_sum(self, figures: Figures) -> bool:
        """As a total is that was not kept up, or that has a cell which cannot be read."""
        whole = self._whole
        return whole.rows > 1 and any(
            value > 0.7 * whole.sums.get(at, math.inf) for at, value in figures.items()
        )


def _by_rarity(rarity: float, terms: int, *, is_marked: bool, is_at_an_edge: bool) -> RowRole:
    if is_marked or rarity >= (_TELLING if is_at_an_edge and terms > 2 else _CERTAIN):
        return RowRole.SUMMARY
    return RowRole.UNSURE if rarity >= (_SUSPICIOUS if is_at_an_edge else _CERTAIN / 4) else RowRole.DATA


def _agreeing(figures: Figures, expected: Figures, tolerance: float) -> list[int]:
    """The columns that agree, if at least half do. An average or a share may stand beside the sums."""
    columns = [
        at for at, value in figures.items() if math.isclose(value, expected.get(at, 0), rel_tol=tolerance)
    ]
    return columns if 2 * len(columns) >= len(figures) else []


def _rounded_as(figure: float, exact: float) -> float:
    return round(exact, len(f"{figure:.9f}".rstrip("0").partition(".")[2]))


def _rarity(terms: Sequence[float]) -> float:
    hundredths = [round(abs(term) * 100) for term in terms]
    return sum(hundredths) / (math.gcd(*hundredths) or 1)


def _heads(values: Sequence[float], *, is_hinted: bool) -> list[int]:
    """The rows that each stand over their own terms, as in a pivot table, if such groups make up the whole."""
    heads, sizes, rarity = [], [], 1.0
    head, total = 0, 0.0
    for at in range(1, len(values)):
        total += values[at] * (at > head)
        if at > head and total and math.isclose(total, values[head], rel_tol=1e-9):
            heads.append(head)
            sizes.append(at - head)
            rarity *= _rarity(values[head + 1 : at + 1]) if at > head + 1 else 1
            head, total = at + 1, 0.0
    is_telling = is_hinted or rarity >= (_TELLING if sizes[1:] and max(sizes) > 1 else _CERTAIN)
    return heads if head == len(values) and is_telling else []
