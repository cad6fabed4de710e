"""Tables of bands, in which 12 falls in "10-24", between a From and a To, or past a threshold."""

import math
import re
from collections.abc import Iterator, Sequence

from ragctl.answer.tables import columns as roles
from ragctl.answer.tables.reading import Condition
from ragctl.contract.tables import Among, Column, Holds

_MOST_BANDS = 200
_FIGURE = r"\D{0,4}?(\d+(?:,\d{3})*(?:\.\d+)?)(k\b)?"
_UNIT = r"(?: ?[^\W\d_]{1,10}\.?| ?%)?"
# With how far inside its figures each reaches: "under 5" stops just short of 5.
_FORMS = [
    (re.compile(form, re.IGNORECASE), low, high)
    for form, low, high in (
        (rf"(?:over|above|more than|>){_FIGURE}{_UNIT},? ?(?:up )?to{_FIGURE}{_UNIT}", 1, 0),
        (rf"(?:from )?{_FIGURE}{_UNIT} ?(?:[-–—]|to|and){_FIGURE}{_UNIT}", 0, 0),
        (rf"(?:up to|≤|<=|max\.?){_FIGURE}{_UNIT}", None, 0),
        (rf"(?:under|below|less than|fewer than|<){_FIGURE}{_UNIT}", None, -1),
        (rf"(?:from|at least|≥|>=|min\.?){_FIGURE}{_UNIT}", 0, None),
        (rf"(?:over|above|more than|>){_FIGURE}{_UNIT}", 1, None),
        (rf"{_FIGURE}{_UNIT} ?(?:\+|(?:or|and) (?:more|over|above|up)){_UNIT}", 0, None),
        (rf"{_FIGURE}{_UNIT} (?:or|and) (?:less|fewer|under|below)", None, 0),
    )
]
_NAMES_A_FLOOR = re.compile(r"(?i)(?<![a-z])(?:from|min|minimum|lower)(?![a-z])")
_NAMES_A_CEILING = re.compile(r"(?i)(?<![a-z])(?:to|max|maximum|upper)(?![a-z])")
_HAIR = 1e-9

Limits = dict[str, tuple[float, float]]


def bands_around(number: float, columns: Sequence[Column]) -> Iterator[Condition]:
    """For each column of bands, the condition that the number is within one."""
    for column, limits in _banded(columns):
        texts = [text for text, (low, high) in limits.items() if low <= number <= high]
        if texts and all(limits[text][0] == -math.inf for text in texts):  # up to 2, up to 10, up to 30
            texts = [min(texts, key=limits.__getitem__)]
        elif texts and all(limits[text][1] == math.inf for text in texts):
            texts = [max(texts, key=limits.__getitem__)]
        said = f"{column.name} is {' or '.join(texts)}" if texts else f"{column.name} takes in {number:,.10g}"
        yield Condition((Among(column, frozenset(texts)),), said)


def _banded(columns: Sequence[Column]) -> Iterator[tuple[Column, Limits]]:
    short = [
        column for column in columns if len(column.values) <= _MOST_BANDS and column.holds is not Holds.DATE
    ]
    for column in short:
        limits = {text: band for text in column.values if (band := _band(text))}
        if len(limits) > 1 and 2 * len(limits) >= len(column.values):
            singles = {text: (float(text),) * 2 for text in column.values if text.isdecimal()}
            yield column, limits | singles
    numeric = [column for column in roles.holding(Holds.NUMBER, short) if _ascends(column)]
    floor = next((column for column in numeric if _NAMES_A_FLOOR.search(column.name)), None)
    ceiling = next((c for c in numeric if c is not floor and _NAMES_A_CEILING.search(c.name)), None)
    edge = floor or ceiling
    # Alone, a threshold leads its table or follows a name. The Maximum pressure of three pumps is none.
    if edge and ((floor and ceiling) or columns.index(edge) <= bool(floor)):
        rows = zip(edge.texts, _ends(floor, edge, -math.inf), _ends(ceiling, edge, math.inf), strict=True)
        yield edge, {text: (low, high) for text, low, high in rows}


def _band(text: str) -> tuple[float, float] | None:
    for form, low, high in _FORMS:
        if match := form.fullmatch(text):
            groups = match.groups()
            pairs = zip(groups[::2], groups[1::2], strict=True)
            figures = [float(digits.replace(",", "")) * (1000 if k else 1) for digits, k in pairs]
            start = -math.inf if low is None else figures[0] + low * _HAIR
            end = math.inf if high is None else figures[-1] + high * _HAIR
            return (start, end) if start <= end else None
    return None


def _ascends(column: Column) -> bool:
    values = [value for value in column.values.values() if value is not None]
    return len(values) > 1 and values == sorted(values)


def _ends(column: Column | None, rows_of: Column, otherwise: float) -> list[float]:
    values = map(column.values.get, column.texts) if column else [None] * len(rows_of.texts)
    return [otherwise if value is None else value for value in values]
