"""Runs a query, and says what came of it and what was done: "24: rows of assets.csv where Type is Laptop"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ragctl.answer.tables import columns as roles
from ragctl.answer.tables.query import Form, Query
from ragctl.contract.tables import Column, Holds, Measure, Operation, Plan, Result, Sheet

_WORDS = 38  # an answer takes more only to name all that it lists
_MOST_LISTED = 25
_NOTATION = re.compile(r"[-−(]?([^\d\s.,+−-]{0,4} ?)[-−]?\d[\d.,' ]*?( ?[^\d\s.,()]{0,8})\)?")
_NAMES = {
    Operation.SUM: "total",
    Operation.AVERAGE: "average",
    Operation.MEDIAN: "median",
    Operation.SPREAD: "range of",
}


class Telling(NamedTuple):
    text: str
    rows: list[int]  # that it rests on
    tied: bool = False


class NoFigureError(Exception):
    """The plan is sound, but the cells give no answer. It says why."""


@dataclass(frozen=True)
class Teller:
    query: Query
    sheet: Sheet
    source: str  # the file's name

    def tell(self) -> Telling | None:
        """None where the rows do not bear the question out, as when one side of a difference is missing."""
        results = self.sheet.run(self.query.plan)
        if self.query.plan.group:
            results = [result for result in results if result.group]
        rows = sorted(row for result in results for row in result.rows)
        if not rows:
            return self._nothing()
        self._check_units(rows)
        tell = {
            Form.FIGURE: self._figure,
            Form.SHARE: self._share,
            Form.BREAKDOWN: self._breakdown,
            Form.DIFFERENCE: self._difference,
            Form.RANKING: self._ranking,
            Form.ROWS: self._rows,
        }
        return tell[self.query.form](results, rows)

    def _nothing(self) -> Telling:
        is_count = (
            self.query.plan.operation in (Operation.COUNT, Operation.DISTINCT) and not self.query.plan.group
        )
        # That no cell has some words together does not show that there is no such thing.
        if not (is_count or self.query.wants_several) or self.query.doubts["partial"] > 1:
            raise NoFigureError(f"There is no row of {self._where}.")
        return Telling(f"{0 if is_count else 'None'}: there are no rows of {self._where}.", [])

    def _figure(self, results: list[Result], rows: list[int]) -> Telling:
        plan, figure = self.query.plan, self._written(results[0])
        if plan.operation is Operation.COUNT:
            return Telling(f"{figure}: row{'s' * (len(rows) > 1)} of {self._where}.", rows)
        if plan.operation is Operation.DISTINCT and plan.measure:
            names = list(dict.fromkeys(plan.measure.columns[0].texts[row] for row in rows))
            text = f"{figure}: {self._what} in {self._among(rows)}"
            listed = f"{text} ({', '.join(names)})."
            return Telling(listed if _words(listed) <= _WORDS else f"{text}.", rows)
        what = self._what.removeprefix("total ") if len(rows) == 1 else self._what
        return Telling(f"{figure}: the {what} of {self._among(rows)}.", rows)

    def _share(self, results: list[Result], rows: list[int]) -> Telling | None:
        """What stands before the last condition says of what it is a share."""
        *given, _ = self.query.conditions
        filters = tuple(test for condition in given for test in condition.filters)
        (whole,) = self.sheet.run(self.query.plan._replace(filters=filters))
        if not whole.value:
            return None
        share = f"{100 * results[0].value / whole.value:.1f}".removesuffix(".0")
        figures = f"{self._written(results[0])} of {self._written(whole)}"
        return Telling(f"{share}% ({figures}): the {self._what} of {self._where}.", rows)

    def _breakdown(self, results: list[Result], rows: list[int]) -> Telling:
        assert self.query.plan.group
        listed = _listed([f"{result.group}: {self._written(result)}" for result in results], "; ")
        return Telling(
            f"{listed}. That is the {self._what} by {self.query.plan.group.name} in {self._where}.", rows
        )

    def _difference(self, results: list[Result], rows: list[int]) -> Telling | None:
        if len(results) != 2:
            return None
        high, low = results
        gap = self._written(Result("", high.value - low.value, rows))
        sides = f"{high.group} ({self._written(high)}) and {low.group} ({self._written(low)})"
        what = self._what.removeprefix("total ") if len(rows) == 2 else self._what
        return Telling(
            f"{gap}: the difference in {what} between {sides} in {self._but(self.query.plan.group)}.", rows
        )

    def _ranking(self, results: list[Result], rows: list[int]) -> Telling | None:
        plan, places = self.query.plan, self.query.places
        chosen = results[places.start : places.stop]
        if not chosen:
            return None
        ties = [result for result in results[places.stop :] if result.value == chosen[-1].value]
        is_by_place = plan.measure is not None and not plan.measure.columns[0].name and not plan.group
        is_by_date = (
            plan.measure is not None and plan.measure.columns[0].holds is Holds.DATE and not plan.group
        )
        ends = (
            ("first", "last")
            if is_by_place
            else ("earliest", "latest")
            if is_by_date
            else ("lowest", "highest")
        )
        nth = f"{places.stop}{ {2: 'nd', 3: 'rd'}.get(places.stop, 'th') } " if places.start else ""
        what = "" if is_by_place else f" {self._what}" + (f" by {plan.group.name}" if plan.group else "")
        how = f"the {nth}{ends[plan.descending]}{what} of {self._among(rows)}"
        chosen += ties
        if any(condition.is_choice for condition in self.query.conditions) and len(results) == 2 and not ties:
            return Telling(
                f"{self._ranked(results[:1], 0)}, against {self._ranked(results[1:], 0)}: {how}.", rows
            )
        listed = self._ranked(chosen, _WORDS - _words(how))
        return Telling(f"{listed}: {how}.", [row for result in chosen for row in result.rows], bool(ties))

    def _ranked(self, results: Sequence[Result], words: int) -> str:
        plan = self.query.plan
        if plan.group:
            return _listed([f"{result.group} ({self._written(result)})" for result in results])
        measured = [column for column in plan.measure.columns[:2] if column.name] if plan.measure else []
        return self._described([result.rows[0] for result in results], measured, words)

    def _rows(self, _: list[Result], rows: list[int]) -> Telling:
        how, shown = self._among(rows), self.query.shown
        text, *others = {shown[0].texts[row] for row in rows} if shown and shown[0].name else {""}
        if text and not others:
            how = f"the {shown[0].name} of {how}"
            if rows[1:] and not shown[1:]:  # every row says the same
                return Telling(f"{_with_unit(shown[0], text)}: {how}.", rows)
        return Telling(f"{self._described(rows, (), _WORDS - _words(how))}: {how}.", rows)

    def _described(self, rows: Sequence[int], measured: Sequence[Column], words: int) -> str:
        """Each row by what was asked of it, then by its name and by as much more as there is room for."""
        shown, conditions = self.query.shown, self.query.conditions
        given = {condition.column for condition in conditions if len(rows) == 1 or condition.column.repeats}
        keys = [key for key in roles.keys(self.sheet.columns) if key not in given or not shown]
        chosen = [
            condition.column
            for condition in conditions
            if condition.is_choice and not condition.column.repeats
        ]
        is_named_first = not shown or (len(rows) > 1 and shown[0].holds is not Holds.TEXT)
        kept = list(dict.fromkeys([*chosen[:1], *keys[:is_named_first], *shown[:1], *measured, *shown]))
        rest = [condition.column for condition in conditions if condition.column.holds is not Holds.TEXT]
        if len(rows) == 1 and not shown:
            rest = [column for column in self.sheet.columns if column not in given]
        elif len(rows) == 1 and not measured:
            rest = []
        for column in dict.fromkeys([*keys, *rest]):
            is_new = column not in kept and column in self.sheet.columns
            if is_new and _words(_cells(rows, [*kept, column])) <= words:
                kept.append(column)
        return _cells(rows, kept)

    @property
    def _where(self) -> str:
        return self._but(None)

    def _but(self, column: Column | None) -> str:
        said = " and ".join(c.said.strip() for c in self.query.conditions if c.column is not column)
        said = re.sub(r"(^| and )(is|has|lacks) ", r"\1it \2 ", said)  # a column may have no name
        return f"{self.source} where {said}" if said else self.source

    def _among(self, rows: Sequence[int]) -> str:
        count, parts = self.sheet.extent(rows)
        return f"the {'row' if count == 1 else f'{count:,} rows'} {f'in {parts} tables ' * (parts > 1)}of {self._where}"

    @property
    def _what(self) -> str:
        plan = self.query.plan
        if not plan.measure:
            return "number of rows"
        name = _name(plan.measure)
        if plan.operation is Operation.DISTINCT:
            return f"different values of {name}"
        word = _NAMES.get(plan.operation, "")
        return name if name.lower().startswith(word) else f"{word} {name}"

    def _written(self, result: Result) -> str:
        """With the currency or unit that the cells have."""
        plan = self.query.plan
        digits = f"{result.value:,.2f}" if abs(result.value) >= 1 else f"{result.value:.4g}"
        if not plan.measure or plan.operation is Operation.DISTINCT:
            return f"{result.value:,}"
        column = plan.measure.columns[-1]
        if len(result.rows) == 1 and len(plan.measure.columns) == 1:
            return _with_unit(column, column.texts[result.rows[0]])
        prefix, suffix = next(iter(_notations(column, result.rows)), ("", ""))
        if "." in digits and "e" not in digits:
            digits = digits.removesuffix(".00") if roles.is_money(column) else digits.rstrip("0").rstrip(".")
        return _with_unit(column, f"{'-' * digits.startswith('-')}{prefix}{digits.lstrip('-')}{suffix}")

    def _check_units(self, rows: Sequence[int]) -> None:
        plan: Plan = self.query.plan
        if plan.measure and plan.operation is not Operation.DISTINCT:
            for column in roles.holding(Holds.NUMBER, plan.measure.columns):
                units = {(a + b).strip().lower().rstrip("s") for a, b in _notations(column, rows)}
                if len(units) > 1 and not roles.is_rank(column):
                    mixed = " and ".join(sorted(units)[:2])
                    raise NoFigureError(
                        f"{column.name} in {self.source} mixes {mixed}, and units are not converted."
                    )


def _cells(rows: Sequence[int], columns: Sequence[Column]) -> str:
    """One row as "Elm (Seats: 30)", and several as "Elm (30), Ash (4)"."""
    lead, *others = columns
    items = []
    for row in rows[: 4 * _MOST_LISTED]:
        filled = [column for column in others if column.texts[row]]
        cells = [
            f"{c.name}: {c.texts[row]}" if c.name and len(rows) == 1 else _with_unit(c, c.texts[row])
            for c in filled
        ]
        name = _with_unit(lead, lead.texts[row]) or f"No {lead.name}"
        items.append(f"{name} ({'; '.join(cells)})" if cells else name)
    return " ".join(_listed(list(dict.fromkeys(items)), more=len(rows) - len(items)).split())


def _with_unit(column: Column, figure: str) -> str:
    """A bare number takes the unit in its column's name."""
    unit = roles.named_unit(column)
    if not unit or not re.fullmatch(r"-?[\d.,]+", figure):
        return figure
    return f"{unit}{figure}" if unit in "$£€¥₹" else f"{figure}{' ' * (unit != '%')}{unit}"


def _notations(column: Column, rows: Sequence[int]) -> list[tuple[str, str]]:
    """What stands before and after the numbers, where anything does that is not part of their value."""
    texts = dict.fromkeys(column.texts[row] for row in rows)
    found = (_NOTATION.fullmatch(text) for text in texts if not text.replace(".", "").isdecimal())
    pairs = dict.fromkeys((match[1], match[2]) for match in found if match)
    scale = r"(?i) ?(?:thousand|million|billion|bn|st|nd|rd|th|[*†+]+)"
    plain = ((a, "" if re.fullmatch(scale, b) or (a and len(b) == 1) else b) for a, b in pairs)
    return [pair for pair in dict.fromkeys(plain) if any(pair)]


def _name(measure: Measure) -> str:
    names = [column.name or "value" for column in measure.columns]
    if len(names) > 3:
        return f"{names[0]} to {names[-1]}"
    return {"+": " + ", "-": " less ", "*": " × "}[measure.operator].join(names)


def _listed(items: Sequence[str], joint: str = ", ", more: int = 0) -> str:
    more += max(len(items) - _MOST_LISTED, 0)
    return joint.join(items[:_MOST_LISTED]) + (f" and {more:,} more" if more else "")


def _words(text: str) -> int:
    return len(text.split())
