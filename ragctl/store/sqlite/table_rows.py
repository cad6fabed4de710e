"""Reads a whole table out of an index, given one of its rows."""

import json
from collections.abc import Iterator

from sqlite_utils import Database

from ragctl.contract.tables import StoredRow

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


def table_rows(db: Database, chunk_id: int) -> Iterator[StoredRow]:
    """Those rows, in the document's order. In a mailbox they are of one date, since a reply quotes them again."""
    rows = db.execute(
        f"""WITH parts AS ({_PARTS})
            SELECT record_id, chunks.id, table_id, cells
            FROM chunks CROSS JOIN records ON records.id = record_id
            WHERE file_id = (SELECT file_id FROM parts) AND table_id IN (SELECT id FROM parts)
            AND chunks.date IS (SELECT date FROM chunks WHERE id = :chunk)
            ORDER BY chunks.id""",
        {"chunk": chunk_id},
    )
    previous = None
    for record_id, id_, part, cells in rows:
        if record_id != previous:  # a long row has several chunks
            yield StoredRow(id_, part, json.loads(cells))
        previous = record_id
