"""Lists the files that have text in an index, and finds one by its opaque id."""

import os

from sqlite_utils import Database

from ragctl.contract.handles import file_id
from ragctl.store.interface import ListedFile
from ragctl.store.records import FILE_COLUMNS, file_from_row
from ragctl.store.sqlite.selection import Selection


def listed_files(db: Database, selection: Selection) -> list[ListedFile]:
    condition, parameters = selection.of_chunks()
    rows = db.execute(
        f"""SELECT size_in_chunks, {FILE_COLUMNS} FROM files
            JOIN (SELECT file_id, count(*) AS size_in_chunks FROM chunks WHERE {condition} GROUP BY file_id)
            ON file_id = files.id""",
        parameters,
    )
    files = ((file_from_row(row[1:]), row[0]) for row in rows)
    return [ListedFile(file.path, chunks, file.dated[:10]) for file, chunks in files]


def path_of(db: Database, id_: str) -> str | None:
    rows = db.execute("SELECT path FROM files WHERE EXISTS (SELECT 1 FROM chunks WHERE file_id = files.id)")
    return next((path for (stored,) in rows if file_id(path := os.fsdecode(stored)) == id_), None)
