"""Opens an index's SQLite file, and turns SQLite's failures into errors that name the remedy."""

import errno
import os
import re
import sqlite3
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sqlite_utils import Database

from ragctl.contract.errors import BusyError, PartialError, RagctlError, RefusedError
from ragctl.store.location import Location
from ragctl.store.sqlite import cipher
from ragctl.store.sqlite.schema import FORMAT, SCHEMA
from ragctl.store.sqlite.version import require_sqlite, require_tokenizer

_BUSY_SECONDS = 30
_READER_SECONDS = 5  # a search is over by then, and a publish may take hours
_SIDE_FILES = ("-shm", "-wal")


def open_for_writing(location: Location, *, verify: bool = False) -> Database:
    """Open the database, creating it if need be. The caller holds the writer's lock."""
    if not location.database.exists():
        location.database.touch(0o600)  # SQLite gives its side files the same mode
    _unlock_side_files(location.database)
    with opening(location, "mode=rw") as db:
        is_new = not format_of(db, location.folder)
        if is_new:
            db.execute("PRAGMA auto_vacuum = INCREMENTAL")
        db.enable_wal()
        if is_new:
            db.conn.executescript(SCHEMA)
        if verify and (finding := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise _damaged(location.folder, finding)
        # Under WAL, NORMAL may lose the last commits to a power cut but never corrupts; they are redone.
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("PRAGMA cache_size = -32000")
        db.execute("PRAGMA secure_delete = ON")  # only some builds zero what is deleted by default
    return db


def empty_log(db: Database, *, wait: bool) -> bool:
    """False if a reader still needs it."""
    db.execute(f"PRAGMA busy_timeout = {1000 * _READER_SECONDS * wait}")
    try:
        return not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    finally:
        db.execute(f"PRAGMA busy_timeout = {1000 * _BUSY_SECONDS}")


def blank() -> Database:
    require_sqlite()
    db = Database(memory=True, execute_plugins=False)
    db.conn.executescript(SCHEMA)
    return db


def set_aside(location: Location) -> None:
    """Move a damaged database out of the way, where its owner can still try to recover it."""
    file = location.database
    for suffix in (*_SIDE_FILES, ""):
        with suppress(FileNotFoundError):
            Path(f"{file}{suffix}").replace(file.with_name(f"damaged-{file.name}{suffix}"))


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    """Report the failures that lie with the disk or the file. Any other is a bug, and stays as it is."""
    try:
        yield
    except Exception as error:  # SQLCipher has exception classes of its own
        known = _explain(error, folder)
        if known is None:
            raise
        raise known from error


def _unlock_side_files(file: Path) -> None:
    """Another program that read the database while it was read-only has left them read-only too."""
    for side in (Path(f"{file}{suffix}") for suffix in _SIDE_FILES):
        if os.access(file, os.W_OK) and not os.access(side, os.W_OK):
            with suppress(FileNotFoundError, PermissionError):
                side.chmod(stat.S_IMODE(file.stat().st_mode))


@contextmanager
def opening(location: Location, mode: str) -> Iterator[Database]:
    require_sqlite()
    file, key, driver = location.database, None, sqlite3
    if location.is_encrypted:
        driver = cipher.driver()
        key = cipher.key_for(file, cipher.require_passphrase(location.passphrase, location.folder))
    # SQLite wants a Windows share's host in the URI's path, not in its authority.
    uri = re.sub("^file://(?=[^/])", "file:////", file.as_uri())
    connection = driver.connect(
        f"{uri}?{mode}",
        uri=True,
        timeout=_BUSY_SECONDS,
        isolation_level=None,
        check_same_thread=False,  # a stream may be resumed by another thread, though never by two at once
    )
    try:
        if key:
            cipher.unlock(connection, key, location.folder)
        yield Database(connection, execute_plugins=False)
    except BaseException:
        connection.close()
        raise


def format_of(db: Database, folder: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > FORMAT:
        raise RefusedError(
            "newer_format",
            f"The index in {folder} has format {version}; this ragctl reads up to format {FORMAT}.",
            "Upgrade ragctl.",
        )
    require_tokenizer(db)
    return version


def _damaged(folder: Path, cause: object) -> RefusedError:
    return RefusedError(
        "index_damaged",
        f"The index in {folder} is damaged: {cause}.",
        "Restore it, or start afresh with: ragctl index --rebuild PATH",
    )


def code_of(error: Exception) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _explain(error: Exception, folder: Path) -> RagctlError | None:
    code = code_of(error)
    number = getattr(error, "errno", None)
    cause = getattr(error, "strerror", None) or error
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR) or number in (
        errno.ENOSPC,
        errno.EDQUOT,
        errno.EFBIG,
    ):
        return PartialError(
            "disk_full",
            f"Cannot write to the index in {folder}: {cause}.",
            "Free some disk space and run again; finished work is kept.",
        )
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        return _damaged(folder, cause)
    if code == sqlite3.SQLITE_ERROR and "invalid fts5 file format" in str(error):
        return RefusedError(
            "old_sqlite",
            f"A newer SQLite than Python's, {sqlite3.sqlite_version}, wrote the keyword index in {folder}.",
            "Run `ragctl index` here to rebuild it, or bring the index in a bundle.",
        )
    if code == sqlite3.SQLITE_BUSY:
        return BusyError("busy", f"Another program holds the database in {folder}.", "Try again later.")
    if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM) or number:
        return RefusedError(
            "index_unusable",
            f"Cannot use the index in {folder}: {cause}.",
            "Check that it is a folder on a local disk which you may write to, or choose another with --index.",
        )
    return None
