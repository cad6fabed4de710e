"""Whether a text reads as the name of a column or a field, rather than as what one holds."""

import re
from collections.abc import Sequence

from ragctl.extract.structure.tables.grid import Row, column_of
from ragctl.extract.structure.tables.values import is_value, kind_of, mostly_values, read
from ragctl.text.dates import MONTH_NAMES

_MAX_NAME_CHARS = 200
_PERIOD = re.compile(
    rf"""(?:19|20)\d\d(?:[-/–](?:\d\d){{1,2}}|\ ?[a-z]|\ \(.*\))?
    | (?:(?:19|20)\d\d[ -]?)?(?:q[1-4]|h[12]|(?:fy|cw|w|wk|week|day|month|year)\ ?\d+)(?:[ /-]+(?:fy)?\d+)?
    | (?:\d\d?[ -])?(?:{MONTH_NAMES})\.?(?:[ '-]+\d+)?
    | (?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?(?:,?\ .*\d.*)?
    | spring|summer|autumn|fall|winter""",
    re.VERBOSE | re.IGNORECASE,
)
# These only break ties, where the cells' types do not show which are names.
_FIELD_WORDS = """
    account action allowance actual address age amount answer approver area assignee attendees author average
    born budget capacity category cause change city class client code color colour command comment company
    condition contact cost count country currency customer date day deadline default definition department
    depth description detail difference dimension due duration effect email end event example explanation
    extension field forecast format frequency function group height hour id issue item key kind label language
    lead length level licence license limit location manager manufacturer material max maximum mean meaning
    method min minimum model month name nationality no nominal note number office option owner parameter part
    period person phone place position power pressure price priority product project property purpose qty
    quantity question range rank rate rating reason ref reference region remark remedy requirement
    responsibility result reviewer revision role room scope score setting share site size solution source
    speed sponsor start state status step subject summary supplier symbol target task team telephone
    temperature term time title topic total town typ type typical unit url usage use user value variance
    vendor venue version voltage weight what when where who width year
    anzahl bedeutung beschreibung bezeichnung datum menge ort preis wert
    nom prix quantité signification valeur cantidad descripción fecha nombre precio significado valor
"""
_FIELDS = frozenset(_FIELD_WORDS.split())


def is_period(cell: str) -> bool:
    return bool(_PERIOD.fullmatch(cell)) or kind_of(cell) == "date"


def is_field_name(cell: str) -> bool:
    """Such as "Price", "Start date", "Weight (kg)", "What to do" and "Approved by"."""
    words = re.findall(r"\w+", re.sub(r"[(\[].*", "", cell[:_MAX_NAME_CHARS]).lower().replace("_", " "))
    if not 0 < len(words) <= 4 or any(word.isdigit() for word in words):
        return False
    last = words[-1]
    return bool({last, last.removesuffix("s")} & _FIELDS) or last == "by" or words[0] in ("what", "how")


def could_be_names(row: Row, below: Sequence[Row]) -> bool:
    """Years and dates can head columns, though not columns of more years and dates."""
    names = row.filled
    values = [at for at, cell in enumerate(row.cells) if is_value(cell) and not _heads(cell, below, at)]
    is_form = len(names) == 2 and names[0].endswith(":") and not names[1].endswith(":")
    if is_form or max(map(len, names)) > _MAX_NAME_CHARS:
        return False
    return not values or (3 * len(values) < len(names) and not _fits(row, below)) or _is_scale(row, below)


def names_values(row: Row, others: Sequence[Row]) -> bool:
    """Whether it has a word or a period in a column that otherwise holds numbers or dates."""
    return any(
        (kind_of(cell) == "text" or (is_period(cell) and _heads(cell, others, at)))
        and mostly_values(column_of(others, at))
        for at, cell in enumerate(row.cells)
        if cell
    )


def _heads(cell: str, below: Sequence[Row], column: int) -> bool:
    """Whether a value stands apart from those under it, as 2024 does over sales."""
    cells = column_of(below, column)
    if is_period(cell):
        return bool(cells) and 2 * sum(map(is_period, cells)) <= len(cells)
    return bool(cells) and not any(map(is_value, cells))


def _fits(row: Row, below: Sequence[Row]) -> bool:
    """Whether it is one more row like those below, with nothing of a header about it."""
    return bool(below) and not names_values(row, below) and not any(map(is_field_name, row.cells))


def _is_scale(row: Row, below: Sequence[Row]) -> bool:
    """Such as "Size | 10 | 20 | 50": a named or empty corner, then values."""
    corner, *rest = row.cells
    if len(rest) < 2 or not all(rest) or len(set(rest)) < len(rest):
        return False
    labels = column_of(below, 0)
    if not corner:
        return bool(labels) and len(labels) == len(below)
    sizes = [
        size for cell in rest for size in list(read(cell).values.values())[:1] if isinstance(size, float)
    ]
    if len(sizes) == len(rest) and sizes not in (sorted(sizes), sorted(sizes, reverse=True)):
        return False  # a line of a bill: Options | 24.99 | 5.00 | 29.99
    fields = sum(map(is_field_name, row.cells))
    return fields > 1 or (is_field_name(corner) and not is_value(corner))
