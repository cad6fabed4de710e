"""The one writer of what readers see: it is offered files, shows them at once, and removes the old.

It is never outside a transaction, since each commit begins the next. So a pooler such as PgBouncer leaves it one
server process from start to end, and ends that process, and with it the lock, if the publisher dies.
"""

import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, NamedTuple

from ragctl.contract.errors import BusyError, RefusedError
from ragctl.contract.results import IndexStatus, PublishResult
from ragctl.store.postgres import loading, offers
from ragctl.store.postgres.connection import Connection, Server
from ragctl.store.postgres.offers import Offer
from ragctl.store.postgres.schema import (
    CHUNK_TABLES,
    FIND_PGVECTOR,
    FORMAT,
    KEYWORD_INDEX,
    MIGRATIONS,
    SCHEMA,
    SHUT_OTHERS_OUT,
    graph_index,
    require_format,
)
from ragctl.store.postgres.state import Origin, State
from ragctl.store.records import EmbedderRecord

_ROWS_AT_ONCE = 1000
_GRAPH_BYTES = 1000  # for a vector, beside its own two a dimension
_LOCK = int.from_bytes(b"ragctl")
# A small sample, so that its cost does not grow with the index.
_ANALYZE = f"""SET LOCAL default_statistics_target = 10;
    ANALYZE {", ".join(f"ragctl.{table}" for table in (*CHUNK_TABLES, "terms", "files"))}"""
_OLDEST_PGVECTOR = (0, 8)  # for iterative scans
_BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED; SET idle_in_transaction_session_timeout = 0; SET jit = off"
# A pooler hands the process to its next client.
_END = "RESET ALL; DISCARD TEMP; SELECT pg_advisory_unlock_all(); COMMIT"
# A killed publisher's server process would otherwise finish building the graph, and hold the lock meanwhile.
_NOTICE_A_DEAD_CLIENT = """DO $$ BEGIN SET client_connection_check_interval = '1s';
    EXCEPTION WHEN undefined_object OR invalid_parameter_value THEN NULL; END $$"""
_TAKE_THE_LOCK = f"""DO $$ BEGIN SET LOCAL lock_timeout = '2s'; PERFORM pg_advisory_lock({_LOCK});
    SET LOCAL lock_timeout TO DEFAULT;
    EXCEPTION WHEN lock_not_available THEN NULL; END $$"""


# A graph that outgrows its memory is built many times more slowly. It may have half of what the server says it has.
_MEMORY_FOR_THE_GRAPH = """SELECT set_config('maintenance_work_mem', greatest(
        pg_size_bytes(current_setting('maintenance_work_mem')),
        least($1, pg_size_bytes(current_setting('effective_cache_size')) / 2)
    ) / 1024 || 'kB', true)"""
# Several processes share that memory, and a container often allows them little.
_WITH_OR_WITHOUT_HELPERS = """DO $$ BEGIN {0}; EXCEPTION WHEN insufficient_resources THEN
    SET LOCAL max_parallel_maintenance_workers = 0; {0}; END $$"""
# One statement, so that a document which a late worker commits meanwhile cannot lose its row and keep its chunks.
_REMOVE_HIDDEN = f"""WITH gone AS (DELETE FROM ragctl.documents WHERE hidden RETURNING id),
    {", ".join(f"{t} AS (DELETE FROM ragctl.{t} WHERE document = ANY(ARRAY(TABLE gone)))" for t in CHUNK_TABLES)}
    SELECT FROM gone"""


class Unfinished(NamedTuple):
    """The document of an offer, and how many of its chunks are there."""

    id: int
    loaded: int
    size: int
    source: int
    dated: str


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
        self._require_pgvector()
        loading.prepare(db)
        with self._transaction():
            if db.value("SELECT to_regclass('ragctl.meta') IS NULL"):
                db.execute(f"{SCHEMA}; INSERT INTO ragctl.meta VALUES ({FORMAT}, 1, NULL)")
            require_format(format_ := db.value("SELECT format FROM ragctl.meta"), self.name)
            for older in range(format_, FORMAT):
                db.execute(
                    f"{SHUT_OTHERS_OUT}; {MIGRATIONS[older]}; UPDATE ragctl.meta SET format = {older + 1}"
                )
            db.execute(offers.CREATE)

    def state(self) -> State | None:
        text = self._db.value("SELECT state FROM ragctl.meta")
        return State.from_json(text) if text else None

    def shown(self) -> Iterator[Offer]:
        """Every file, as it was last offered."""
        return (offers.from_row(row) for row in self._paged(offers.SHOWN, b""))

    def offer(self, files: Iterable[Offer]) -> None:
        """Nothing changes for readers until `show`."""
        rows = map(offers.to_row, files)
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            self._db.copy("offered", batch, schema="pg_temp")

    def withdraw(self, paths: Sequence[str]) -> None:
        self._db.execute(
            "INSERT INTO offered (path) SELECT unnest($1::bytea[])", list(map(os.fsencode, paths))
        )

    def take_offers_for_the_whole(self) -> PublishResult:
        """Withdraws every file that was not offered, and counts what will change among those with text."""
        self._db.execute("ANALYZE offered")
        (counts,) = self._db.rows(offers.COMPARE)
        self._db.execute(offers.KEEP_THE_DIFFERENCE)
        return PublishResult(self.name, *counts)

    def reserve(self) -> int:
        """A document for each offer, but for what an earlier run began. Gives the chunks that they lack."""
        with self._transaction():
            self._db.execute(offers.RESERVE)
        return sum(document.size - document.loaded for document in self.unfinished())

    def unfinished(self) -> Iterator[Unfinished]:
        return (Unfinished(*row) for row in self._paged(offers.UNFINISHED, 0))

    def load(self, pieces: Sequence[loading.Piece]) -> None:
        """In one commit. A document's chunks come in order."""
        with self._transaction():
            loading.copy(self._db, pieces)

    def build_indexes(self, embedder: EmbedderRecord | None, vectors: int) -> None:
        """Those that are missing. Later loads add to them as they go.

        Each locks its table against writers. Holding two such locks would deadlock with a worker that is late.
        """
        if embedder:
            with self._transaction():
                self._db.execute(_MEMORY_FOR_THE_GRAPH, vectors * (_GRAPH_BYTES + 2 * embedder.dimensions))
                self._db.execute(_WITH_OR_WITHOUT_HELPERS.format(graph_index(embedder.dimensions)))
        with self._transaction():
            self._db.execute(KEYWORD_INDEX)

    def show(
        self, status: IndexStatus, embedder: EmbedderRecord | None, origin: Origin | None = None
    ) -> None:
        """The one transaction in which what readers see changes."""
        db, before = self._db, self.state()
        with self._transaction():
            db.execute(f"ANALYZE offered; {offers.REDATE}")
            ((tokens, unused),) = db.rows(offers.TURN_DOCUMENTS)
            db.execute("DELETE FROM ragctl.terms WHERE lexeme = ANY($1)", unused)
            is_same = not db.value("SELECT EXISTS (TABLE offered)")
            db.execute(offers.REPLACE_FILES)
            id_ = before.id if before and is_same else secrets.token_hex(8)
            state = State(id_, status, embedder, tokens + (before.tokens if before else 0), origin)
            db.execute("UPDATE ragctl.meta SET state = $1", state.to_json())

    def remove_hidden(self) -> None:
        """A reader that began earlier still sees them, as its transaction's snapshot."""
        with self._transaction():
            self._db.execute(_REMOVE_HIDDEN)
            self._db.execute(_ANALYZE)  # the statistics quote the text, and any reader may see them

    def drop(self) -> None:
        with self._transaction():
            self._db.execute(f"{SHUT_OTHERS_OUT}; DROP SCHEMA ragctl CASCADE")

    def _paged(self, query: str, after: object) -> Iterator[Any]:
        """`query` gives the rows whose first column is past $1."""
        while rows := self._db.rows(f"{query} ORDER BY 1 LIMIT {_ROWS_AT_ONCE}", after):
            yield from rows
            after = rows[-1][0]

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        """A failure ends the connection, and so the transaction."""
        self._db.execute(FIND_PGVECTOR)
        yield
        self._db.execute("COMMIT AND CHAIN")

    def _require_pgvector(self) -> None:
        self._db.execute(
            """DO $$ BEGIN CREATE EXTENSION IF NOT EXISTS vector;
               EXCEPTION WHEN insufficient_privilege OR feature_not_supported OR undefined_file OR invalid_schema_name
               THEN NULL; END $$"""
        )
        version = self._db.value("SELECT extversion FROM pg_extension WHERE extname = 'vector'")
        if not version or tuple(map(int, version.split(".")[:2])) < _OLDEST_PGVECTOR:
            raise RefusedError(
                "no_pgvector",
                f"{self.name} lacks pgvector 0.8 or later.",
                "Install it on the server, and as a superuser run in that database: CREATE EXTENSION vector",
            )
