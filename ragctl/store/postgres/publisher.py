"""The one writer of a published index: it loads documents unseen, shows them at once, and removes the old.

It is never outside a transaction, since each commit begins the next. So a pooler such as PgBouncer leaves it one
server process from start to end, and ends that process, and with it the lock, if the publisher dies.
"""

import os
import secrets
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from ragctl.contract.errors import BusyError, RefusedError
from ragctl.contract.results import IndexStatus
from ragctl.store.flat_chunks import flattened
from ragctl.store.postgres.connection import Connection, Server
from ragctl.store.postgres.schema import (
    CHUNK_TABLES,
    FIND_PGVECTOR,
    FORMAT,
    FROM_FORMAT_1,
    SCHEMA,
    graph_index,
    require_format,
    storable,
)
from ragctl.store.postgres.state import State
from ragctl.store.postgres.terms import tsvector
from ragctl.store.records import EmbedderRecord, input_hash
from ragctl.store.records import State as FileState
from ragctl.store.sqlite.export import ExportedChunk, ExportedFile
from ragctl.store.sqlite.stemming import terms_of
from ragctl.text.words import index_terms

_LOCK = int.from_bytes(b"ragctl")
_ANALYZE = f"ANALYZE {', '.join(f'ragctl.{table}' for table in CHUNK_TABLES)}"
_OLDEST_PGVECTOR = (0, 8)  # for iterative scans
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED; SET idle_in_transaction_session_timeout = 0"
_END = "RESET ALL; SELECT pg_advisory_unlock_all(); COMMIT"  # a pooler hands the process to its next client
# A killed publisher's server process would otherwise finish building the graph, and hold the lock meanwhile.
_NOTICE_A_DEAD_CLIENT = """DO $$ BEGIN SET client_connection_check_interval = '1s';
    EXCEPTION WHEN undefined_object OR invalid_parameter_value THEN NULL; END $$"""
_TAKE_THE_LOCK = f"""DO $$ BEGIN SET LOCAL lock_timeout = '2s'; PERFORM pg_advisory_lock({_LOCK});
    SET LOCAL lock_timeout TO DEFAULT;
    EXCEPTION WHEN lock_not_available THEN NULL; END $$"""


class Document(NamedTuple):
    id: int
    loaded: int  # how many of its chunks are there


class Piece(NamedTuple):
    """A chunk on its way."""

    id: int
    document: int
    dated: str
    content: ExportedChunk


@contextmanager
def publishing(url: str, *, wait: bool) -> Iterator["Publisher"]:
    """The server holds the lock for the connection, so it never goes stale."""
    server = Server(url, patience=None)
    try:
        with server.connection() as db:
            db.execute(f"{_BEGIN}; {_NOTICE_A_DEAD_CLIENT}")
            db.execute(f"SELECT pg_advisory_lock({_LOCK})" if wait else _TAKE_THE_LOCK)
            if not db.value(f"SELECT pg_try_advisory_lock({_LOCK})"):
                raise BusyError(
                    "busy", f"Another run is publishing to {server.name}.", "Try again later, or add --wait."
                )
            yield Publisher(db, server.name)
            db.execute(_END)
    finally:
        server.close()


class Publisher:
    def __init__(self, db: Connection, name: str) -> None:
        self.name = name
        self._db = db

    def is_private_link(self) -> bool:
        return self._db.is_private

    def prepare(self) -> None:
        db = self._db
        if (encoding := db.value("SHOW server_encoding")) not in ("UTF8", "SQL_ASCII"):
            hint = "Create a database with ENCODING 'UTF8'."
            raise RefusedError(
                "database_error", f"{self.name} is in {encoding}, which cannot hold every text.", hint
            )
        db.send_as_bytes(self._require_pgvector(), "halfvec")
        db.send_as_bytes("pg_catalog", "tsvector")
        if db.value("SELECT to_regclass('ragctl.meta') IS NULL"):
            with self._transaction():
                db.execute(f"{SCHEMA}; INSERT INTO ragctl.meta VALUES ({FORMAT}, 1, NULL)")
        require_format(format_ := db.value("SELECT format FROM ragctl.meta"), self.name)
        if format_ == 1:
            with self._transaction():
                db.execute(FROM_FORMAT_1)

    def shown(self) -> dict[str, bytes]:
        """The files that readers can search now, each with its version."""
        rows = self._db.rows("SELECT path, version FROM ragctl.files JOIN ragctl.documents ON id = document")
        return {os.fsdecode(path): version for path, version in rows}

    def reserve(self, files: Sequence[ExportedFile]) -> dict[bytes, Document]:
        """A document for each of `files`, by version. What an earlier run loaded is kept."""
        db = self._db
        loaded = "SELECT count(*) FROM ragctl.chunks WHERE document = documents.id"
        rows = db.rows(
            f"SELECT version, id, CASE WHEN hidden THEN ({loaded}) ELSE size END FROM ragctl.documents"
        )
        documents = {version: Document(id_, count) for version, id_, count in rows}
        next_id, new = db.value("SELECT next_chunk FROM ragctl.meta"), []
        for file in files:
            if file.version not in documents:
                documents[file.version] = Document(next_id, 0)
                new.append((next_id, file.version, file.size, 0, True))
                next_id += file.size
        if new:
            with self._transaction():
                db.copy("documents", new)
                db.execute("UPDATE ragctl.meta SET next_chunk = $1", next_id)
        return documents

    def load(self, pieces: Sequence[Piece]) -> None:
        """In one commit. A document's chunks come in order."""
        # Terms and hashes are made afresh, so that nothing of what `redact` hid is among them.
        terms = terms_of([_searched_text(piece.content) for piece in pieces])
        with self._transaction():
            self._db.copy("chunks", [(*piece[:3], *_chunk_row(piece.content)) for piece in pieces])
            self._db.copy(
                "keywords",
                [(*piece[:3], len(own), tsvector(own)) for piece, own in zip(pieces, terms, strict=True)],
            )
            self._db.copy(
                "vectors", [(*p[:3], _halfvec(p.content.vector)) for p in pieces if p.content.vector]
            )

    def build_graph(self, dimensions: int) -> None:
        """After the first load, which is much quicker without it. Later loads add to it as they go."""
        with self._transaction():
            self._db.execute(f"{graph_index(dimensions)}; {_ANALYZE}")

    def show(
        self,
        files: Sequence[ExportedFile],
        documents: dict[bytes, Document],
        status: IndexStatus,
        embedder: EmbedderRecord | None,
    ) -> None:
        """The one transaction in which what readers see changes."""
        db = self._db
        wanted = {_file_row(file, documents) for file in files}
        present = set(map(tuple, db.rows("SELECT * FROM ragctl.files")))
        with self._transaction():
            db.execute("DELETE FROM ragctl.files WHERE path = ANY($1)", [row[0] for row in present - wanted])
            db.copy("files", wanted - present)
            has_file = "EXISTS (SELECT FROM ragctl.files WHERE document = documents.id)"
            db.execute(
                f"""UPDATE ragctl.documents SET hidden = NOT hidden, tokens = (
                        SELECT sum(tokens) FROM ragctl.keywords WHERE id >= documents.id AND id < documents.id + size
                    ) WHERE hidden = {has_file}"""
            )
            tokens = db.value(
                "SELECT coalesce(sum(tokens), 0)::bigint FROM ragctl.documents WHERE NOT hidden"
            )
            before = db.value("SELECT state FROM ragctl.meta")
            id_ = State.from_json(before).id if before and wanted == present else secrets.token_hex(8)
            db.execute("UPDATE ragctl.meta SET state = $1", State(id_, status, embedder, tokens).to_json())

    def remove_hidden(self) -> None:
        """A reader that began earlier still sees them, as its transaction's snapshot."""
        with self._transaction():
            for table in CHUNK_TABLES:
                self._db.execute(
                    f"""DELETE FROM ragctl.{table} AS old USING ragctl.documents
                        WHERE hidden AND old.id >= documents.id AND old.id < documents.id + size"""
                )
            if self._db.rows("DELETE FROM ragctl.documents WHERE hidden RETURNING id"):
                self._db.execute(
                    _ANALYZE
                )  # the planner's statistics quote the text, and any reader may see them

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        """A failure ends the connection, and so the transaction."""
        self._db.execute(FIND_PGVECTOR)
        yield
        self._db.execute("COMMIT AND CHAIN")

    def _require_pgvector(self) -> str:
        """Gives the schema that it is installed in."""
        self._db.execute(
            """DO $$ BEGIN CREATE EXTENSION IF NOT EXISTS vector;
               EXCEPTION WHEN insufficient_privilege OR feature_not_supported OR undefined_file OR invalid_schema_name
               THEN NULL; END $$"""
        )
        found = self._db.rows(
            """SELECT extversion, nspname FROM pg_extension JOIN pg_namespace ON pg_namespace.oid = extnamespace
               WHERE extname = 'vector'"""
        )
        if not found or tuple(map(int, found[0][0].split(".")[:2])) < _OLDEST_PGVECTOR:
            raise RefusedError(
                "no_pgvector",
                f"{self.name} lacks pgvector 0.8 or later.",
                "Install it on the server, and as a superuser run in that database: CREATE EXTENSION vector",
            )
        return str(found[0][1])


def _searched_text(content: ExportedChunk) -> str:
    chunk = content.chunk
    return storable(f"{index_terms(chunk.context)} {index_terms(chunk.text)} {content.name_terms}")


def _chunk_row(content: ExportedChunk) -> tuple[object, ...]:
    values = (storable(value) if isinstance(value, str) else value for value in flattened(content.chunk))
    return input_hash(content.chunk), content.table_id, content.record_id, *values


def _halfvec(stored: bytes) -> bytes:
    """Half precision holds every int8 exactly."""
    return struct.pack(">HH", len(stored), 0) + np.frombuffer(stored, np.int8).astype(">f2").tobytes()


def _file_row(file: ExportedFile, documents: dict[bytes, Document]) -> tuple[object, ...]:
    record = file.record
    reason = record.read_error or record.reason
    return (
        os.fsencode(record.path),
        documents[file.version].id if file.size else None,
        record.dated,
        bool(record.date),
        file.stale,
        record.state is FileState.INDEXED or file.size > 0,
        reason and storable(reason),
        file.pending,
    )
