"""A chunk as plain values: the columns of either database, and a list in JSON."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from ragctl.contract.blocks import Cell, Kind, Record, RowRole, Table, types_from
from ragctl.contract.passages import Chunk, Part, Passage

compact = partial(json.dumps, separators=(",", ":"))
_UNTYPED = (None, RowRole.DATA, None)  # format 3 added these


def flattened(chunk: Chunk) -> tuple[Any, ...]:
    own = (*chunk[:4], compact(chunk.parts), chunk.date)
    if (record := chunk.record) is None:
        return (*own, *[None] * 11)
    (*table, types), (position, *rows, cells, role, inherited) = flat_table(record.table), flat_record(record)
    return (*own, *table, cells, position, *rows, types, role, inherited)


def starts_a_table(record: Record, previous: Record | None) -> bool:
    return previous is None or record.table != previous.table or record.position <= previous.position


def flat_table(table: Table) -> tuple[Any, ...]:
    columns, *about, types = table
    return (compact(columns), *about, compact(types) if types else None)


def flat_record(record: Record) -> tuple[Any, ...]:
    inherited = compact(record.inherited) if record.inherited else None
    return (record.position, *record.rows, compact(record.cells), str(record.role), inherited)


def unflattened(values: Sequence[Any]) -> Chunk:
    text, heading, context, page, layout, date = values[:6]
    columns, caption, sheet, transposed, cells, position, first_row, last_row, types, role, inherited = (
        values[6:]
    )
    parts = (
        Part(Kind(kind), start, end, (lines[0], lines[1]) if lines else None)
        for kind, start, end, lines in json.loads(layout)
    )
    record = cells and Record(
        Table(
            tuple(json.loads(columns)),
            caption,
            sheet,
            bool(transposed),
            types_from(json.loads(types or "[]")),
        ),
        tuple(Cell(*cell) for cell in json.loads(cells)),
        position,
        (first_row, last_row),
        RowRole(role or ""),
        tuple(json.loads(inherited or "[]")),
    )
    return Chunk(text, heading, context, page, tuple(parts), date, record)


def passage_to_json(passage: Passage) -> dict[str, Any]:
    """A client takes "chunk" apart by position, so what is added gets a name of its own."""
    flat = flattened(passage.chunk)
    return vars(passage) | {"chunk": flat[: -len(_UNTYPED)], "typing": flat[-len(_UNTYPED) :]}


def passage_from_json(values: dict[str, Any]) -> Passage:
    """Its collection was the sender's name for the index, and a newer sender may know more fields."""
    known = {
        name: values[name]
        for name in ("id", "path", "stale", "score", "relevance", "date", "dated_by_author")
    }
    chunk = unflattened([*values["chunk"], *values.get("typing", _UNTYPED)])
    return Passage(chunk=chunk, copies=tuple(values["copies"]), **known)
