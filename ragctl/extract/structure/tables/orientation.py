"""Tables whose records were written as columns: label/value tables, and specifications with a column a product."""

import re
from collections import Counter
from collections.abc import Sequence

from ragctl.extract.structure.tables.grid import Row, column_of, used_columns
from ragctl.extract.structure.tables.headers import Top, column_names
from ragctl.extract.structure.tables.names import is_field_name, is_period
from ragctl.extract.structure.tables.values import is_value, kind_of, mostly_values

Fields = list[tuple[str, str]]  # one record, as names and values

_MAX_FIELDS = 80
_MAX_LABEL_WORDS = 8
_MODEL_NUMBER = re.compile(r"(?=.*[A-Za-z])(?=.*\d).{2,30}")
_UNIT_IN_LABEL = re.compile(r"[(\[]([^()\[\]]{1,12})[)\]]$")
_NAMES_PRODUCTS = re.compile(r"(?i)model|product|type|variant|version|plan|edition|modell|typ|modèle|modelo")
_NAMES_A_CLASS = re.compile(
    r"(?i)(?:field|option|setting|parameter|property|attribute|key|term|role|column)s?"
)
_NAMES_LABELS = re.compile(
    r"(?i)(?:spec|specification|feature|parameter|attribute|characteristic)s?|property|"
)


def label_value_record(rows: list[Row]) -> Fields | None:
    """The one record that the rows spell out, if each holds a label and its value, or several such pairs."""
    full = [row for row in rows if not row.is_lone]
    grid = _unmerged(full)
    widths = {len(cells) + len(cells) % 2 for cells in grid}
    if not grid or len(rows) > _MAX_FIELDS or max(widths) > 6:
        return None
    pairs = [pair for cells in grid for pair in _pairs(cells)]
    if not all(label and not is_value(label) and label.count(" ") < _MAX_LABEL_WORDS for label, _ in pairs):
        return None
    several_a_row = max(widths) > 2
    # An amount is no column's name, so a form that opens with one has no header.
    opens_with_a_value = any(is_value(value) and not is_period(value) for value in grid[0][1::2])
    has_labels = any(map(is_field_name, dict(pairs))) or all(is_value(value) for _, value in pairs)
    is_form = several_a_row and opens_with_a_value and has_labels and len(dict(pairs)) == len(pairs)
    if not (is_form or _reads_as_pairs(pairs, several_a_row=several_a_row)):
        return None
    cells_of = dict(zip((row.number for row in full), grid, strict=True))
    found = (pair for row in rows for pair in _pairs(cells_of.get(row.number) or ["", row.cells[-1]]))
    return [(label.rstrip(": "), value) for label, value in found]


def _unmerged(rows: list[Row]) -> list[list[str]]:
    """The cells of each row, less empty columns and what a merge repeats to the end of a row."""
    used = used_columns(rows)
    grid = [[row.cells[column] for column in used if column < len(row.cells)] for row in rows]
    for cells in grid:
        while len(cells) > 2 and cells[-1] == cells[-2] and not is_value(cells[-1]):
            cells.pop()
    return grid


def _pairs(cells: list[str]) -> Fields:
    return list(zip(cells[::2], [*cells[1::2], ""], strict=False))


def _reads_as_pairs(pairs: Fields, *, several_a_row: bool) -> bool:
    labels, values = zip(*pairs, strict=True)
    if 2 * sum(label.endswith(":") for label in labels) > len(labels) and not values[0].endswith(":"):
        return True
    if len(pairs) < 2 or len(set(labels)) < len(labels) or _NAMES_A_CLASS.fullmatch(labels[0]):
        return False
    named = sum(map(is_field_name, labels[1:])) / (len(labels) - 1)
    if several_a_row:
        return named > 0.6 and all(values) and not any(map(is_field_name, values))
    if is_field_name(values[0]) and (named < 0.75 or " " not in values[0]):
        return False
    if is_period(values[0]) and kind_of(values[0]) != "date" and mostly_values(values[1:]):
        return False
    if any(_MODEL_NUMBER.fullmatch(label) for label in labels[1:]) and named < 0.5:
        return False
    # Under a real header the values are of one kind.
    kinds = {_unit(label, value) for label, value in pairs[1:]} - {""}
    if named >= 0.5 or len(kinds) > 2 or (len(kinds) > 1 and (named > 0 or "text" not in kinds)):
        return True
    # Rows that are taken for pairs still say what is true, and pairs taken for rows do not. So a hint will do.
    is_proper_name = " " in values[0] and values[0].istitle()
    return is_field_name(labels[0]) and (named >= 0.25 or is_proper_name) and not mostly_values(values[1:])


def product_records(top: Top) -> list[Fields] | None:
    """A record for each column, if the rows are properties and the columns are the things that have them."""
    used = used_columns([*top.header, *top.body])
    if not top.header or len(used) < 3 or not 2 <= len(top.body) <= _MAX_FIELDS:
        return None
    names = Row(column_names(top.header))
    first, *products = used
    units = next((column for column in products if names.cell(column).lower() in ("unit", "units")), None)
    products = [column for column in products if column != units]
    rows = [row for row in top.body if not row.is_lone]
    labels = column_of(rows, first)
    if len(labels) < max(len(rows), 2) or any(map(is_value, labels)) or any(map(is_period, labels)):
        return None
    corner, heads = names.cell(first), [names.cell(column) for column in products]
    if len(set(heads)) < max(len(heads), 2) or not all(heads):
        return None
    if any(is_period(head) or is_field_name(head) or _UNIT_IN_LABEL.search(head) for head in heads):
        return None
    grid = [[_with_unit(row, column, units) for column in products] for row in rows]
    numbered = all(map(_MODEL_NUMBER.fullmatch, heads)) and not all(map(_MODEL_NUMBER.fullmatch, labels))
    cornered = _NAMES_PRODUCTS.fullmatch(corner) or _NAMES_LABELS.fullmatch(corner)
    named = 2 * sum(map(is_field_name, labels)) >= len(labels)
    if not ((numbered and cornered and named) or _kinds_run_across(labels, grid)):
        return None
    fields = ["" if _NAMES_LABELS.fullmatch(corner) else corner, *_under_sections(top.body, first)]
    return [list(zip(fields, column, strict=True)) for column in zip(heads, *grid, strict=True)]


def _with_unit(row: Row, column: int, units: int | None) -> str:
    cell, unit = row.cell(column), "" if units is None else row.cell(units)
    return f"{cell} {unit}" if kind_of(cell) and kind_of(unit) else cell


def _under_sections(rows: list[Row], column: int) -> list[str]:
    """The labels. One that comes twice, and the first of each section, says which section it is in."""
    counts = Counter(column_of(rows, column))
    labels: list[str] = []
    section, opening = "", False
    for row in rows:
        if row.is_lone:
            section, opening = f"{section} {row.cells[-1]}" if opening else row.cells[-1], True
            continue
        label = row.cell(column)
        labels.append((f"{section} {label}" if opening or counts[label] > 1 else label).strip(": "))
        opening = False
    return labels


def _kinds_run_across(labels: list[str], grid: list[list[str]]) -> bool:
    """Whether rows agree on their units better than columns do: bar, bar, bar over kg, kg, kg."""
    kinds = [[_unit(label, cell) for cell in cells] for label, cells in zip(labels, grid, strict=True)]
    across, down = _agreement(kinds), _agreement(list(zip(*kinds, strict=True)))
    return across >= 0.8 and across - down >= 0.15


def _agreement(lines: Sequence[Sequence[str]]) -> float:
    """The share of cells that are of their line's commonest kind."""
    counts = [count for line in lines if (count := Counter(filter(None, line))).total() > 1]
    return sum(max(count.values(), default=0) for count in counts) / max(sum(map(Counter.total, counts)), 1)


def _unit(label: str, cell: str) -> str:
    kind = kind_of(cell)
    stated = _UNIT_IN_LABEL.search(label) if kind == "number" else None
    return stated[1] if stated else kind
