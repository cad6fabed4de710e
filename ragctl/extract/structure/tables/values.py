"""What one cell's text can be read as. Its column settles what that leaves open."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from ragctl.text.dates import date_readings
from ragctl.text.quantities import duration, quantity

_MAX_CHARS = 48
_PLACEHOLDER = re.compile(r"(?i)[-–—?.*]+|n/?a|n\.a\.|nan|null|none|nil|tb[acd]|unknown|pending|#.+[!?a]")
_DIGIT = re.compile("[0-9]")
_PLAIN_NUMBER = re.compile(r"(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,2})?")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # NFKC would also make 106 of 10⁶
_ACCOUNTING_ZERO = re.compile(r"[$£€¥] ?[-–]|[-–] ?[$£€¥]")


class Reading(NamedTuple):
    kind: str  # text, code (02134), date, duration or number
    # The value under each convention that allows the text: a decimal mark, an order of day and month, or
    # a duration's number of fields.
    values: Mapping[str, float | str]
    unit: str = ""
    side: str = ""  # CR or DR


_TEXT = Reading("text", {})


@lru_cache(maxsize=1 << 14)
def read(cell: str) -> Reading:
    if _PLAIN_NUMBER.fullmatch(cell):  # a short cut for the commonest cells
        return Reading("number", dict.fromkeys("." if "." in cell else ".,", float(cell)))
    cell = cell.translate(_FULL_WIDTH)
    if _ACCOUNTING_ZERO.fullmatch(cell):
        return Reading("number", dict.fromkeys(".,", 0.0), cell.strip(" -–"))
    if len(cell) > _MAX_CHARS or not _DIGIT.search(cell):
        return _TEXT
    if days := date_readings(cell):
        return Reading("date", days)
    if amount := quantity(cell):
        return Reading("number", amount.values, amount.unit, amount.side)
    if time := duration(cell):
        return Reading("duration", {str(time.fields): time.value})
    return Reading("code", {}) if cell.isdigit() else _TEXT


def kind_of(cell: str) -> str:
    """Its unit or else its `Reading.kind`, and empty for a cell that holds nothing or says so."""
    if not cell or _PLACEHOLDER.fullmatch(cell):
        return ""
    reading = read(cell)
    return reading.unit or reading.kind


def is_value(cell: str) -> bool:
    return kind_of(cell) not in ("", "text")


def mostly_values(cells: Iterable[str]) -> bool:
    kinds = Counter(filter(None, map(kind_of, cells)))
    return 3 * kinds["text"] < kinds.total()
