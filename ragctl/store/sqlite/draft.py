"""Keeps the chunks of a large file as they are made, so that a kill does not lose them.

They belong to no file and have no keywords until the last is written, and no reader sees them: half a table
would be counted as the whole, and half a secret would match no pattern.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain

from sqlite_utils import Database

from ragctl.contract.passages import Chunk
from ragctl.store.flat_chunks import unflattened
from ragctl.store.sqlite.chunk_rows import CHUNK_COLUMNS, CHUNKS, ChunkInserter

NO_FILE = 0  # ids start at 1
_COMMIT_SECONDS = 0.5


def hide(db: Database) -> None:
    """A temporary view shadows the table, for this connection alone."""
    if db.execute(f"SELECT 1 FROM chunks WHERE file_id = {NO_FILE}").fetchone():
        db.execute(f"CREATE TEMP VIEW chunks AS SELECT * FROM main.chunks WHERE file_id != {NO_FILE}")


def write(db: Database, name_terms: str, chunks: Iterable[Chunk]) -> None:
    """Make these the draft, in many commits. As far as it has them already, nothing is written again."""
    inserter = ChunkInserter(db, NO_FILE, name_terms)
    rest = _after_kept(db, inserter, iter(chunks))
    for first in rest:
        with db.atomic():
            inserter.insert(_until(time.monotonic() + _COMMIT_SECONDS, chain([first], rest)))


def discard(db: Database, chunk_id: int = 0, record_id: int = 0, table_id: int = 0) -> None:
    """All that comes after these ids."""
    with db.atomic():
        db.execute(f"DELETE FROM chunks WHERE file_id = {NO_FILE} AND id > ?", (chunk_id,))
        db.execute(
            f"DELETE FROM records WHERE table_id IN (SELECT id FROM tables WHERE file_id = {NO_FILE}) AND id > ?",
            (record_id,),
        )
        db.execute(f"DELETE FROM tables WHERE file_id = {NO_FILE} AND id > ?", (table_id,))


def hand_over(db: Database, file_id: int) -> None:
    """Within the caller's transaction, give the draft to a file that has no chunks."""
    db.execute(
        f"""INSERT INTO chunks_fts (rowid, context, text, name)
            SELECT id, context, text, name FROM chunk_terms WHERE file_id = {NO_FILE}"""
    )
    for table in ("chunks", "tables"):
        db.execute(f"UPDATE {table} SET file_id = ? WHERE file_id = {NO_FILE}", (file_id,))


def _after_kept(db: Database, inserter: ChunkInserter, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Cut the draft off where it differs from `chunks`, since the file or its reader may have changed."""
    last_id = 0
    with closing(
        db.execute(
            f"""SELECT chunks.id, record_id, table_id, {CHUNK_COLUMNS} FROM {CHUNKS}
                WHERE chunks.file_id = {NO_FILE} AND name_terms = ? ORDER BY chunks.id""",
            (inserter.name_terms,),
        )
    ) as kept:
        for row, chunk in zip(kept, chunks, strict=False):
            if unflattened(row[3:]) != chunk:
                chunks = chain([chunk], chunks)
                break
            last_id = row[0]
            if chunk.record:
                inserter.record, inserter.record_id, inserter.table_id = chunk.record, row[1], row[2]
    discard(db, last_id, inserter.record_id or 0, inserter.table_id or 0)
    return chunks


def _until(deadline: float, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    for chunk in chunks:
        yield chunk
        if time.monotonic() >= deadline:
            return
