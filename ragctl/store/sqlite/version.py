"""What ragctl needs of the SQLite that Python was built with, which is often the system's."""

import sqlite3
from contextlib import closing
from functools import cache

from sqlite_utils import Database

from ragctl.contract.errors import RefusedError

OLDEST = (3, 26)  # RHEL 8's
_REMEDY = "Run ragctl on a Python that brings its own SQLite, such as one from uv or conda-forge."


def require_sqlite() -> None:
    if sqlite3.sqlite_version_info < OLDEST:
        fault = "is too old: ragctl needs {}.{}".format(*OLDEST)
    elif missing := _missing_extensions():
        fault = f"was built without {' and '.join(missing)}"
    else:
        return
    raise RefusedError("old_sqlite", f"Python's SQLite, {sqlite3.sqlite_version}, {fault}.", _REMEDY)


def require_tokenizer(db: Database) -> None:
    """Format 1 named a tokenizer option that came with SQLite 3.27, and without it cannot even be migrated."""
    names_it = "SELECT 1 FROM sqlite_master WHERE name = 'chunks_fts' AND sql LIKE '%remove_diacritics 2%'"
    if db.sqlite_version < (3, 27) and db.execute(names_it).fetchone():
        raise RefusedError(
            "old_sqlite",
            f"An earlier ragctl made this index, and it needs SQLite 3.27; Python's is {sqlite3.sqlite_version}.",
            f"Index the documents again, into another --index folder. Or: {_REMEDY}",
        )


@cache
def _missing_extensions() -> list[str]:
    missing = []
    with closing(sqlite3.connect(":memory:")) as db:
        for name, probe in (("FTS5", "SELECT fts5_source_id()"), ("JSON1", "SELECT json('1')")):
            try:
                db.execute(probe)
            except sqlite3.OperationalError:
                missing.append(name)
    return missing
