"""Keeps what `extract` has found, so that no document is read twice: paths, digests and offsets, and no text."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from sqlite_utils import Database

from ragctl.store.location import ENCRYPTED_NAME, PLAIN_NAME, Location
from ragctl.store.sqlite.database import explained, opening

_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS findings (path BLOB, text TEXT, asked TEXT, finding TEXT, PRIMARY KEY (path, asked));
CREATE INDEX IF NOT EXISTS findings_by_text ON findings (text);
"""


class KeptFields:
    def __init__(self, db: Database, *, is_lasting: bool = True) -> None:
        self.is_lasting = is_lasting
        db.conn.executescript(_SCHEMA)
        self._db = db

    def findings(self, path: str, text: str) -> dict[str, Any]:
        """Those of any file with this text, so that neither a copy nor a new name costs a reading."""
        rows = self._db.execute(
            "SELECT asked, finding, path FROM findings WHERE text = ?", (text,)
        ).fetchall()
        found = {asked: json.loads(finding) for asked, finding, _ in rows}
        for asked in found.keys() - {asked for asked, _, owner in rows if owner == os.fsencode(path)}:
            self.keep(path, text, asked, found[asked])
        return found

    def keep(self, path: str, text: str, asked: str, finding: object) -> None:
        with self._db.atomic():
            self._db.execute("DELETE FROM findings WHERE path = ? AND text != ?", (os.fsencode(path), text))
            row = os.fsencode(path), text, asked, json.dumps(finding)
            self._db.execute("REPLACE INTO findings VALUES (?, ?, ?, ?)", row)

    def forget(self, is_gone: Callable[[str], bool]) -> None:
        paths = self._db.execute("SELECT DISTINCT path FROM findings").fetchall()
        if gone := [row for row in paths if is_gone(os.fsdecode(row[0]))]:
            with self._db.atomic():
                self._db.conn.executemany("DELETE FROM findings WHERE path = ?", gone)


@contextmanager
def kept_in(location: Location) -> Iterator[KeptFields]:
    """Encrypted if the location has a passphrase."""
    with explained(location.folder):
        location.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = location.folder / (ENCRYPTED_NAME if location.passphrase else PLAIN_NAME)
        if not file.exists():
            file.touch(0o600)
        with opening(location, "mode=rw") as db, closing(db):
            yield KeptFields(db)


def kept_in_memory() -> KeptFields:
    connection = sqlite3.connect(":memory:", isolation_level=None, check_same_thread=False)
    return KeptFields(Database(connection, execute_plugins=False), is_lasting=False)
