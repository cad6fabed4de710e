"""Opens an index for reading. That takes neither the right to write nor free space, and leaves no file behind.

Under WAL, readers and the writer meet through two side files, which the first to come makes and the last to go
removes. A reader that cannot make them uses the writer's. If there is no writer, it reads without locks and
makes sure afterwards that none wrote meanwhile.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlite_utils import Database

from ragctl.contract.errors import BusyError, RefusedError
from ragctl.store.location import Location
from ragctl.store.sqlite import draft
from ragctl.store.sqlite.database import code_of, explained, format_of, opening
from ragctl.store.sqlite.migrations import present_as_current
from ragctl.store.sqlite.schema import FORMAT

_SIDE_FILE_BYTES = 64 << 10

_Version = tuple[int, int, int]


@contextmanager
def reading(location: Location) -> Iterator[Database]:
    """One read transaction."""
    file = location.database
    with explained(location.folder):
        if not file.is_file():
            raise _no_index(location.folder)
        db = _as_owner(location)
        while db is None:
            version = _version_of(file)
            if not _has_log(file):
                with _unchanged(file, version), closing(_begin(location, "immutable=1")) as unlocked:
                    yield unlocked
                return
            db = _as_guest(location)
        with closing(db):
            yield db


def _as_owner(location: Location) -> Database | None:
    """None if the side files cannot be made, or could not be removed."""
    if not (os.access(location.folder, os.W_OK) and os.access(location.database, os.W_OK)):
        return None
    if shutil.disk_usage(location.folder).free < _SIDE_FILE_BYTES:
        return None
    try:
        return _begin(location, "mode=rw")
    except Exception as error:  # a quota does not show in the free space
        if code_of(error) not in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN):
            raise
    return None


def _as_guest(location: Location) -> Database | None:
    """None if the writer has just gone, and its side files with it."""
    has_shared_memory = os.path.exists(f"{location.database}-shm")
    try:
        return _begin(location, f"mode=ro&readonly_shm={has_shared_memory:d}")
    except Exception:
        if _has_log(location.database):
            raise
    return None


def _begin(location: Location, mode: str) -> Database:
    with opening(location, mode) as db:
        db.execute("PRAGMA temp_store = MEMORY")
        # The format is read in the transaction that the caller goes on with, as a writer may migrate meanwhile.
        db.begin()
        if not (version := format_of(db, location.folder)):
            raise _no_index(location.folder)
        if version < FORMAT:
            present_as_current(db, version)
        if version > 1:
            draft.hide(db)
        db.execute("PRAGMA query_only = ON")
    return db


@contextmanager
def _unchanged(file: Path, version: _Version) -> Iterator[None]:
    try:
        yield
    except Exception:  # pages that change under a reader look like damage
        if _version_of(file) == version:
            raise
    else:
        if _version_of(file) == version:
            return
    raise BusyError("busy", f"The index in {file.parent} changed while it was being read.", "Try again.")


def _has_log(file: Path) -> bool:
    try:
        return os.path.getsize(f"{file}-wal") > 0 or os.path.exists(f"{file}-shm")
    except FileNotFoundError:
        return False


def _version_of(file: Path) -> _Version:
    status = file.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _no_index(folder: Path) -> RefusedError:
    return RefusedError("no_index", f"There is no index in {folder}.", "Make one with: ragctl index PATH")
