"""Turns a table with a column for each month, quarter or year into one with a row for each."""

import re
from collections.abc import Sequence
from typing import TypeVar

from ragctl.contract.tables import Column, Holds
from ragctl.search.table_columns import typed_column
from ragctl.text.dates import MONTH_NAMES

_PERIODS = {
    "Month": re.compile(rf"(?i)(?:{MONTH_NAMES})(?:[ -]\d{{4}})?|\d{{4}}-\d\d"),
    "Quarter": re.compile(r"(?i)q[1-4](?: \d{4})?"),
    "Year": re.compile(r"(?i)(?:fy ?)?(?:19|20)\d\d"),
}
_MOST_CELLS = 250_000

_Item = TypeVar("_Item")


def unpivoted(columns: Sequence[Column]) -> list[Column]:
    """The columns of text, then the period and the Amount. Other figures, such as a Total, would be repeated."""
    numeric = [column for column in columns if column.holds is Holds.NUMBER]
    for name, form in _PERIODS.items():
        periods = [column for column in numeric if form.fullmatch(column.name)]
        size = len(columns[0].texts)
        if len(periods) < 2 or size * len(periods) > _MOST_CELLS:
            continue
        kept = [
            Column(column.name, column.holds, repeated(column.texts, len(periods)), column.values)
            for column in columns
            if column.holds in (Holds.TEXT, Holds.WITHHELD)
        ]
        labels = [column.name for column in periods]
        texts = [text for row in zip(*(column.texts for column in periods), strict=True) for text in row]
        values = {text: value for column in periods for text, value in column.values.items()}
        period = typed_column(name, labels * size, dict.fromkeys(labels))
        return [*kept, period, Column("Amount", Holds.NUMBER, texts, values)]
    return []


def repeated(items: Sequence[_Item], times: int) -> list[_Item]:
    return [item for item in items for _ in range(times)]
