"""Reads a table whole out of the index. Its parts, such as a sheet for each month, become one."""

import re
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from ragctl.answer.evidence.versions import file_name
from ragctl.answer.tables.flaws import WithheldError
from ragctl.answer.tables.periods import is_period
from ragctl.answer.tables.sheet import Column, LeftOut, Sheet, key_for
from ragctl.contract.blocks import ColumnType, Holds, RowRole, Table
from ragctl.contract.passages import Passage
from ragctl.contract.paths import pure_path
from ragctl.contract.tables import MOST_ROWS, StoredRows, Tables
from ragctl.text.guard import MARK
from ragctl.text.quantities import is_currency, plain_unit, quantity

_NOTHING = frozenset({"", "-", "–", "—", "NULL", "null"})  # in a column of text, NA is North America
_WHY = {
    RowRole.SUMMARY: "worked out from other rows",
    RowRole.HIDDEN: "hidden",
    RowRole.BROKEN: "not valid JSON",
}
_VERSIONS = re.compile(
    r"(?i)\b(?:budget|actuals?|forecast|plan(?:ned)?|target|estimated?|ist|soll|old|draft)\b"
)
_NAMES_UNITS = re.compile(r"(?i)units?|uom|unit of measure|einheit|unité")
_IS_NO_MONEY = re.compile(r"(?i)qty|quantit|count\b|units|hours|days|rate|menge|anzahl|(?-i:\b[A-Z]{3}\b)")
_DIGITS = str.maketrans("023456789", "1" * 9)


def load(tables: Tables, row: Passage, taken: Container[str]) -> Sheet | None:
    """The table that `row` is in, under a name that is not `taken`. None if it has no data."""
    if (size := tables.size(row)) > MOST_ROWS:
        raise WithheldError(
            f"{file_name(row)} has {size:,} rows, and {MOST_ROWS:,} is the most to compute over."
        )
    stored = tables.rows(row)
    first_ids = dict(zip(reversed(stored.parts), reversed(stored.chunk_ids), strict=True))
    fetched = tables.fetch(row, first_ids.values())
    if not fetched or len(fetched) < len(first_ids):
        return None
    firsts = {part: fetched[id_] for part, id_ in sorted(first_ids.items())}
    parts = [table_of(first) for first in firsts.values()]
    if not all(part.types for part in parts):
        parts = [_typed_now(table_of(row), stored)]
    origins = [at for at, role in enumerate(stored.roles) if role not in _WHY]
    if not origins:
        return None

    columns: dict[str, Column] = {}
    for at, name in enumerate(table_of(row).columns):
        key = key_for(name, columns, f"column{at + 1}")
        texts, values = (list(map(each[at].__getitem__, origins)) for each in (stored.texts, stored.values))
        columns[key] = _column(name, key, _type_among([part.types[at] for part in parts]), texts, values)
    shared, own = _titles(
        {part: firsts[part] for part in dict.fromkeys(map(stored.parts.__getitem__, origins))}
    )
    listed = _with_units(list(columns.values()))
    versions = next((column for column in listed if _lists_versions(column)), None)
    if any(own.values()):
        name, texts = "Sheet" if table_of(row).sheet else "Section", [own[stored.parts[at]] for at in origins]
        listed.append(Column(name, key_for(name, columns, name), ColumnType(), texts, texts))
        versions = versions or _if_versions(listed[-1], listed[:-1])
    titles = [pure_path(row.path).stem, *shared]
    aside = [LeftOut(at, _WHY[RowRole(role)]) for at, role in enumerate(stored.roles) if role in _WHY]
    return Sheet(
        key_for(_name(titles), taken, "t"), row, titles, listed, stored, origins, firsts, aside, versions
    )


def table_of(row: Passage) -> Table:
    assert row.chunk.record
    return row.chunk.record.table


def title_of(row: Passage) -> str:
    table = table_of(row)
    return table.caption or table.sheet or pure_path(row.path).stem


def _typed_now(table: Table, stored: StoredRows) -> Table:
    """An index of format 2 has no types until its files are read again, and a bundle's may never be."""
    from ragctl.extract.structure.tables import Typed
    from ragctl.extract.structure.tables.records import Typist, Written

    written = [
        Written([Typed(*cell) for cell in stored.cells(at)], (0, 0)) for at in range(len(stored.parts))
    ]
    for _, run in groupby(range(len(written)), stored.parts.__getitem__):
        places = list(run)
        records = Typist(table, written).records([written[at] for at in places], is_last=True)
        for at, record in zip(places, records, strict=True):
            stored.roles[at], stored.inherited[at], table = record.role, list(record.inherited), record.table
            for column, cell in enumerate(record.cells):
                stored.texts[column][at], stored.values[column][at] = cell
    return table


def _type_among(types: Sequence[ColumnType]) -> ColumnType:
    """A part in which the column is empty, or happens to look like codes, says least."""
    counts = Counter(types)
    return max(
        counts, key=lambda each: (each.holds is not Holds.TEXT, each.holds is not Holds.CODE, counts[each])
    )


def _column(name: str, key: str, type_: ColumnType, texts: list[str], values: list[Any]) -> Column:
    if MARK in texts:  # a figure over the rest would be wrong, and a count by value would give it away
        return Column(name, key, type_, [""] * len(texts), [None] * len(texts), is_withheld=True)
    if type_.holds is Holds.TEXT:
        values = [None if text in _NOTHING else text for text in texts]
    elif type_.holds is Holds.DATE:  # SQLite's functions want a whole date
        whole = {
            day: day if len(day) > 9 else f"{day}-01-01"[:10] for day in set(values) if isinstance(day, str)
        }
        values = list(map(whole.get, values))
    elif str in map(type, values):  # another part has dates here
        values = [None if isinstance(number, str) else number for number in values]
    return Column(name, key, type_, texts, values)


def _with_units(columns: list[Column]) -> list[Column]:
    texts = [column for column in columns if column.holds is Holds.TEXT and len(column.counts) > 1]
    currencies = next((each for each in texts if all(is_currency(str(v).upper()) for v in each.counts)), None)

    def units_of(at: int, column: Column) -> Column | None:
        if column.holds is not Holds.NUMBER:
            return None
        beside = (each for each in columns[max(at - 1, 0) : at + 2] if each in texts)
        named = next((each for each in beside if _NAMES_UNITS.fullmatch(each.name)), None)
        is_money = not (column.type.unit or _IS_NO_MONEY.search(column.name))
        return _own_units(column) or (currencies if currencies and is_money else named)

    found = (units_of(at, column) for at, column in enumerate(columns))
    return [
        replace(column, units=units) if units else column
        for column, units in zip(columns, found, strict=True)
    ]


def _own_units(column: Column) -> Column | None:
    """Cells of one shape have one unit, and a long column has few shapes."""
    shapes = "\n".join(column.texts).translate(_DIGITS).split("\n")
    units = {shape: amount.unit for shape in set(shapes) if (amount := quantity(shape)) and amount.unit}
    spellings = {plain_unit(unit): unit for unit in sorted(units.values())}
    if len(spellings) < 2 or len(shapes) != len(column.texts):
        return None
    texts = [spellings[plain_unit(units[shape])] if shape in units else "" for shape in shapes]
    return Column("Unit", f"{column.key}__unit", ColumnType(), texts, [text or None for text in texts])


def _titles(firsts: Mapping[int, Passage]) -> tuple[list[str], dict[int, str]]:
    """The headings, sheet and caption that all parts share, and those of each part alone."""
    places = {}
    for part, first in firsts.items():
        chunk, table = first.chunk, table_of(first)
        above = [title for title in chunk.context.split(" > ") if not chunk.text.startswith(f"{title}; ")]
        places[part] = list(dict.fromkeys(filter(None, [*above, chunk.heading, table.sheet, table.caption])))
    shared = [
        title for title in next(iter(places.values())) if all(title in each for each in places.values())
    ]
    return shared, {part: " > ".join(t for t in place if t not in shared) for part, place in places.items()}


def _name(titles: Sequence[str]) -> str:
    """The innermost title that says something, and is short."""
    telling = (
        title
        for title in reversed(titles)
        if not re.fullmatch(r"(?i)(?:sheet|tab\w+|feuil) ?\d*|data", title)
    )
    return " ".join(
        re.split(r"[\W_]+", next((title for title in telling if len(title) < 30), titles[0]))[-3:]
    )


def _lists_versions(column: Column) -> bool:
    names = column.counts if column.holds is Holds.TEXT else ()
    return 1 < len(names) < 5 and all(_VERSIONS.fullmatch(str(name)) for name in names)


def _if_versions(parts: Column, others: Sequence[Column]) -> Column | None:
    """Periods add up. Other parts may not, if they are named as versions are or have the same rows."""
    names = [str(name) for name in parts.counts]
    if (
        any(map(_VERSIONS.search, names))
        and len({tuple(_VERSIONS.findall(name.lower())) for name in names}) > 1
    ):
        return parts
    particulars = [column.texts for column in others if not column.is_measure]
    if not particulars or all(any(map(is_period, (name, *name.split()))) for name in names):
        return None
    rows = set(zip(parts.texts, *particulars, strict=True))
    return parts if 4 * len({row[1:] for row in rows}) <= 3 * len(rows) else None
