"""A result's values as a person reads them: a cell as its document shows it, a figure in its column's unit."""

import math
import re
from typing import Any

from sqlglot import exp

from ragctl.answer.tables.computing import Line
from ragctl.answer.tables.phrases import is_a_share
from ragctl.answer.tables.query import Node, Query
from ragctl.answer.tables.sheet import Column
from ragctl.contract.blocks import Holds
from ragctl.text.dates import MONTHS, NO_YEAR
from ragctl.text.quantities import is_currency, quantity

_EXACT_PLACES = 4
_SAMPLE = 50


def shown(query: Query, output: Node, value: Any, line: Line) -> str:
    source = query.source(output)
    if source and (rows := line.behind.get(source.sheet)):
        return source.column.texts[rows[0]]
    if isinstance(output, exp.TimeToStr) and output.text("format") == "%m" and value:
        return MONTHS[int(value) - 1]
    if not isinstance(value, float | int):
        return str(value or "").removeprefix(f"{NO_YEAR}-")
    if is_a_share(output):
        return f"{_number(value)}%"
    if output.find(exp.Count):
        return _number(value)
    if isinstance(output, exp.Max | exp.Min) and query.sources(output)[0].column.holds is Holds.CODE:
        return f"{value:.0f}"
    column = _measured(query, output)
    if not column:
        return _number(value)
    if column.holds is Holds.DURATION:
        return _duration(value, column)
    return _amount(value, column, _unit(query, output, column, line))


def for_scripts(value: Any) -> Any:
    """0.1 and 0.2 make 0.3."""
    if not isinstance(value, float):
        return value
    if not math.isfinite(value):
        return None
    value = round(value, max(2, min(9, 13 - len(f"{abs(value):.0f}"))))
    return int(value) if value.is_integer() else value


def _measured(query: Query, output: Node) -> Column | None:
    """The column whose unit the figure has."""
    read = [c for c in output.find_all(exp.Column) if not c.find_ancestor(exp.Predicate, exp.Order)]
    columns = [source.column for node in read if (source := query.source(node)) and source.column.is_measure]
    if output.find(exp.Div):
        return None
    if output.find(exp.Mul) and columns[1:]:
        return next((column for column in columns if is_currency(column.type.unit)), None)
    return columns[0] if columns and len({column.type[:2] for column in columns}) == 1 else None


def _unit(query: Query, output: Node, column: Column, line: Line) -> str:
    if not column.units:
        return column.type.unit
    sheet = next(source.sheet for source in query.sources(output) if source.column is column)
    is_shown = any(source.column is column.units for source in query.sources(*query.tree.expressions))
    rows = line.behind.get(sheet, ())
    return "" if is_shown else next(filter(None, (column.units.texts[row] for row in rows)), "")


def _amount(value: float, column: Column, unit: str) -> str:
    samples = [amount for text in column.texts[:_SAMPLE] if (amount := quantity(text))]
    has_cents = any(re.search(r"[.,]\d\d\b", text) for text in column.texts[:_SAMPLE]) or is_currency(unit)
    digits, sign = _number(abs(value), cents=has_cents), "-" * (round(value, 9) < 0)
    if unit == "CR":
        return f"{digits} {'DR' if sign else 'CR'}"
    if any(amount.unit == unit and amount.unit_leads for amount in samples):
        return f"{sign}{unit}{' ' * unit[-1].isalpha()}{digits}"
    return f"{sign}{digits}{' ' * (unit != '%')}{unit}".rstrip()


def _number(value: float, *, cents: bool = False) -> str:
    value = for_scripts(float(value)) or 0
    is_exact = round(value, _EXACT_PLACES) == value
    text = f"{value:,.{_EXACT_PLACES if is_exact or abs(value) < 1 else 2}f}".rstrip("0").rstrip(".")
    return text + "0" * (cents and text[-2:-1] == ".")


def _duration(value: float, column: Column) -> str:
    sign, sixtieths = "-" * (value < 0), abs(value) * 60
    if column.type.unit == "min":
        minutes, seconds = divmod(round(sixtieths, 3), 60)
        return f"{sign}{minutes:.0f}:{seconds:06.3f}".rstrip("0").rstrip(".")
    minutes, seconds = divmod(round(sixtieths * 60), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{sign}{hours}:{minutes:02}" + f":{seconds:02}" * bool(seconds or column.type.convention == "3")
