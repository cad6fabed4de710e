"""The one way by which a document's text leaves an index: within the scope, and redacted.

That is before any model reads it, since a generator could reword a secret until no pattern knew it.
"""

import json
import os
from collections.abc import Iterable

from sqlite_utils import Database

from ragctl.contract.passages import Chunk, Passage
from ragctl.contract.tables import StoredRows
from ragctl.store.flat_chunks import unflattened
from ragctl.store.interface import ListedFile
from ragctl.store.records import FileRecord, owner
from ragctl.store.redactions import Redactions, without_hidden_cells
from ragctl.store.scope import Scope
from ragctl.store.sqlite.chunk_rows import CHUNK_COLUMNS, CHUNKS
from ragctl.store.sqlite.inventory import HAS_MARK, Inventory
from ragctl.store.sqlite.listing import listed_files
from ragctl.store.sqlite.selection import Selection
from ragctl.store.sqlite.table_rows import first_rows, table_rows, table_size
from ragctl.text.redaction import Redaction

IN_LIST = "IN (SELECT value FROM json_each(?))"


class Passages(Inventory):
    def __init__(self, db: Database, scope: Scope, redactions: Redactions, collection: str | None) -> None:
        super().__init__(db)
        self.db = db  # for the queries of this package's other modules, which select no text
        self._roots = self.roots()
        self.selection = Selection(db, scope, [root.path for root in self._roots])
        self._collection = collection
        self._guard = redactions.guard
        self._redactions = redactions
        # Once a run has stored the text redacted, there is nothing left to hide.
        self.awaits_redaction = self._guard.redacts and self._guard.fingerprint != self.redacted_for()

    def fetch(self, ids: Iterable[int]) -> dict[int, Passage]:
        return self._passages(f"chunks.id {IN_LIST}", json.dumps(list(ids)))

    def passages_of(self, path: str) -> list[Passage]:
        in_scope, parameters = self.selection.of_chunks()
        of_file = f"""chunks.id IN (SELECT id FROM chunks
                      WHERE file_id = (SELECT id FROM files WHERE path = ?) AND {in_scope})"""
        return list(self._passages(of_file, os.fsencode(path), *parameters).values())

    def chunks_between(self, start: int, stop: int) -> dict[int, Chunk]:
        files = self._redacted("chunks.id >= ? AND chunks.id < ?", start, stop)
        return {id_: chunk for chunks in files.values() for id_, chunk in chunks.items()}

    def altered(self, ids: Iterable[int]) -> dict[int, Chunk]:
        """Those that are searched by other text than they show, as they are shown."""
        if not self.awaits_redaction:
            return {}
        return {
            id_: shown
            for file_id, chunks in self._as_stored(f"chunks.id {IN_LIST}", json.dumps(list(ids))).items()
            if (redaction := self._redaction(file_id)).hides_anything
            for id_, chunk in chunks.items()
            if (shown := redaction.apply(id_, chunk)).in_context != chunk.in_context
        }

    def listed_files(self) -> list[ListedFile]:
        return listed_files(self._db, self.selection)

    def is_stale(self, file: FileRecord) -> bool:
        root = owner(file.path, self._roots)
        return file.is_stale() or (root is not None and root.is_superseded())

    def is_redacted(self, path: str) -> bool:
        """Whether `redact` alters anything that was read from this file."""
        found = self._db.execute("SELECT id FROM files WHERE path = ?", (os.fsencode(path),)).fetchone()
        if not (self._guard.redacts and found):
            return False
        is_stored_so = bool(self.redacted_for() and self._count(f"files WHERE id = ? AND {HAS_MARK}", *found))
        return is_stored_so or (self.awaits_redaction and self._redaction(*found).hides_anything)

    def table_size(self, chunk_id: int) -> int:
        return table_size(self._db, chunk_id)

    def first_rows(self, prefix: str) -> list[Passage]:
        return list(self.fetch(first_rows(self._db, self.selection, prefix)).values())

    def table(self, chunk_id: int) -> StoredRows:
        rows = table_rows(self._db, chunk_id)
        of_file = self._db.execute("SELECT file_id FROM chunks WHERE id = ?", (chunk_id,)).fetchone()
        return (
            without_hidden_cells(rows, self._redaction(*of_file))
            if self.awaits_redaction and of_file
            else rows
        )

    def _passages(self, condition: str, *parameters: object) -> dict[int, Passage]:
        passages = {}
        for file_id, chunks in self._redacted(condition, *parameters).items():
            (file,) = self._files("id = ?", file_id)
            stale = self.is_stale(file)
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
        if self.awaits_redaction:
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
            files.setdefault(row[0], {})[row[1]] = unflattened(row[2:])
        return files

    def _redaction(self, file_id: int) -> Redaction:
        # An index never reuses a chunk's id, and the rest tells apart another index put in its place.
        version = self._db.execute(
            """SELECT (SELECT min(id) FROM chunks WHERE file_id = files.id), path, digest, extractor, chunked_for
               FROM files WHERE id = ?""",
            (file_id,),
        ).fetchone()
        return self._redactions.of(
            version, lambda: self._as_stored("chunks.file_id = ?", file_id).get(file_id, {})
        )
