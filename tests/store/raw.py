"""Looks at an index as someone would who had its files."""

import sqlite3
from contextlib import closing
from zipfile import ZipFile


def raw_bytes(place):
    """Of every file in a folder or a bundle."""
    if place.is_dir():
        return b"".join(path.read_bytes() for path in place.iterdir())
    with ZipFile(place) as bundle:
        return b"".join(bundle.read(name) for name in bundle.namelist() if name.startswith("index/"))


def traces(place, marks):
    content = raw_bytes(place)
    return [mark for mark in marks if mark in content]


def vectors_with(folder, word):
    """The vectors of the chunks that have `word`, and the hashes that they are found by."""
    with closing(sqlite3.connect(folder / "index.sqlite")) as db:
        rows = db.execute(
            "SELECT vector, input_hash FROM vectors JOIN chunks USING (input_hash) WHERE instr(text, ?)",
            (word,),
        ).fetchall()
    assert rows
    return [value for row in rows for value in row]
