"""Reads the documents of a published index: within the scope, and redacted."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ragctl.contract.passages import Chunk, Passage
from ragctl.contract.results import FileStatus, IndexStatus
from ragctl.contract.tables import StoredRows
from ragctl.store.flat_chunks import unflattened
from ragctl.store.interface import ListedFile
from ragctl.store.postgres.connection import Connection
from ragctl.store.postgres.schema import SCHEMA_NAME, chunk_columns, typing_columns
from ragctl.store.postgres.state import State
from ragctl.store.records import EmbedderRecord
from ragctl.store.redactions import Redactions, without_hidden_cells
from ragctl.store.tables import MOST_BESIDE, stored_rows
from ragctl.text.redaction import Redaction

SHOWN = "document NOT IN (SELECT id FROM ragctl.documents WHERE hidden)"
# The first three parameters of a query that has it are a `Selection`.
# The bound on the year adds nothing, but an index can serve it.
SELECTED = f"""{SHOWN} AND ($1::bigint[] IS NULL OR document = ANY($1))
    AND ($2 = '' OR dated >= left($2, 4) AND dated || '~' >= $2) AND ($3 = '~' OR dated <= $3)"""

# Tables of one file with the same named columns are one table: the pages of a PDF, or a sheet a month.
_IN_THE_TABLE = """ragctl.chunks AS own JOIN ragctl.chunks AS row USING (document, columns)
    WHERE own.id = $1 AND (row.table_id = own.table_id OR btrim(columns, '[]",') != '')"""


class Selection(NamedTuple):
    documents: list[int] | None  # None for all
    first_date: str
    last_date: str


class Altered(NamedTuple):
    """A chunk's text in context, where the reader's `redact` hides what the publisher's did not."""

    stored: str
    shown: str


class Documents:
    """It is `Remote`, which says what each method gives."""

    def __init__(self, db: Connection, state: State, selection: Selection, redactions: Redactions) -> None:
        self._db = db
        self._state = state
        self._selection = selection
        self._redactions = redactions
        self._chunk_columns = chunk_columns(state.status.format)
        self._copies: dict[int, dict[int, str]] = {}

    def embedder(self) -> EmbedderRecord | None:
        return self._state.embedder

    def status(self) -> IndexStatus:
        size = self._db.value(
            """SELECT sum(pg_total_relation_size(oid)) FROM pg_class
               WHERE relnamespace = $1::text::regnamespace AND relkind = 'r'""",
            SCHEMA_NAME,
        )
        return replace(self._state.status, bytes=int(size))

    def file_status(self, path: str) -> FileStatus:
        rows = self._db.rows(
            """SELECT indexed, reason, coalesce(size, 0), pending, indexed AND stale
               FROM ragctl.files LEFT JOIN ragctl.documents ON id = document WHERE path = $1""",
            os.fsencode(path),
        )
        unknown = (False, "it is not in the published index; give its path as `ragctl files` does")
        return FileStatus(path, *(rows[0] if rows else unknown))

    def listed_files(self) -> list[ListedFile]:
        rows = self._db.rows(
            f"""SELECT path, size, dated FROM ragctl.files JOIN (
                    SELECT document, count(*) AS size FROM ragctl.chunks WHERE {SELECTED} GROUP BY document
                ) AS selected USING (document)""",
            *self._selection,
        )
        return [ListedFile(os.fsdecode(path), size, dated[:10]) for path, size, dated in rows]

    def fetch(self, ids: Iterable[int]) -> dict[int, Passage]:
        """Their copies come in the same round trip."""
        of_copies = f"""FROM ragctl.files JOIN (
                SELECT id, document FROM ragctl.chunks
                WHERE input_hash = found.input_hash AND id != found.id AND {SELECTED}
            ) AS copy USING (document) ORDER BY id"""
        rows = self._db.rows(
            f"""SELECT id, document, path, stale, found.dated, dated_by_author,
                       ARRAY(SELECT id {of_copies}), ARRAY(SELECT path {of_copies}), {self._chunk_columns}
                FROM ragctl.chunks AS found JOIN ragctl.files USING (document) WHERE id = ANY($4) ORDER BY id""",
            *self._selection,
            list(ids),
        )
        passages = {}
        for id_, document, path, stale, dated, dated_by_author, copy_ids, copy_paths, *flat in rows:
            chunk = unflattened(flat)
            if self._redactions.guard.redacts:
                chunk = self._redaction(document).apply(id_, chunk)
            passages[id_] = Passage(
                id_,
                os.fsdecode(path),
                chunk,
                stale,
                date=dated,
                dated_by_author=dated_by_author or bool(chunk.date),
            )
            self._copies[id_] = dict(zip(copy_ids, map(os.fsdecode, copy_paths), strict=True))
        return passages

    def copies(self, passage: Passage) -> dict[int, str]:
        if passage.id not in self._copies:
            self.fetch([passage.id])
        return dict(self._copies.get(passage.id, {}))

    def passages_of(self, path: str) -> list[Passage]:
        of_file = "document = (SELECT document FROM ragctl.files WHERE path = $4)"
        return self._passages(
            f"SELECT id FROM ragctl.chunks WHERE {SELECTED} AND {of_file}", os.fsencode(path)
        )

    def table_size(self, chunk_id: int) -> int:
        size: int = self._db.value(f"SELECT count(DISTINCT row.record_id) FROM {_IN_THE_TABLE}", chunk_id)
        return size

    def table(self, chunk_id: int) -> StoredRows:
        """In a mailbox they are of one date, since a reply quotes them again. A long row has several chunks."""
        found = self._db.rows(
            f"""SELECT DISTINCT ON (row.record_id) document, row.id, row.table_id, row.first_row,
                       {typing_columns(self._state.status.format, "row.")}, row.cells FROM {_IN_THE_TABLE}
                AND row.date IS NOT DISTINCT FROM own.date ORDER BY row.record_id, row.id""",
            chunk_id,
        )
        rows = stored_rows([(*row[1:4], row[5] or "", *row[6:]) for row in map(tuple, found)])
        if found and self._redactions.guard.redacts:
            return without_hidden_cells(rows, self._redaction(found[0]["document"]))
        return rows

    def first_rows(self, prefix: str) -> list[Passage]:
        return self._passages(
            f"""SELECT min(id) FROM ragctl.files
                JOIN (SELECT id, document, columns FROM ragctl.chunks WHERE position = 1 AND {SELECTED}) AS firsts
                USING (document) WHERE path >= $4 AND path < $4 || '\\xff'::bytea
                GROUP BY path, columns ORDER BY length(path) LIMIT {MOST_BESIDE}""",
            os.fsencode(prefix),
        )

    def _ids(self, query: str, *parameters: object) -> list[int]:
        return [id_ for (id_,) in self._db.rows(query, *self._selection, *parameters)]

    def _passages(self, query: str, *parameters: object) -> list[Passage]:
        return list(self.fetch(self._ids(query, *parameters)).values())

    def _altered(self, ids: Iterable[int]) -> dict[int, Altered]:
        if not self._redactions.guard.redacts:
            return {}
        rows = self._db.rows(
            f"SELECT id, document, {self._chunk_columns} FROM ragctl.chunks WHERE id = ANY($1)", list(ids)
        )
        altered = {}
        for id_, document, *flat in rows:
            stored = unflattened(flat)
            shown = self._redaction(document).apply(id_, stored)
            if shown.in_context != stored.in_context:
                altered[id_] = Altered(stored.in_context, shown.in_context)
        return altered

    def _redaction(self, document: int) -> Redaction:
        return self._redactions.of((self._state.id, document), partial(self._as_stored, document))

    def _as_stored(self, document: int) -> dict[int, Chunk]:
        rows = self._db.rows(
            f"SELECT id, {self._chunk_columns} FROM ragctl.chunks WHERE document = $1 ORDER BY id", document
        )
        return {row[0]: unflattened(row[1:]) for row in rows}
