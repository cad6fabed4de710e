"""A chunk as fourteen plain values: the columns of either database, and a list in JSON."""

import json
from collections.abc import Sequence
from functools import partial
from typing import Any

from ragctl.contract.blocks import Cell, Kind, Record, Table
from ragctl.contract.passages import Chunk, Part, Passage

compact = partial(json.dumps, separators=(",", ":"))


def flattened(chunk: Chunk) -> tuple[Any, ...]:
    own = (*chunk[:4], compact(chunk.parts), chunk.date)
    if (record := chunk.record) is None:
        return (*own, *[None] * 8)
    columns, *about = record.table
    return (*own, compact(columns), *about, compact(record.cells), record.position, *record.rows)


def unflattened(values: Sequence[Any]) -> Chunk:
    text, heading, context, page, layout, date = values[:6]
    columns, caption, sheet, transposed, cells, position, first_row, last_row = values[6:]
    parts = (
        Part(Kind(kind), start, end, (lines[0], lines[1]) if lines else None)
        for kind, start, end, lines in json.loads(layout)
    )
    record = None
    if cells:
        table = Table(tuple(json.loads(columns)), caption, sheet, bool(transposed))
        record = Record(
            table, tuple(Cell(*cell) for cell in json.loads(cells)), position, (first_row, last_row)
        )
    return Chunk(text, heading, context, page, tuple(parts), date, record)


def passage_to_json(passage: Passage) -> dict[str, Any]:
    return vars(passage) | {"chunk": flattened(passage.chunk)}


def passage_from_json(values: dict[str, Any]) -> Passage:
    """Its collection was the sender's name for the index, and a newer sender may know more fields."""
    known = {
        name: values[name]
        for name in ("id", "path", "stale", "score", "relevance", "date", "dated_by_author")
    }
    return Passage(chunk=unflattened(values["chunk"]), copies=tuple(values["copies"]), **known)
