"""Turns a table with a column for each month, quarter or year into one with a row for each."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from ragctl.answer.tables.sheet import Column, Sheet, folded, key_for
from ragctl.contract.blocks import ColumnType, Holds
from ragctl.text.dates import MONTH_NAMES

_PERIODS = {
    "Month": re.compile(rf"(?i)(?:{MONTH_NAMES})(?:[ -]\d{{2,4}})?|\d{{4}}-\d\d"),
    "Quarter": re.compile(r"(?i)(?:q[1-4]|h[12])(?: \d{4})?"),
    "Year": re.compile(r"(?i)(?:fy ?)?(?:19|20)\d\d"),
    "Week": re.compile(r"(?i)(?:week|wk?|[ck]w) ?\d\d?"),
}
_LEAST_PERIODS, _MOST_CELLS = 3, 250_000

_Item = TypeVar("_Item")


def is_period(name: str) -> bool:
    return any(form.fullmatch(name) for form in _PERIODS.values())


def turned_for(question: str, sheet: Sheet) -> Sheet:
    """As it is, if the question names one of its figures. Other figures, such as a Total, would be repeated."""
    asked = {word[:3] if re.fullmatch(MONTH_NAMES, word) else word for word in folded(question)}
    measures = [column for column in sheet.columns if column.is_measure]
    named = [
        c
        for c in measures
        if {word[:3] if is_period(word) and word.isalpha() else word for word in c.words} <= asked
    ]
    for name, form in _PERIODS.items():
        periods = [column for column in measures if form.fullmatch(column.name)]
        if len(periods) < _LEAST_PERIODS or len(sheet) * len(periods) > _MOST_CELLS:
            continue
        if any(column.words != ["total"] for column in named) or any(
            c.is_withheld or c.units for c in periods
        ):
            break
        return _turned(sheet, name, periods)
    return sheet


def _turned(sheet: Sheet, name: str, periods: Sequence[Column]) -> Sheet:
    def repeated(items: Sequence[_Item]) -> list[_Item]:
        return [item for item in items for _ in periods]

    kept = {
        column: replace(column, texts=repeated(column.texts), values=repeated(column.values))
        for column in sheet.columns
        if not column.is_measure
    }
    keys, labels = [column.key for column in kept], [column.name for column in periods] * len(sheet)
    period = Column(name, key_for(name, keys, name), ColumnType(Holds.TEXT), labels, labels)
    amount = Column(
        "Amount",
        key_for("Amount", keys, name),
        periods[0].type,
        [column.texts[row] for row in range(len(sheet)) for column in periods],
        [column.values[row] for row in range(len(sheet)) for column in periods],
    )
    return replace(
        sheet,
        columns=[*kept.values(), period, amount],
        origins=repeated(sheet.origins),
        versions=sheet.versions and kept[sheet.versions],
    )
