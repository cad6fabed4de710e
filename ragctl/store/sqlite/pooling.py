"""What must be known of an index to search it together with others."""

import json
import math
import os
from collections.abc import Iterable

from sqlite_utils import Database

from ragctl.store.sqlite.selection import Selection
from ragctl.text.words import is_unspaced


def idf(matching: int, total: int) -> float:
    """FTS5's, with its floor."""
    value = math.log((total - matching + 0.5) / (matching + 0.5))
    return value if value > 0 else 1e-6


def term_weights(db: Database, word: str, ids: Iterable[int], total: int) -> tuple[int, dict[int, float]]:
    """How many of the `total` chunks have `word`, and for those of `ids`, its BM25 with the IDF divided out."""
    term = f'"{word}"*' if len(word) == 1 and is_unspaced(word) else f'"{word}"'
    (matching,) = db.execute("SELECT count(*) FROM chunks_fts WHERE chunks_fts MATCH ?", (term,)).fetchone()
    rows = db.execute(
        """SELECT rowid, -bm25(chunks_fts) FROM chunks_fts
           WHERE chunks_fts MATCH ? AND +rowid IN (SELECT value FROM json_each(?))""",
        (term, json.dumps(list(ids))),
    )
    return matching, {id_: score / idf(matching, total) for id_, score in rows}


def content_hash(db: Database, chunk_id: int) -> bytes:
    found: bytes = db.execute("SELECT input_hash FROM chunks WHERE id = ?", (chunk_id,)).fetchone()[0]
    return found


def chunks_with(db: Database, selection: Selection, input_hash: bytes) -> dict[int, str]:
    """As id -> path."""
    condition, parameters = selection.of_chunks("+{}")
    rows = db.execute(
        f"SELECT chunks.id, path FROM chunks JOIN files ON files.id = file_id WHERE input_hash = ? AND {condition}",
        (input_hash, *parameters),
    )
    return {id_: os.fsdecode(path) for id_, path in rows}
