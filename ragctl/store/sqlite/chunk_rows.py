"""How a chunk, with the table row that it may be, is written to the database and read back."""

from collections.abc import Iterable
from typing import Any

from sqlite_utils import Database

from ragctl.contract.blocks import Record
from ragctl.contract.passages import Chunk
from ragctl.store.flat_chunks import compact, flat_record, flat_table, starts_a_table
from ragctl.store.records import input_hash
from ragctl.text.words import index_terms

# In the order of a flattened chunk.
CHUNK_COLUMNS = """text, heading, context, page, parts, chunks.date,
    columns, caption, sheet, transposed, cells, position, first_row, last_row, types, role, inherited"""
CHUNKS = "chunks LEFT JOIN records ON records.id = record_id LEFT JOIN tables ON tables.id = table_id"


class ChunkInserter:
    """Writes one file's chunks, and each table and record as it is met. A long row's chunks share one record."""

    def __init__(self, db: Database, file_id: int, name_terms: str) -> None:
        self.name_terms = name_terms
        self.record: Record | None = None  # the last that was written
        self.record_id: int | None = None
        self.table_id: int | None = None
        self._db = db
        self._file_id = file_id

    def insert(self, chunks: Iterable[Chunk]) -> int:
        count: int = self._db.conn.executemany(
            """INSERT INTO chunks (file_id, name_terms, record_id, input_hash, text, heading, context, page, parts,
                                   date, text_terms, context_terms) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)""",
            (
                (self._file_id, self.name_terms, self._id_of(chunk.record), *_to_row(chunk))
                for chunk in chunks
            ),
        ).rowcount
        return max(count, 0)

    def _id_of(self, record: Record | None) -> int | None:
        if record is None:
            return None
        last, execute = self.record, self._db.conn.execute
        if record != last:
            if starts_a_table(record, last):
                self.table_id = execute(
                    "INSERT INTO tables VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                    (self._file_id, *flat_table(record.table)),
                ).lastrowid
            self.record_id = execute(
                "INSERT INTO records VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
                (self.table_id, *flat_record(record)),
            ).lastrowid
            self.record = record
        return self.record_id


def _to_row(chunk: Chunk) -> tuple[Any, ...]:
    terms = [
        None if (changed := index_terms(text)) == text else changed for text in (chunk.text, chunk.context)
    ]
    return (input_hash(chunk), *chunk[:4], compact(chunk.parts), chunk.date, *terms)
