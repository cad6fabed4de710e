"""Writes the chunks of hidden documents. Any number of processes may, since no reader sees them yet."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import NamedTuple

from ragctl.contract.blocks import Record
from ragctl.contract.passages import Chunk
from ragctl.store.flat_chunks import flattened, starts_a_table
from ragctl.store.postgres import halfvec
from ragctl.store.postgres.connection import Connection, Server
from ragctl.store.postgres.documents import SHOWN
from ragctl.store.postgres.schema import ENTER, FIND_PGVECTOR, storable
from ragctl.store.postgres.terms import tsvector
from ragctl.store.records import input_hash
from ragctl.store.sqlite.export import ExportedChunk
from ragctl.store.sqlite.stemming import terms_of
from ragctl.text.words import index_terms

_CHUNKS_A_COPY = 500
_BEGIN = f"BEGIN ISOLATION LEVEL READ COMMITTED; {ENTER}; {FIND_PGVECTOR}"


class Piece(NamedTuple):
    """A chunk on its way."""

    id: int
    document: int
    dated: str
    content: ExportedChunk


class WholeDocument(NamedTuple):
    version: bytes
    dated: str
    name_terms: str
    chunks: Sequence[Chunk]


def prepare(db: Connection) -> None:
    schema = db.value(
        "SELECT nspname FROM pg_extension JOIN pg_namespace n ON n.oid = extnamespace WHERE extname = 'vector'"
    )
    db.send_as_bytes(schema, "halfvec")
    db.send_as_bytes("pg_catalog", "tsvector")


def copy(db: Connection, pieces: Sequence[Piece]) -> None:
    # Terms and hashes are made afresh, so that nothing of what `redact` hid is among them.
    terms = terms_of([_searched_text(piece.content) for piece in pieces])
    db.copy("chunks", [(*piece[:3], *_chunk_row(piece.content)) for piece in pieces])
    db.copy("keywords", [(*p[:3], len(own), tsvector(own)) for p, own in zip(pieces, terms, strict=True)])
    db.copy("vectors", [(*p[:3], halfvec.encode(p.content.vector)) for p in pieces if p.content.vector])


class Loader:
    """A worker's side of the database. It connects only while it writes, so that workers may outnumber connections."""

    def __init__(self, url: str) -> None:
        self._url = url

    def check(self) -> None:
        with self._transaction() as db:
            db.execute("INSERT INTO ragctl.documents SELECT * FROM ragctl.documents WHERE false")

    def vectors(self, input_hashes: Sequence[bytes]) -> dict[bytes, bytes]:
        """Those that the index has already."""
        with self._transaction() as db:
            rows = db.rows(
                f"""SELECT wanted, halfvec_send(vector) FROM unnest($1::bytea[]) AS wanted, LATERAL (
                        SELECT vector FROM ragctl.chunks JOIN ragctl.vectors USING (id, document)
                        WHERE input_hash = wanted AND {SHOWN} LIMIT 1
                    ) AS found""",
                input_hashes,
            )
        return {key: halfvec.decode([sent]).tobytes() for key, sent in rows}

    def load(self, documents: Sequence[WholeDocument], vectors: dict[bytes, bytes]) -> None:
        """All or none. A version that is there already is passed over, so a task may be run twice."""
        documents = sorted(documents, key=lambda document: document.version)  # two such runs cannot deadlock
        sizes = [len(document.chunks) for document in documents]
        with self._transaction() as db:
            first = db.value(
                "UPDATE ragctl.meta SET next_chunk = next_chunk + $1 RETURNING next_chunk - $1", sum(sizes)
            )
            db.execute(f"COMMIT AND CHAIN; {ENTER}; {FIND_PGVECTOR}")  # the other workers wait for that row
            prepare(db)
            ids = dict(
                db.rows(
                    """INSERT INTO ragctl.documents (id, version, size)
                       SELECT $1::bigint + sum(size) OVER (ORDER BY version) - size, version, size
                       FROM unnest($2::bytea[], $3::integer[]) AS new (version, size)
                       ON CONFLICT (version) DO NOTHING RETURNING version, id""",
                    first,
                    [document.version for document in documents],
                    sizes,
                )
            )
            new = (document for document in documents if document.version in ids)
            pieces = (piece for each in new for piece in _pieces(ids[each.version], each, vectors))
            while batch := list(islice(pieces, _CHUNKS_A_COPY)):
                copy(db, batch)

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        server = Server(self._url, patience=None)
        try:
            with server.connection() as db:
                db.execute(_BEGIN)
                yield db
                db.execute("COMMIT")
        finally:
            server.close()


def _pieces(first_id: int, document: WholeDocument, vectors: dict[bytes, bytes]) -> Iterator[Piece]:
    """A table and a row each take the id of their first chunk."""
    previous: Record | None = None
    table_id = record_id = None
    for id_, chunk in enumerate(document.chunks, first_id):
        if (record := chunk.record) and record != previous:
            table_id = id_ if starts_a_table(record, previous) else table_id
            record_id, previous = id_, record
        row = (table_id, record_id) if record else (None, None)
        content = ExportedChunk(chunk, document.name_terms, *row, vectors.get(input_hash(chunk)))
        yield Piece(id_, first_id, chunk.date or document.dated, content)


def _searched_text(content: ExportedChunk) -> str:
    chunk = content.chunk
    return storable(f"{index_terms(chunk.context)} {index_terms(chunk.text)} {content.name_terms}")


def _chunk_row(content: ExportedChunk) -> tuple[object, ...]:
    values = (storable(value) if isinstance(value, str) else value for value in flattened(content.chunk))
    return input_hash(content.chunk), content.table_id, content.record_id, *values
