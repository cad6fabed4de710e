"""The number or date that a cell's text shows. Its column settles what one cell leaves open."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple

from ragctl.contract.blocks import Cell
from ragctl.extract.structure.tables.grid import Typed

_MAX_CHARS = 48
_MAX_DIGITS = 15  # more do not fit a float, and are an account or card number
_MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {"sept": 9} | {
    form: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for form in (name, name[:3])
}
_SCALES = {"thousand": 1e3, "million": 1e6, "billion": 1e9, "bn": 1e9}
_MONEY_SCALES = _SCALES | {"k": 1e3, "m": 1e6, "b": 1e9}
_PLACEHOLDER = re.compile(r"(?i)[-–—?.*]+|n/?a|n\.a\.|nan|null|none|nil|tb[acd]|unknown|pending|#.+[!?a]")
_QUANTITY = re.compile(
    r"""(?P<sign>[-+−–])?
    (?:(?P<currency>[A-Z]{0,2}[$£€¥₹₩₽₺]|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|CNY|SEK|NOK|DKK|PLN)\ ?)?
    (?P<late_sign>[-−])?
    (?P<digits>[0-9]+(?:[.,'’\ ][0-9]+)*|\.[0-9]+)(?P<exponent>[eE][-+][0-9]{1,2})?
    (?:(?P<space>\ ?)(?P<unit>[%‰$£€¥₹₩₽₺"]|°\ ?[CF]?|[^\W\d_]{1,10}(?:[/·][^\W\d_]{1,6})?))?""",
    re.VERBOSE,
)
_DIGIT = re.compile("[0-9]")
_PLAIN_NUMBER = re.compile(r"(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,2})?")
_NOTATIONS = {
    point: re.compile(
        rf"(?:[0-9]*|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}})(?:[{point}][0-9]+)?"
    )
    for point, group in ((".", "[,'’ ]"), (",", "[.'’ ]"))
}
_CLOCK = r"(?:,?[ T](?P<clock>\d\d?:\d\d(?::\d\d)?)(?:\.\d+)? ?(?P<half>[AaPp][Mm])?(?:Z|[-+]\d\d:?\d\d)?)?"
_DAY, _MONTH = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<month>[A-Za-z]{3,9})\.?"
_YEAR = re.compile(r"[-/.][0-9]{2}|[ ,][0-9]{4}|^[0-9]{4}")
_DATES = [
    re.compile(pattern + _CLOCK, re.ASCII)
    for pattern in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?P<day>\d\d?)(?P<either>[-/.])(?P<month>\d\d?)(?P=either)(?P<year>\d{4})",
        r"(?P<day>\d\d?)(?P<either>/)(?P<month>\d\d?)/(?P<year>\d\d)",
        rf"(?:[A-Za-z]+,? )?{_DAY}[ -]{_MONTH},?[ -](?P<year>\d{{4}}|(?<=-)\d\d)",
        rf"(?:[A-Za-z]+,? )?{_MONTH} {_DAY},? (?P<year>\d{{4}})",
    )
]


class Reading(NamedTuple):
    kind: str  # "text", "code" (02134), "date", "number", or a quantity's unit
    # The value under each convention that allows the text: "." and "," for the decimal mark, "dmy" and "mdy".
    values: dict[str, float | str]


_TEXT = Reading("text", {})


class CellReader:
    """Types a table's rows, batch after batch, by the conventions that each column's plain cases show."""

    def __init__(self, width: int) -> None:
        self._conventions: list[set[str]] = [set() for _ in range(width)]

    def read(self, grid: Sequence[Sequence[str]]) -> Iterable[tuple[Cell, ...]]:
        columns = list(zip(zip(*grid, strict=True), self._conventions, strict=False))
        readings = [
            {cell: _read(cell) for cell in cells if not isinstance(cell, Typed)} for cells, _ in columns
        ]
        for (_, conventions), found in zip(columns, readings, strict=True):
            for kind, values in found.values():
                if kind == "code" or len(values) == 1:
                    conventions.update(values or [kind])
        typed = []
        for (cells, conventions), found in zip(columns, readings, strict=True):
            known = {
                cell: Cell(cell, self._value(cell, reading, conventions)) for cell, reading in found.items()
            }
            typed.append(
                [Cell(str(cell), cell.value) if isinstance(cell, Typed) else known[cell] for cell in cells]
            )
        return zip(*typed, strict=True)

    def _value(self, cell: str, reading: Reading, conventions: set[str]) -> float | str | None:
        kind, values = reading
        if not values or ("code" in conventions and cell.isdigit()):
            return None
        if len(candidates := set(values.values())) == 1:
            return candidates.pop()
        if len(known := conventions & values.keys()) == 1:
            return values[known.pop()]
        # 10,000 is ten thousand unless the table has decimal commas. 1.234 has no such usual reading.
        usual = kind != "date" and "," in cell and not any("," in other for other in self._conventions)
        return values["."] if usual else None


def shown_number(cell: str, stored: float) -> float | None:
    """For a file that stores the number beside its text: 1.234 is whichever reading is nearer to that."""
    kind, values = _read(cell)
    numbers = [value for value in values.values() if isinstance(value, float)]
    return None if kind == "code" else min(numbers, key=lambda number: abs(number - stored), default=stored)


def kind_of(cell: str) -> str:
    """As `Reading.kind`, and empty for a cell that holds nothing or says so."""
    return "" if not cell or _PLACEHOLDER.fullmatch(cell) else _read(cell).kind


def is_value(cell: str) -> bool:
    return kind_of(cell) not in ("", "text")


def mostly_values(cells: Iterable[str]) -> bool:
    kinds = Counter(filter(None, map(kind_of, cells)))
    return 3 * kinds["text"] < kinds.total()


@lru_cache(maxsize=1 << 14)
def _read(cell: str) -> Reading:
    if _PLAIN_NUMBER.fullmatch(cell):  # a short cut for the commonest cells
        return Reading("number", dict.fromkeys("." if "." in cell else ".,", float(cell)))
    if len(cell) > _MAX_CHARS or not _DIGIT.search(cell):
        return _TEXT
    return _quantity(cell) or _date(cell) or _TEXT


def _quantity(cell: str) -> Reading | None:
    bracketed = cell[0] == "(" and cell[-1] == ")"  # an accountant's minus
    match = _QUANTITY.fullmatch(cell[1:-1] if bracketed else cell)
    if not match:
        return None
    digits, unit, currency = match["digits"], match["unit"] or "", match["currency"] or ""
    if re.match("0[0-9]", digits) or (digits.isdigit() and len(digits) > _MAX_DIGITS):
        return Reading("code", {}) if cell.isdigit() else None
    is_suffix = len(unit) == 1 and unit.isupper() and unit not in "VW" and not (match["space"] or currency)
    if is_suffix or unit.lower() in MONTHS or unit.lower() in ("am", "pm"):  # seat 12A, 3 May
        return None
    scale = (_MONEY_SCALES if currency else _SCALES).get(unit.lower())
    sign = "-" if bracketed or match["late_sign"] or (match["sign"] or "+") != "+" else ""
    values: dict[str, float | str] = {}
    for point, notation in _NOTATIONS.items():
        if notation.fullmatch(digits):
            plain = re.sub(f"[^0-9{point}]", "", digits).replace(",", ".")
            number = float(f"{sign}{plain}{match['exponent'] or ''}")
            values[point] = round(number * scale, 6) if scale else number
    return Reading(currency or ("" if scale else unit) or "number", values) if values else None


def _date(cell: str) -> Reading | None:
    match = _YEAR.search(cell) and next(filter(None, (form.fullmatch(cell) for form in _DATES)), None)
    if not match:
        return None
    year, day = int(match["year"]), int(match["day"])
    if len(match["year"]) == 2:
        year += 2000 if year < 69 else 1900  # the POSIX rule
    month = int(match["month"]) if match["month"].isdigit() else MONTHS.get(match["month"].lower(), 0)
    swapped = (day, month) if "either" in match.groupdict() else (month, day)
    values: dict[str, float | str] = {}
    for convention, order in (("dmy", (month, day)), ("mdy", swapped)):
        try:
            values[convention] = _iso(date(year, *order), match["clock"], match["half"])
        except ValueError:
            continue
    return Reading("date", values) if values else None


def _iso(day: date, clock: str | None, half: str | None) -> str:
    if not clock:
        return day.isoformat()
    hour, minute, second = [*map(int, clock.split(":")), 0][:3]
    if half:
        hour = hour % 12 + 12 * (half.lower() == "pm")
    return datetime(day.year, day.month, day.day, hour, minute, second).isoformat().removesuffix("T00:00:00")
