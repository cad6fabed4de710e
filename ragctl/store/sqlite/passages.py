"""The one way by which a document's text leaves an index: within the scope, and redacted.

That is before any model reads it, since a generator could reword a secret until no pattern knew it.
"""

import json
import os
from collections.abc import Iterable, Iterator

from sqlite_utils import Database

from ragctl.contract.passages import Chunk, Passage
from ragctl.contract.tables import StoredRow
from ragctl.store.records import owner
from ragctl.store.scope import Scope
from ragctl.store.sqlite.chunk_rows import CHUNK_COLUMNS, CHUNKS, chunk_from_row
from ragctl.store.sqlite.inventory import Inventory
from ragctl.store.sqlite.selection import Selection
from ragctl.store.sqlite.table_rows import table_rows, table_size
from ragctl.text.guard import MARK, Guard
from ragctl.text.redaction import Redaction

IN_LIST = "IN (SELECT value FROM json_each(?))"
_MAX_REMEMBERED_FILES = 4096

# Finding a file's secrets takes a pass over all of it, so they are kept for as long as its chunks are the same.
Redactions = dict[tuple[object, ...], Redaction]


class Passages(Inventory):
    def __init__(
        self, db: Database, scope: Scope, guard: Guard, redactions: Redactions, collection: str | None
    ) -> None:
        super().__init__(db)
        self.db = db  # for the queries of this package's other modules, which select no text
        self._roots = self.roots()
        self.selection = Selection(db, scope, [root.path for root in self._roots])
        self._collection = collection
        self._guard = guard
        self._redactions = redactions

    def fetch(self, ids: Iterable[int]) -> dict[int, Passage]:
        return self._passages(f"chunks.id {IN_LIST}", json.dumps(list(ids)))

    def passages_of(self, path: str) -> list[Passage]:
        """A whole document, in order. Empty if it is unknown or outside the scope."""
        in_scope, parameters = self.selection.of_chunks()
        of_file = f"""chunks.id IN (SELECT id FROM chunks
                      WHERE file_id = (SELECT id FROM files WHERE path = ?) AND {in_scope})"""
        return list(self._passages(of_file, os.fsencode(path), *parameters).values())

    def is_redacted(self, path: str) -> bool:
        """Whether `redact` alters anything that was read from this file."""
        found = self._db.execute("SELECT id FROM files WHERE path = ?", (os.fsencode(path),)).fetchone()
        return self._guard.redacts and found is not None and self._redaction(*found).hides_anything

    def table_size(self, chunk_id: int) -> int:
        return table_size(self._db, chunk_id)

    def table_rows(self, chunk_id: int) -> Iterator[StoredRow]:
        """The rows of the table that this chunk is a row of. A cell that `redact` touches is only the mark."""
        hidden: dict[int, frozenset[int]] = {}
        if self._guard.redacts:
            for (file_id,) in self._db.execute(
                "SELECT file_id FROM chunks WHERE id = ?", (chunk_id,)
            ).fetchall():
                hidden = self._redaction(file_id).hidden_cells
        for row in table_rows(self._db, chunk_id):
            for column in hidden.get(row.chunk_id, ()):
                row.cells[column] = [MARK, None]
            yield row

    def _passages(self, condition: str, *parameters: object) -> dict[int, Passage]:
        passages = {}
        for file_id, chunks in self._redacted(condition, *parameters).items():
            (file,) = self._files("id = ?", file_id)
            root = owner(file.path, self._roots)
            stale = file.is_stale() or (root is not None and root.is_superseded())
            for id_, chunk in chunks.items():
                passages[id_] = Passage(
                    id_,
                    file.path,
                    chunk,
                    stale,
                    date=chunk.date or file.dated,
                    dated_by_author=bool(chunk.date or file.date),
                    collection=self._collection,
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
