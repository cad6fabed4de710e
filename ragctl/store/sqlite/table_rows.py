"""Reads a whole table out of an index, given one of its rows."""

import os
from itertools import groupby
from operator import itemgetter

from sqlite_utils import Database

from ragctl.contract.tables import StoredRows
from ragctl.store.sqlite.selection import Selection
from ragctl.store.tables import MOST_BESIDE, stored_rows

# Tables of one file with the same named columns are one table: the pages of a PDF, or a sheet a month.
_PARTS = """SELECT part.id, part.file_id FROM chunks
            JOIN records ON records.id = record_id JOIN tables AS own ON own.id = table_id
            JOIN tables AS part ON part.file_id = own.file_id AND part.columns = own.columns
            WHERE chunks.id = :chunk AND (part.id = own.id OR trim(own.columns, '[]",') != '')"""


def table_size(db: Database, chunk_id: int) -> int:
    """How many rows the table has that this chunk is a row of."""
    query = f"SELECT count(*) FROM records WHERE table_id IN (SELECT id FROM ({_PARTS}))"
    size: int = db.execute(query, {"chunk": chunk_id}).fetchone()[0]
    return size


def table_rows(db: Database, chunk_id: int) -> StoredRows:
    """Those rows, in the document's order. In a mailbox they are of one date, since a reply quotes them again."""
    rows = db.execute(
        f"""WITH parts AS ({_PARTS})
            SELECT chunks.id, table_id, first_row, role, inherited, cells, record_id
            FROM chunks CROSS JOIN records ON records.id = record_id
            WHERE file_id = (SELECT file_id FROM parts) AND table_id IN (SELECT id FROM parts)
            AND chunks.date IS (SELECT date FROM chunks WHERE id = :chunk)
            ORDER BY chunks.id""",
        {"chunk": chunk_id},
    )
    # A long row has several chunks.
    return stored_rows([next(chunks) for _, chunks in groupby(rows, itemgetter(-1))])


def first_rows(db: Database, selection: Selection, prefix: str) -> list[int]:
    in_scope, parameters = selection.of_chunks()
    start = os.fsencode(prefix)
    found = db.execute(
        f"""SELECT (SELECT id FROM chunks WHERE file_id = tables.file_id AND {in_scope}
                    AND record_id = (SELECT min(id) FROM records WHERE table_id = tables.id))
            FROM (SELECT tables.id, file_id FROM files JOIN tables ON file_id = files.id
                  WHERE path >= ? AND path < ? GROUP BY file_id, columns
                  ORDER BY length(path) LIMIT {MOST_BESIDE}) AS tables""",
        (*parameters, start, start + b"\xff"),
    )
    return [id_ for (id_,) in found if id_]
