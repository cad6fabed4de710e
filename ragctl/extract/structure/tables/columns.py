"""The type of each column, and under it the value of each cell. What stays ambiguous is given none."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, timedelta

from ragctl.contract.blocks import Cell, ColumnType, Holds
from ragctl.extract.structure.tables.grid import stored_value
from ragctl.extract.structure.tables.values import Reading, kind_of, read
from ragctl.text.dates import DAY_FIRST, MONTH_FIRST, date_readings
from ragctl.text.quantities import duration

Grid = Sequence[Sequence[str]]

_SERIAL_EPOCH, _SERIALS = date(1899, 12, 30), range(20_000, 60_000)  # 1954 to 2064
_NAMES_DATES = re.compile(r"(?i)(?:^|[\W_])(?:date|datum|fecha)|(?-i:[a-z]Date)|datum$")
_NAMES_YEARS = re.compile(r"(?i)year$|^year\(|jahr$|année|anno|año|season")
_NAMES_CODES = re.compile(
    r"(?i)(?:(?:^|[\W_])(?:id|code|ref|sku|zip|postcode|phone)|(?-i:[a-z](?:I[Dd]|Code)))\W*$"
)
_NAMES_SERIALS = re.compile(r"(?i)(?:^|[\W_])(?:no|nr|num|number|#)\W*$|nummer$")
_NAMES_AMOUNTS = re.compile(
    r"(?i)price|cost|amount|total|qty|quantit|count\b|units|budget|salary|value|sales|hours|weight|points|score"
    r"|betrag|menge|preis|montant|prix|importo|[($£€]"
)
_ASIDE = re.compile(r"^(?:[~≈=]|c\. ?|T(?=\d\d?$))|(?: ?(?:\(.*\)|\[.*\]|[*†‡]+)|\.)+$")  # 208 km (129 mi)
_SEASON = re.compile(r"([12]\d{3}) ?[-–/] ?(?:\d\d|[12]\d{3}|present)?")
_CONVENTIONS = {"number": (".", ","), "date": (DAY_FIRST, MONTH_FIRST)}


class Columns:
    """Judged from a table's first rows. `separator` is a CSV file's, which tells of its decimal mark."""

    def __init__(self, names: Sequence[str], sample: Grid, separator: str = "") -> None:
        columns = list(zip(*sample, strict=True)) or [()] * len(names)
        readings = [_readings(cells) for cells in columns]
        self._shown = {
            kind: set().union(*(_shown(found, kind) for found in readings)) for kind in _CONVENTIONS
        }
        self._separator = separator
        self.types = tuple(
            self._type(name, cells, found, is_first=not at and len(names) > 1)
            for at, (name, cells, found) in enumerate(zip(names, columns, readings, strict=True))
        )
        self._has_whole_numbers = [any(map(str.isdigit, cells)) for cells in columns]
        self._sides = [_sides(found) for found in readings]

    def cells(self, grid: Grid) -> list[tuple[Cell, ...]]:
        typed = []
        for at, (type_, cells) in enumerate(zip(self.types, zip(*grid, strict=True), strict=False)):
            if type_.holds is Holds.TEXT:
                typed.append([Cell(str(cell)) for cell in cells])
            else:
                known = self._values(at, _readings(cells))
                typed.append([Cell(str(cell), _stored(cell, type_, known.get(cell))) for cell in cells])
        return list(zip(*typed, strict=True))

    def _type(
        self, name: str, cells: Sequence[str], found: Mapping[str, Reading], *, is_first: bool
    ) -> ColumnType:
        kinds = Counter(_kind(cell, found[cell]) for cell in cells if cell in found)
        kinds["number"] += sum(isinstance(stored_value(cell), float) for cell in cells if cell not in found)
        kinds["date"] += kinds["date"] and sum(bool(_year(cell)) for cell in found)
        kind = max(("duration", "date", "number"), key=lambda kind: kinds[kind] + (kind == "duration") / 2)
        if _are_years(name, found):
            return ColumnType(Holds.CODE, "year")
        if (kinds["code"] and not _NAMES_AMOUNTS.search(name)) or 2 * kinds[kind] <= kinds.total():
            return ColumnType()
        if kind == "duration":
            has_hours = _shown(found, kind) != {"2"} or not any("." in cell for cell in found)
            return ColumnType(Holds.DURATION, "h" if has_hours else "min", max(_shown(found, kind)))
        convention = _only(_shown(found, kind)) or _only(self._shown[kind])
        if kind == "date" or (_NAMES_DATES.search(name) and all(map(_serial_date, found))):
            return ColumnType(Holds.DATE, "", convention * (kind == "date"))
        if _are_codes(name, cells, is_first=is_first):
            return ColumnType(Holds.CODE)
        units = Counter(found[cell].unit for cell in cells if cell in found and found[cell].unit)
        unit = "CR" if {"CR", "DR"} <= _sides(found) else max(units, key=units.__getitem__, default="")
        return ColumnType(Holds.NUMBER, unit, convention)

    def _values(self, at: int, found: Mapping[str, Reading]) -> dict[str, float | str | None]:
        type_ = self.types[at]
        if type_.holds is Holds.DURATION:
            return {cell: _in_hours(cell, type_) for cell in found}
        kind = "date" if type_.holds is Holds.DATE else "number"
        convention = type_.convention or _only(_shown(found, kind))
        values: dict[str, float | str | None] = {}
        for cell, reading in found.items():
            if type_.unit == "year":
                values[cell] = _year(cell)
            elif reading.kind != kind:
                values[cell] = (
                    (_serial_date(cell) or (cell if _year(cell) else None)) if kind == "date" else None
                )
            else:
                is_plain = len(set(reading.values.values())) == 1
                under = min(reading.values) if is_plain else convention or self._usual_point(at, cell)
                value = reading.values.get(under)
                values[cell] = _signed(value, reading.side, self._sides[at])
        return values

    def _usual_point(self, at: int, cell: str) -> str:
        """For 1,250 and 1.250 where nothing in the table settles them."""
        if self._separator == ";" or "," in self._shown["number"]:
            return ""
        if "," in cell:
            return "."
        # Whoever writes 300 without decimals would not write 1.2 as 1.200.
        is_padded = self._has_whole_numbers[at] and bool(re.search(r"\.\d\d0", cell))
        return "." if self._separator == "," and not is_padded else ""


def _readings(cells: Sequence[str]) -> dict[str, Reading]:
    """Of each different cell that holds something."""
    found = {cell: read(cell) for cell in set(cells) if kind_of(cell)}
    return {cell: read(_bare(cell)) if each.kind == "text" else each for cell, each in found.items()}


def _bare(cell: str) -> str:
    return _ASIDE.sub("", cell) if len(cell) < 80 else cell


def _kind(cell: str, reading: Reading) -> str:
    stored = stored_value(cell)
    return reading.kind if stored is None else "date" if isinstance(stored, str) else "number"


def _shown(found: Mapping[str, Reading], kind: str) -> set[str]:
    """The conventions that some cell can only be read under. A stored value's text is ragctl's own."""
    return {
        convention
        for cell, reading in found.items()
        if reading.kind == kind and len(reading.values) == 1 and stored_value(cell) is None
        for convention in reading.values
    }


def _only(conventions: set[str]) -> str:
    return min(conventions) if len(conventions) == 1 else ""


def _stored(cell: str, type_: ColumnType, read_from_text: float | str | None) -> float | str | None:
    stored = stored_value(cell)
    is_of_its_type = isinstance(stored, str if type_.holds is Holds.DATE else float)
    is_of_its_type &= type_.holds is not Holds.DURATION
    return stored if is_of_its_type else read_from_text


def _sides(found: Mapping[str, Reading]) -> set[str]:
    """A stored value has its sign already."""
    return {
        each.side for cell, each in found.items() if any(each.values.values()) and stored_value(cell) is None
    }


def _signed(value: float | str | None, side: str, sides: set[str]) -> float | str | None:
    """Beside unmarked amounts, the marked ones are the other way. With both marks, an unmarked one is unclear."""
    if not isinstance(value, float) or not value or len(sides | {side}) == 1:
        return value
    if {"CR", "DR"} <= sides | {side}:
        return {"CR": value, "DR": -value}.get(side) if {"CR", "DR"} <= sides else None
    return -value if side else value


def _in_hours(cell: str, type_: ColumnType) -> float | None:
    """Or in minutes, if that is its unit. Beside 1:02:10, 59:30 has minutes and seconds."""
    if not (time := duration(_bare(cell))):
        return float(cell) if re.fullmatch(r"\d\d?", cell) and type_.convention == "2" else None
    return time.value / 60 if str(time.fields) < type_.convention else time.value


def _year(cell: str) -> float | None:
    match = _SEASON.fullmatch(bare := _bare(cell)) or re.fullmatch(r"(1\d{3}|2[01]\d\d)", bare)
    return float(match[1]) if match else None


def _are_years(name: str, found: Mapping[str, Reading]) -> bool:
    years = [year for cell in found if (year := _year(cell))]
    if 3 * len(years) <= 2 * len(found) or _NAMES_AMOUNTS.search(name):
        return False
    if all(reading.kind == "date" for reading in found.values()):  # 2026-01 and 2026-02 are months
        return all((year + 1) % 100 == int(cell[-2:]) for cell in found if (year := _year(cell)))
    return bool(_NAMES_YEARS.search(name)) or (len(years) > 2 and min(years) >= 1800 and max(years) <= 2050)


def _are_codes(name: str, cells: Sequence[str], *, is_first: bool) -> bool:
    numbers = [cell for cell in cells if kind_of(cell) not in ("", "text")]
    if not all(map(str.isdigit, numbers)):
        return False
    are_unique = len(set(numbers)) == len(numbers) > 1 and not _NAMES_AMOUNTS.search(name)
    return bool(_NAMES_CODES.search(name) or (are_unique and (is_first or _NAMES_SERIALS.search(name))))


def _serial_date(cell: str) -> str | None:
    """A spreadsheet's count of days, as it shows once its format is lost; or 20260512."""
    if re.fullmatch(r"[12]\d{7}", cell):
        return date_readings(f"{cell[:4]}-{cell[4:6]}-{cell[6:]}").get(DAY_FIRST)
    days = re.fullmatch(r"(\d{5})(?:[.,]\d+)?", cell)
    return (
        (_SERIAL_EPOCH + timedelta(int(days[1]))).isoformat() if days and int(days[1]) in _SERIALS else None
    )
