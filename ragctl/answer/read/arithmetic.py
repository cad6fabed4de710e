"""Sums and dates. The generator writes the calculation, and the result is put in for it."""

import ast
import calendar
import operator
import re
from collections.abc import Callable, Set
from datetime import date
from fractions import Fraction
from itertools import permutations

import numpy as np
from dateutil.relativedelta import relativedelta

from ragctl.answer.check import exact
from ragctl.text.dates import MONTHS, WEEKDAYS

_UNITS = ("business day", "day", "week", "month", "year")
_CONSTANTS = {Fraction(1, 2), *map(Fraction, (1, 2, 7, 12, 15, 24, 52, 60, 100))}
_OPERATORS: dict[type, Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_WEEKDAY, _MONTH = f"(?:({'|'.join(WEEKDAYS)}) )?", f"({'|'.join(MONTHS)})"
_DATE = rf"{_WEEKDAY}([0-9]{{1,2}}) {_MONTH}(?: ([0-9]{{4}}))?"
_MONTH_FIRST = re.compile(rf"{_MONTH} ([0-9]{{1,2}})\b,?")
_BY = rf"([-+]) ([0-9]{{1,4}}) ({'|'.join(_UNITS)})s?"
_SHIFT = f"{_DATE} {_BY}"
_MONTH_SHIFT = rf"{_MONTH} ([-+]) ([0-9]{{1,3}}) months?"
_SPAN = rf"{_DATE} - {_DATE}"
_NUMBER = r"[0-9]{1,12}(?:\.[0-9]{1,6})?"
_TERM = rf"\(?{_NUMBER}%?\)?"
_SUM = rf"{_TERM}(?: [-+*/] {_TERM}){{1,7}}"


def pattern_for(text: str) -> str:
    """Of any calculation. A date is in either order, since the generator copies it, and on a day that `text` has."""
    known = exact.numbers(text, loosely=True)
    day = "|".join(str(n) for n in range(1, 32) if str(n) in known or n == 1)
    date_ = rf"{_WEEKDAY}(?:(?:{day}) {_MONTH}(?: [0-9]{{4}})?|{_MONTH} (?:{day})(?:, [0-9]{{4}})?)"
    return f"(?:{date_} (?:{_BY}|- {date_})|{_MONTH_SHIFT}|{_SUM})"


def calculated(calculation: str, today: date) -> str | None:
    """None if it has no result, as with 30 February or a division by zero."""
    calculation = _MONTH_FIRST.sub(r"\2 \1", calculation)
    if shift := re.fullmatch(_MONTH_SHIFT, calculation):
        return MONTHS[(MONTHS.index(shift[1]) + int(shift[2] + shift[3])) % len(MONTHS)]
    try:
        if shift := re.fullmatch(_SHIFT, calculation):
            *start, sign, amount, unit = shift.groups()
            day = _shifted(_date(today, *start), int(sign + amount), unit)
            weekday, _, _, year = start
            # With neither, the year is a guess, and so would the weekday be.
            words = [WEEKDAYS[day.weekday()]] * bool(weekday or year) + [str(day.day), MONTHS[day.month - 1]]
            return " ".join(words + [str(day.year)] * bool(year))
        if span := re.fullmatch(_SPAN, calculation):
            return f"{(_date(today, *span.groups()[:4]) - _date(today, *span.groups()[4:])).days} days"
        value = _value(ast.parse(re.sub(r"([\d.]+)%", r"(\1 / 100)", calculation), mode="eval").body)
    except (ValueError, SyntaxError, ArithmeticError):
        return None
    digits = 2 if abs(value) >= 1 else 4
    return str(value) if value.denominator == 1 else f"{float(value):.{digits}f}".rstrip("0").rstrip(".")


def rests_on(calculation: str, text: str) -> bool:
    """Whether each operand is a number of `text`, one of them as a percentage, or a constant of the calendar."""
    known = _forms(exact.numbers(text, loosely=True)) | _CONSTANTS
    return _operands(calculation) <= known and not exact.has_other_units(calculation, text)


def is_a_date(result: str) -> bool:
    return re.search(_MONTH, result) is not None


def draws_on(calculation: str, text: str) -> bool:
    """Whether it has a number or a month of `text`, or the ratio of two of its numbers."""
    numbers = exact.numbers(text)
    ratios = {one / other for one, other in permutations(_operands(" ".join(numbers)), 2) if other}
    months = (month for month in MONTHS if month in calculation and month.lower() in text.lower())
    return bool(_operands(calculation) & (_forms(numbers) | ratios)) or any(months)


def _operands(calculation: str) -> set[Fraction]:
    return {*map(Fraction, re.findall(_NUMBER, calculation))}


def _forms(numbers: Set[str]) -> set[Fraction]:
    known = {Fraction(n) for n in numbers if re.fullmatch(_NUMBER, n)}
    return known | {share for n in known for share in (n / 100, 1 + n / 100, 1 - n / 100)}


def _value(node: ast.expr) -> Fraction:
    match node:
        case ast.Constant(value=int() | float() as number):
            return Fraction(str(number))
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            return _OPERATORS[type(op)](_value(left), _value(right))
    raise ValueError(ast.dump(node))


def _date(today: date, weekday: str | None, day: str, month: str, year: str | None) -> date:
    """With no year, the nearest in which that day exists and falls on that weekday."""
    place = MONTHS.index(month) + 1, int(day)
    if year:
        return date(int(year), *place)
    for near in sorted(range(today.year - 14, today.year + 15), key=lambda other: abs(other - today.year)):
        exists = place[1] <= calendar.monthrange(near, place[0])[1]
        if exists and weekday in (None, WEEKDAYS[calendar.weekday(near, *place)]):
            return date(near, *place)
    raise ValueError(f"{day} {month}")


def _shifted(start: date, amount: int, unit: str) -> date:
    if unit == "business day":
        return date.fromisoformat(
            str(np.busday_offset(start, amount, "backward" if amount > 0 else "forward"))
        )
    return start + relativedelta(**{f"{unit}s": amount})  # type: ignore[arg-type]
