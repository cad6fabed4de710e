"""How a chunk, with the table row that it may be, is written to the database and read back."""

import json
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from sqlite_utils import Database

from ragctl.contract.blocks import Cell, Kind, Record, Table
from ragctl.contract.passages import Chunk, Part
from ragctl.store.records import input_hash
from ragctl.text.words import index_terms

CHUNK_COLUMNS = """text, heading, context, page, parts, chunks.date,
    columns, caption, sheet, transposed, cells, position, first_row, last_row"""
CHUNKS = "chunks LEFT JOIN records ON records.id = record_id LEFT JOIN tables ON tables.id = table_id"

_compact = partial(json.dumps, separators=(",", ":"))


def insert_chunks(db: Database, file_id: int, name_terms: str, chunks: Iterable[Chunk]) -> int:
    count: int = db.conn.executemany(
        """INSERT INTO chunks (file_id, name_terms, record_id, input_hash, text, heading, context, page, parts, date,
                               text_terms, context_terms) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
        (
            (file_id, name_terms, record_id, *_to_row(chunk))
            for chunk, record_id in _with_records(db, file_id, chunks)
        ),
    ).rowcount
    return max(count, 0)


def chunk_from_row(row: tuple[Any, ...]) -> Chunk:
    """`row` holds CHUNK_COLUMNS."""
    (
        text,
        heading,
        context,
        page,
        layout,
        date,
        columns,
        caption,
        sheet,
        transposed,
        cells,
        position,
        first,
        last,
    ) = row
    parts = (
        Part(Kind(kind), start, end, (lines[0], lines[1]) if lines else None)
        for kind, start, end, lines in json.loads(layout)
    )
    record = None
    if cells:
        table = Table(tuple(json.loads(columns)), caption, sheet, bool(transposed))
        record = Record(table, tuple(Cell(*cell) for cell in json.loads(cells)), position, (first, last))
    return Chunk(text, heading, context, page, tuple(parts), date, record)


def _to_row(chunk: Chunk) -> tuple[Any, ...]:
    terms = [
        None if (changed := index_terms(text)) == text else changed for text in (chunk.text, chunk.context)
    ]
    return (input_hash(chunk), *chunk[:4], _compact(chunk.parts), chunk.date, *terms)


def _with_records(db: Database, file_id: int, chunks: Iterable[Chunk]) -> Iterator[tuple[Chunk, int | None]]:
    """Writes each table and record as it is met. A long row's chunks share one record."""
    last: Record | None = None
    table_id = record_id = None
    for chunk in chunks:
        record = chunk.record
        if record and record != last:
            if last is None or record.table != last.table or record.position <= last.position:
                columns, *about = record.table
                table_id = db.conn.execute(
                    "INSERT INTO tables VALUES (NULL, ?, ?, ?, ?, ?)", (file_id, _compact(columns), *about)
                ).lastrowid
            record_id = db.conn.execute(
                "INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?)",
                (table_id, record.position, *record.rows, _compact(record.cells)),
            ).lastrowid
            last = record
        yield chunk, record_id if record else None
