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
    chunks: range  # their ids
    pending: int
    version: bytes  # changes with anything that its exported chunks depend on


class ExportedChunk(NamedTuple):
    chunk: Chunk
    name_terms: str
    table_id: int | None
    record_id: int | None
    vector: bytes | None


def exported_files(snapshot: Snapshot, redact: tuple[str, ...]) -> Iterator[ExportedFile]:
    of_file = "FROM chunks WHERE file_id = files.id"
    lacking = f"(SELECT count(*) {of_file} AND {WITHOUT_VECTOR})" if snapshot.may_have_pending() else "0"
    rows = snapshot.db.execute(
        f"SELECT (SELECT min(id) {of_file}), (SELECT max(id) {of_file}), {lacking}, {FILE_COLUMNS} FROM files"
    )
    embedder = snapshot.embedder()
    for first, last, pending, *columns in rows:
        record, size = file_from_row(tuple(columns)), last - first + 1 if first else 0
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
        yield ExportedFile(
            record, snapshot.is_stale(record), range(first or 0, (first or 0) + size), pending, version
        )


def exported_chunks(snapshot: Snapshot, ids: range) -> Iterator[ExportedChunk]:
    for start in ids[::_READ_AT_ONCE]:
        stop = min(start + _READ_AT_ONCE, ids.stop)
        chunks = snapshot.chunks_between(start, stop)
        rows = snapshot.db.execute(
            """SELECT chunks.id, name_terms, table_id, record_id, vector FROM chunks
               LEFT JOIN records ON records.id = record_id LEFT JOIN vectors USING (input_hash)
               WHERE chunks.id >= ? AND chunks.id < ? ORDER BY chunks.id""",
            (start, stop),
        ).fetchall()
        yield from (ExportedChunk(chunks[id_], *rest) for id_, *rest in rows)
