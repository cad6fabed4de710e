"""Reads what an index holds: its roots, files and counts. Readers and the writer share these questions."""

import json
import os
import sys
from typing import Any

from sqlite_utils import Database

from ragctl.contract.paths import separator_of
from ragctl.store.records import (
    FILE_COLUMNS,
    EmbedderRecord,
    FileRecord,
    GraphRecord,
    Root,
    Signature,
    file_from_row,
)
from ragctl.text.guard import MARK

WITHOUT_VECTOR = "NOT EXISTS (SELECT 1 FROM vectors WHERE vectors.input_hash = chunks.input_hash)"
# For `files`: some of it is stored redacted.
HAS_MARK = f"""EXISTS (
    SELECT 1 FROM chunks WHERE file_id = files.id AND instr(text || context || coalesce(heading, ''), '{MARK}')
    UNION ALL
    SELECT 1 FROM tables WHERE file_id = files.id AND instr(columns || caption || coalesce(sheet, ''), '{MARK}')
)"""
_UNTROUBLED = "state = 'indexed' AND read_error IS NULL AND scans = 0"


class Inventory:
    def __init__(self, db: Database) -> None:
        self._db = db

    def format(self) -> int:
        version: int = self._db.execute("PRAGMA user_version").fetchone()[0]
        return version

    def roots(self) -> list[Root]:
        roots, permissions = [], self._permissions()
        for path, options in self._db.execute("SELECT path, options FROM roots ORDER BY path"):
            values: dict[str, Any] = json.loads(options)
            values |= {key: tuple(value) for key, value in values.items() if isinstance(value, list)}
            values |= permissions.get(os.fsdecode(path), {"follow_links": None})
            roots.append(Root(os.fsdecode(path), **values))
        return roots

    def embedder(self) -> EmbedderRecord | None:
        value = self._meta("embedder")
        return EmbedderRecord(**value) if value else None

    def graph(self) -> GraphRecord | None:
        value = self._meta("graph")
        return GraphRecord(**value) if value else None

    def indexed_at(self) -> float | None:
        value: float | None = self._meta("indexed_at")
        return value

    def redacted_for(self) -> str | None:
        """The fingerprint of the `redact` patterns that all stored text has been through."""
        value: str | None = self._meta("redacted_for")
        return "partly" if value and self._was_last_run_old() else value

    def files(self) -> list[FileRecord]:
        return self._files("1")

    def file(self, path: str) -> FileRecord | None:
        return next(iter(self._files("path = ?", os.fsencode(path))), None)

    def files_with_digest(self, digest: bytes) -> list[FileRecord]:
        return self._files(f"digest = ? AND {_UNTROUBLED} LIMIT 8", digest)

    def troubled_files(self) -> list[FileRecord]:
        return self._files(f"NOT ({_UNTROUBLED}) ORDER BY path")

    def signatures(self, root: Root, chunked_for: str | None, extractor: int) -> dict[str, Signature | None]:
        """The files in `root`. Those with a signature need no second look while it holds; the rest map to None."""
        path = os.fsencode(root.path)
        separator = separator_of(root.path)
        folder = os.fsencode(root.path.removesuffix(separator) + separator)
        after_folder = folder[:-1] + bytes([folder[-1] + 1])
        rows = self._db.execute(
            f"""SELECT path, size, mtime_ns, ctime_ns,
                       settled AND {_UNTROUBLED} AND encoding IS ? AND extractor = ?
                       AND chunked_for = coalesce(?, chunked_for)
                FROM files WHERE path = ? OR (path > ? AND path < ?)""",
            (root.encoding, extractor, chunked_for, path, folder, after_folder),
        )
        codec = (
            sys.getfilesystemencoding(),
            sys.getfilesystemencodeerrors(),
        )  # `os.fsdecode`, less its overhead
        return {row[0].decode(*codec): row[1:4] if row[4] else None for row in rows}

    def count_files(self) -> int:
        return self._count("files WHERE state = 'indexed'")

    def count_chunks(self) -> int:
        return self._count("chunks")

    def count_pending(self) -> int:
        if not self.may_have_pending():
            return 0
        return self._count(f"chunks WHERE id > ? AND {WITHOUT_VECTOR}", self._embedded_through())

    def count_file_chunks(self, path: str) -> tuple[int, int]:
        """How many chunks a file has, and how many of them lack a vector."""
        of_file = "chunks WHERE file_id = (SELECT id FROM files WHERE path = ?)"
        key = os.fsencode(path)
        return self._count(of_file, key), self._count(f"{of_file} AND {WITHOUT_VECTOR}", key)

    def count_vectors(self, after: int = 0) -> int:
        # With no condition, SQLite counts from the index of hashes and never reads a vector.
        return self._count("vectors WHERE id > ?", after) if after else self._count("vectors")

    def last_vector_id(self) -> int:
        last: int = self._db.execute("SELECT coalesce(max(id), 0) FROM vectors").fetchone()[0]
        return last

    def may_have_pending(self) -> bool:
        """False once every chunk is known to have a vector. It spares queries a pass over all chunks."""
        return bool(self._meta("may_have_pending"))

    def _was_last_run_old(self) -> bool:
        """ragctl 0.2 writes this format too, but neither erases nor redacts, and leaves `last_erasing_run` behind."""
        return bool(self._meta("last_erasing_run") != self.indexed_at())

    def _permissions(self) -> dict[str, dict[str, Any]]:
        """By root. They are kept apart from its other options, among which ragctl 0.2 allows none that it lacks."""
        return self._meta("permissions") or {}

    def _embedded_through(self) -> int:
        """Every chunk up to this id has its vector, so a small change to a large index looks only past it."""
        return int(self._meta("embedded_through") or 0)

    def _files(self, condition: str, *parameters: object) -> list[FileRecord]:
        rows = self._db.execute(f"SELECT {FILE_COLUMNS} FROM files WHERE {condition}", parameters)
        return [file_from_row(row) for row in rows]

    def _count(self, source: str, *parameters: object) -> int:
        count: int = self._db.execute(f"SELECT count(*) FROM {source}", parameters).fetchone()[0]
        return count

    def _meta(self, key: str) -> Any:
        row = self._db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None
