"""The top of a table: its title, the notes above it, and the names of its columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from ragctl.extract.structure.tables.grid import Row, column_of, used_columns
from ragctl.extract.structure.tables.names import could_be_names, is_field_name, is_period, names_values
from ragctl.extract.structure.tables.values import is_value, kind_of, mostly_values

_MAX_HEADER_ROWS = 4
_MAX_TITLE_WORDS = 14
_EVIDENCE_ROWS = 20
_UNIT = re.compile(r"[(\[].{1,12}[)\]]|[^\d\s]{1,6}")
_NOTE = re.compile(r"(?i)[*†‡#(\[¹²³]|(?:notes?|sources?|nb)\b ?\d*[:.]")


class Top(NamedTuple):
    above: list[Row]  # titles and notes
    header: list[Row]
    body: list[Row]


def split_top(rows: list[Row], header_rows: int | None) -> Top:
    """`header_rows` is how many rows the format marks as a header, titles included."""
    at = _first_full_row(rows)
    marked = header_rows or 0
    if marked:
        at = next((index for index, row in enumerate(rows[:marked]) if not row.is_lone), at)
    below = [row for row in rows[at + 1 : at + _EVIDENCE_ROWS] if not row.is_lone] or rows[at + 1 :]
    if at + 1 == len(rows) or not (at < marked or could_be_names(rows[at], below)):
        return Top(rows[:at], [], rows[at:])
    start, stop = at, max(at + 1, min(marked, len(rows) - 1))
    while start and stop - start < _MAX_HEADER_ROWS and _groups_columns(rows, start - 1):
        start -= 1
    while stop - start < _MAX_HEADER_ROWS and (_groups_columns(rows, stop - 1) or _goes_on(rows, stop)):
        stop += 1
    while stop - 1 > at and rows[stop - 1].is_lone and rows[stop - 1].cells[0]:  # the first section's name
        stop -= 1
    header, body = rows[start:stop], rows[stop:]
    if len(body) > 1 and _states_units(body[0], body[1:_EVIDENCE_ROWS]):
        header[-1], body = _with_units(header[-1], body[0]), body[1:]
    return Top(rows[:start], header, body)


def column_names(header: Sequence[Row]) -> list[str]:
    """The rows of a header, joined downwards: "Autumn Units"."""
    width = max((len(row.cells) for row in header), default=0)
    levels = [_spread(upper, lower, width) for upper, lower in pairwise(header)]
    levels += [[row.cell(column) for column in range(width)] for row in header[-1:]]
    return [" ".join(dict.fromkeys(filter(None, parts))).rstrip(": ") for parts in zip(*levels, strict=True)]


def title_among(rows: Sequence[Row]) -> Row | None:
    """The first that is merged across the table, or else the first that is not a sentence."""
    titles = [row for row in rows if row.is_lone and not is_note(row.cells[-1])]
    return max(titles, key=lambda row: len(row.filled) > 1, default=None)


def is_note(text: str) -> bool:
    words = text.count(" ") + 1
    return words > _MAX_TITLE_WORDS or (words > 2 and text[-1] in ".!") or bool(_NOTE.match(text))


def _first_full_row(rows: list[Row]) -> int:
    """The first row that reaches as far right as most do, and is not mostly gaps as a note is."""
    counts = [1 if row.is_lone else len(row.filled) for row in rows]
    widths = Counter(len(row.cells) for row, count in zip(rows, counts, strict=True) if count > 1)
    if not widths or (4 * widths.total() <= len(rows) and widths.total() < 2):  # one column
        return 0
    usual = max(widths, key=lambda width: (widths[width], width))
    for at, (row, count) in enumerate(zip(rows, counts, strict=True)):
        if count > 1 and len(row.cells) >= usual - (count > 3) and 2 * count >= min(max(counts), usual):
            return at
    return 0


def _groups_columns(rows: list[Row], at: int) -> bool:
    """Whether the row at `at` has names that each span several of the names under it."""
    if at + 2 >= len(rows):
        return False
    upper, lower, below = rows[at], rows[at + 1], rows[at + 2 : at + _EVIDENCE_ROWS]
    if lower.number > upper.number + 1 or lower.is_lone:
        return False
    if upper.is_lone and (len(upper.filled) == 1 or upper.cell(used_columns([lower, *below])[0])):
        return False
    if any(is_value(cell) and not is_period(cell) for cell in (*upper.cells, *lower.cells)):
        return False
    spread = _spread(upper, lower, len(lower.cells))
    spans = [
        column
        for column in range(1, len(spread))
        if spread[column] and spread[column] == spread[column - 1] and lower.cell(column - 1)
    ]
    if not spans or not could_be_names(lower, below):
        return False
    names = lower.filled
    repeats = len(set(names)) < len(names)
    merged = any(upper.cell(column) for column in spans)
    shares_a_cell = any(a == b for a, b in zip(upper.cells, lower.cells, strict=False))
    splits = any(lower.cell(column) != lower.cell(column - 1) for column in spans)
    if merged and splits and (shares_a_cell or len({spread[column] for column in spans}) > 1):
        return True
    # Without a merge, a last name followed by nothing is as likely a note: "As of | May".
    bounded = merged or repeats or spans[0] < len(upper.cells) or not lower.cells[0]
    return bounded and (names_values(lower, below) or _is_mostly_field_names(lower))


def _goes_on(rows: list[Row], at: int) -> bool:
    """Whether the header goes on in the row at `at`, though no name above it spans several columns."""
    row, below = rows[at], rows[at + 1 : at + _EVIDENCE_ROWS]
    if row.is_lone or row.cells == rows[at - 1].cells or any(map(is_value, row.cells)):
        return False
    return names_values(row, below) and _is_mostly_field_names(row)


def _is_mostly_field_names(row: Row) -> bool:
    return 2 * sum(map(is_field_name, row.filled)) > len(row.filled)


def _states_units(row: Row, below: list[Row]) -> bool:
    """Whether it has nothing but units, each over a column of numbers."""
    stated = [(at, cell) for at, cell in enumerate(row.cells) if kind_of(cell)]
    return bool(stated) and all(
        _UNIT.fullmatch(cell) and mostly_values(column_of(below, at)) and (at or not row.is_lone)
        for at, cell in stated
    )


def _with_units(names: Row, units: Row) -> Row:
    pairs = zip_longest(names.cells, units.cells, fillvalue="")
    cells = [f"{name} ({unit.strip('()[]')})".lstrip() if kind_of(unit) else name for name, unit in pairs]
    return names._replace(cells=cells)


def _spread(upper: Row, lower: Row, width: int) -> list[str]:
    """CSV keeps a merged cell's text in its first position only, so a name reaches over the gaps after it."""
    names = [upper.cell(column) for column in range(width)]
    for column in range(1, width):
        if not names[column] and lower.cell(column) and lower.cell(column - 1) not in ("", names[column - 1]):
            names[column] = names[column - 1]
    return names
