"""Finds documents by their first chunks, which have their titles and the words of their paths."""

from collections.abc import Sequence

from sqlite_utils import Database

from ragctl.store.sqlite.selection import Selection


def opening_ids(db: Database, selection: Selection, words: Sequence[str], count: int) -> list[int]:
    """Those that best match any of `words`. With no words, those of any files."""
    selected, parameters = selection.of_chunks()
    first = f"(SELECT id FROM chunks WHERE file_id = files.id AND {selected} ORDER BY id LIMIT 1)"
    openings = f"SELECT {first} AS opening FROM files WHERE opening IS NOT NULL"
    if not words:
        return [id_ for (id_,) in db.execute(f"{openings} LIMIT ?", (*parameters, count))]
    rows = db.execute(
        f"SELECT rowid FROM chunks_fts WHERE chunks_fts MATCH ? AND +rowid IN ({openings}) ORDER BY rank LIMIT ?",
        (" OR ".join(f'"{word}"' for word in words), *parameters, count),
    )
    return [id_ for (id_,) in rows]
