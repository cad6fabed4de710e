"""Reads a whole index out, redacted, for a copy of it in another store."""

import hashlib
import json
from collections.abc import Iterator
from typing import NamedTuple

from ragctl.contract.passages import Chunk
from ragctl.store.records import FILE_COLUMNS, FileRecord, file_from_row
from ragctl.store.sqlite.inventory import WITHOUT_VECTOR
from ragctl.store.sqlite.reader import Snapshot

_READ_AT_ONCE = 500


class ExportedFile(NamedTuple):
    record: FileRecord
    stale: bool
    first_chunk: int | None
    size: int
    pending: int
    version: bytes  # changes with anything that its exported chunks depend on


class ExportedChunk(NamedTuple):
    chunk: Chunk
    name_terms: str
    table_id: int | None
    record_id: int | None
    vector: bytes | None


def exported_files(snapshot: Snapshot, redact: tuple[str, ...]) -> Iterator[ExportedFile]:
    lacking = WITHOUT_VECTOR if snapshot.may_have_pending() else "0"
    rows = snapshot.db.execute(
        f"""SELECT first, coalesce(chunk_count, 0), coalesce(pending, 0), {FILE_COLUMNS} FROM files LEFT JOIN (
                SELECT file_id, min(id) AS first, count(*) AS chunk_count, sum({lacking}) AS pending
                FROM chunks GROUP BY file_id
            ) ON file_id = files.id ORDER BY first"""
    )
    embedder = snapshot.embedder()
    for first, size, pending, *columns in rows:
        record = file_from_row(tuple(columns))
        # Ids are never used again, so the first tells one reading of a file from the next.
        identity = [
            record.path,
            (record.digest or b"").hex(),
            record.dated,
            first,
            size,
            pending,
            embedder,
            redact,
        ]
        version = hashlib.sha256(json.dumps(identity).encode()).digest()
        yield ExportedFile(record, snapshot.is_stale(record), first, size, pending, version)


def exported_chunks(snapshot: Snapshot, file: ExportedFile, skip: int) -> Iterator[ExportedChunk]:
    assert file.first_chunk is not None
    end = file.first_chunk + file.size
    for start in range(file.first_chunk + skip, end, _READ_AT_ONCE):
        stop = min(start + _READ_AT_ONCE, end)
        chunks = snapshot.chunks_between(start, stop)
        rows = snapshot.db.execute(
            """SELECT chunks.id, name_terms, table_id, record_id, vector FROM chunks
               LEFT JOIN records ON records.id = record_id LEFT JOIN vectors USING (input_hash)
               WHERE chunks.id >= ? AND chunks.id < ? ORDER BY chunks.id""",
            (start, stop),
        ).fetchall()
        yield from (ExportedChunk(chunks[id_], *rest) for id_, *rest in rows)
