"""The one way by which a document's text leaves an index: within the scope, and redacted.

That is before any model reads it, since a generator could reword a secret until no pattern knew it.
"""

import json
import os
from collections.abc import Iterable

from sqlite_utils import Database

from ragctl.contract.passages import Chunk, Passage
from ragctl.store.scope import Scope
from ragctl.store.sqlite.chunk_rows import CHUNK_COLUMNS, CHUNKS, chunk_from_row
from ragctl.store.sqlite.inventory import Inventory
from ragctl.text.guard import Guard
from ragctl.text.redaction import Redaction

IN_LIST = "IN (SELECT value FROM json_each(?))"
_MAX_REMEMBERED_FILES = 4096

# Finding a file's secrets takes a pass over all of it, so they are kept for as long as its chunks are the same.
Redactions = dict[tuple[object, ...], Redaction]


class Passages(Inventory):
    def __init__(self, db: Database, scope: Scope, guard: Guard, redactions: Redactions) -> None:
        super().__init__(db)
        self._guard = guard
        self._redactions = redactions
        self._files_in_scope = None if scope == Scope() else json.dumps(self._file_ids(scope))

    def fetch(self, ids: Iterable[int]) -> dict[int, Passage]:
        return self._passages(f"chunks.id {IN_LIST}", json.dumps(list(ids)))

    def passages_of(self, path: str) -> list[Passage]:
        """A whole document, in order. Empty if it is unknown or outside the scope."""
        in_scope, parameters = self._in_scope("chunks.{}")
        of_file = f"chunks.file_id = (SELECT id FROM files WHERE path = ?) AND {in_scope}"
        return list(self._passages(of_file, os.fsencode(path), *parameters).values())

    def is_redacted(self, path: str) -> bool:
        """Whether `redact` alters anything that was read from this file."""
        found = self._db.execute("SELECT id FROM files WHERE path = ?", (os.fsencode(path),)).fetchone()
        return self._guard.redacts and found is not None and self._redaction(*found).hides_anything

    def withheld_columns(self, table_id: int) -> frozenset[int]:
        """The columns in which `redact` hides any cell. SQL over `records` must leave them alone."""
        if not self._guard.redacts:
            return frozenset()
        (file_id,) = self._db.execute("SELECT file_id FROM tables WHERE id = ?", (table_id,)).fetchone()
        hidden = self._redaction(file_id).hidden_cells
        rows = self._db.execute(
            """SELECT chunks.id FROM chunks JOIN records ON records.id = record_id
               WHERE file_id = ? AND table_id = ?""",
            (file_id, table_id),
        )
        return frozenset(column for (id_,) in rows for column in hidden.get(id_, ()))

    def _passages(self, condition: str, *parameters: object) -> dict[int, Passage]:
        passages = {}
        for file_id, chunks in self._redacted(condition, *parameters).items():
            (file,) = self._files("id = ?", file_id)
            stale = file.is_stale()
            for id_, chunk in chunks.items():
                passages[id_] = Passage(
                    id_,
                    file.path,
                    chunk,
                    stale,
                    date=chunk.date or file.dated,
                    dated_by_author=bool(chunk.date or file.date),
                )
        return passages

    def _redacted(self, condition: str, *parameters: object) -> dict[int, dict[int, Chunk]]:
        files = self._as_stored(condition, *parameters)
        if self._guard.redacts:
            for file_id, chunks in files.items():
                redaction = self._redaction(file_id)
                files[file_id] = {id_: redaction.apply(id_, chunk) for id_, chunk in chunks.items()}
        return files

    def _as_stored(self, condition: str, *parameters: object) -> dict[int, dict[int, Chunk]]:
        """The chunks that meet `condition`, by their file's id and then their own."""
        files: dict[int, dict[int, Chunk]] = {}
        for row in self._db.execute(
            f"SELECT chunks.file_id, chunks.id, {CHUNK_COLUMNS} FROM {CHUNKS} WHERE {condition} ORDER BY chunks.id",
            parameters,
        ):
            files.setdefault(row[0], {})[row[1]] = chunk_from_row(row[2:])
        return files

    def _redaction(self, file_id: int) -> Redaction:
        # An index never reuses a chunk's id, and the rest tells apart another index put in its place.
        version = self._db.execute(
            """SELECT (SELECT min(id) FROM chunks WHERE file_id = files.id), path, digest, extractor, chunked_for
               FROM files WHERE id = ?""",
            (file_id,),
        ).fetchone()
        redaction = self._redactions.get(version)
        if redaction is None:
            if len(self._redactions) >= _MAX_REMEMBERED_FILES:
                self._redactions.clear()
            chunks = self._as_stored("chunks.file_id = ?", file_id).get(file_id, {})
            redaction = self._redactions[version] = Redaction(self._guard, chunks)
        return redaction

    def _in_scope(self, template: str) -> tuple[str, tuple[str, ...]]:
        """An SQL condition that holds within the scope, and its parameters."""
        if self._files_in_scope is None:
            return "1", ()
        return template.format(f"file_id {IN_LIST}"), (self._files_in_scope,)

    def _file_ids(self, scope: Scope) -> list[int]:
        matches = scope.matcher([root.path for root in self.roots()])
        return [
            id_ for id_, path in self._db.execute("SELECT id, path FROM files") if matches(os.fsdecode(path))
        ]
