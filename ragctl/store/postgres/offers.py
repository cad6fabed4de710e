"""The files that a publisher is about to show, in a table of its own, so that the server does the comparing."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from ragctl.store.postgres.schema import CHUNK_TABLES, storable
from ragctl.store.records import FileRecord, State


class Offer(NamedTuple):
    path: str
    version: bytes | None  # of its document; None if it has no chunks
    size: int
    source: int  # in a copy, the id of its first chunk in the original
    dated: str
    dated_by_author: bool
    stale: bool
    indexed: bool
    reason: str | None
    pending: int
    record: str | None = None

    @classmethod
    def of(cls, file: FileRecord, version: bytes | None, size: int, pending: int, *, stale: bool) -> "Offer":
        is_indexed, reason = file.state is State.INDEXED or size > 0, file.read_error or file.reason
        about = file.dated, bool(file.date), stale, is_indexed, reason and storable(reason)
        return cls(file.path, version if size else None, size, 0, *about, pending)


def to_row(offer: Offer) -> tuple[object, ...]:
    return os.fsencode(offer.path), *offer[1:]


def from_row(row: Sequence[Any]) -> Offer:
    return Offer(os.fsdecode(row[0]), *row[1:])


_ABOUT = Offer._fields[Offer._fields.index("dated") :]
_COLUMNS = ", ".join(_ABOUT)
_PRESENT = "ragctl.files LEFT JOIN ragctl.documents ON id = document"

# A row that has only a path withdraws its file.
CREATE = """CREATE TEMPORARY TABLE offered (
    path bytea NOT NULL, version bytea, size integer, source bigint, dated text, dated_by_author boolean,
    stale boolean, indexed boolean, reason text, pending integer, record text
)"""

SHOWN = f"SELECT path, version, coalesce(size, 0), 0, {_COLUMNS} FROM {_PRESENT} WHERE path > $1"

# Added, updated, removed and unchanged.
COMPARE = f"""SELECT count(*) FILTER (WHERE old IS NULL AND new IS NOT NULL), count(*) FILTER (WHERE old != new),
        count(*) FILTER (WHERE old IS NOT NULL AND new IS NULL), count(*) FILTER (WHERE old = new)
    FROM (SELECT path, version AS old FROM {_PRESENT}) AS present
    FULL JOIN (SELECT path, version AS new FROM offered) AS wanted USING (path)"""

KEEP_THE_DIFFERENCE = f"""INSERT INTO offered (path)
        SELECT path FROM ragctl.files WHERE NOT EXISTS (SELECT FROM offered WHERE path = files.path);
    DELETE FROM offered USING {_PRESENT} WHERE offered.path = files.path
        AND (offered.version, {", ".join(f"offered.{name}" for name in _ABOUT)})
        IS NOT DISTINCT FROM (documents.version, {", ".join(f"files.{name}" for name in _ABOUT)})"""

RESERVE = """WITH reserved AS (
        INSERT INTO ragctl.documents (id, version, size)
        SELECT next_chunk + sum(size) OVER (ORDER BY source) - size, version, size FROM offered, ragctl.meta
        WHERE size > 0 AND NOT EXISTS (SELECT FROM ragctl.documents WHERE version = offered.version)
        RETURNING size
    ) UPDATE ragctl.meta SET next_chunk = next_chunk + (SELECT coalesce(sum(size), 0) FROM reserved)"""

# It asks the primary key, since the planner's statistics may be of a table that was empty.
UNFINISHED = """SELECT id, coalesce((
            SELECT max(id) + 1 - documents.id FROM ragctl.chunks
            WHERE id >= documents.id AND id < documents.id + documents.size
        ), 0), documents.size, source, dated
    FROM ragctl.documents JOIN offered USING (version) WHERE hidden AND id > $1"""

# A file that was only touched keeps its document, whose chunks are dated by the file unless they have a date.
REDATE = "; ".join(
    f"""UPDATE ragctl.{table} AS stale SET dated = offered.dated
        FROM offered JOIN ragctl.documents USING (version) JOIN ragctl.files USING (path)
        WHERE files.document = documents.id AND files.dated != offered.dated AND stale.document = documents.id
        AND (SELECT date IS NULL FROM ragctl.chunks WHERE id = stale.id)"""
    for table in CHUNK_TABLES
)

# Hides the old and shows the new. Gives the tokens gained, and the terms that no chunk has any more.
TURN_DOCUMENTS = """WITH wanted AS (SELECT id, hidden FROM ragctl.documents JOIN offered USING (version)),
    turned AS (
        UPDATE ragctl.documents SET hidden = NOT hidden WHERE id = ANY(ARRAY(
            SELECT document FROM ragctl.files JOIN offered USING (path) EXCEPT SELECT id FROM wanted
            UNION ALL SELECT id FROM wanted WHERE hidden
        )) RETURNING id, CASE WHEN hidden THEN -1 ELSE 1 END AS sign
    ), chunks AS NOT MATERIALIZED (
        SELECT sign, tokens, terms FROM turned,
        LATERAL (SELECT tokens, terms FROM ragctl.keywords WHERE document = turned.id OFFSET 0) AS own
    ), counted AS (
        INSERT INTO ragctl.terms AS known SELECT lexeme, sum(sign)
        FROM (SELECT sign, unnest(tsvector_to_array(terms)) AS lexeme FROM chunks) AS met
        GROUP BY lexeme HAVING sum(sign) != 0
        ON CONFLICT (lexeme) DO UPDATE SET chunks = known.chunks + excluded.chunks RETURNING lexeme, chunks
    )
    SELECT (SELECT coalesce(sum(sign * tokens), 0) FROM chunks), ARRAY(SELECT lexeme FROM counted WHERE chunks = 0)"""

REPLACE_FILES = f"""DELETE FROM ragctl.files USING offered WHERE offered.path = files.path;
    INSERT INTO ragctl.files (path, document, {_COLUMNS})
    SELECT path, id, {_COLUMNS} FROM offered LEFT JOIN ragctl.documents USING (version) WHERE dated IS NOT NULL;
    TRUNCATE offered"""
