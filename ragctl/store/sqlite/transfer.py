"""Makes one database from another: an encrypted one from a plain one, a copy, the same under a new key."""

import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from ragctl.store.location import ENCRYPTED_NAME, PLAIN_NAME, Location
from ragctl.store.sqlite import cipher, database
from ragctl.store.sqlite.inventory import Inventory
from ragctl.store.sqlite.reading import reading
from ragctl.store.sqlite.schema import SCHEMA
from ragctl.store.vectors.graph_storage import sync_folder


def encrypt(location: Location) -> None:
    """Create the encrypted database, from the plain one if there is one. The caller holds the writer's lock."""
    folder, unfinished = location.folder, location.folder / "encrypting"
    passphrase = cipher.require_passphrase(location.passphrase, folder)
    has_index = False
    if location.database.exists():
        with closing(database.open_for_writing(location)):
            has_index = True
    unfinished.unlink(missing_ok=True)
    unfinished.touch(0o600)
    key = cipher.key_for(unfinished, passphrase)
    with closing(
        cipher.driver().connect(location.database if has_index else ":memory:", isolation_level=None)
    ) as source:
        if not has_index:
            source.executescript(SCHEMA)
        source.execute(f"ATTACH ? AS encrypted KEY {key}", (str(unfinished),))
        source.execute("PRAGMA encrypted.auto_vacuum = INCREMENTAL")
        source.execute("SELECT sqlcipher_export('encrypted')").fetchall()
        (version,) = source.execute("PRAGMA user_version").fetchone()
        source.execute(f"PRAGMA encrypted.user_version = {version}")
    unfinished.replace(folder / ENCRYPTED_NAME)
    sync_folder(folder)


def remove_plain_files(folder: Path) -> None:
    for pattern in (f"{PLAIN_NAME}*", f"damaged-{PLAIN_NAME}*", "*.usearch"):
        for path in folder.glob(pattern):
            path.unlink()


def change_key(location: Location, passphrase: str) -> None:
    """One transaction, so an interruption leaves the old key working. The caller holds the writer's lock."""
    with closing(database.open_for_writing(location)) as db:
        # Pages under the old key must not linger in the log. Opening for writing turns it on again.
        db.execute("PRAGMA journal_mode = DELETE").fetchall()
        db.execute(f"PRAGMA rekey = {cipher.key_for(location.database, passphrase)}").fetchall()


def copy(location: Location, folder: Path) -> None:
    """A consistent copy in a new folder, even while a writer is at work."""
    folder.mkdir(mode=0o700, parents=True)
    target = folder / location.database.name
    target.touch(0o600)
    copied = Location(folder, location.passphrase)
    with reading(location) as db:
        db.conn.rollback()
        if db.sqlite_version >= (3, 27):
            db.execute("PRAGMA query_only = OFF")  # which forbids writing to any file, not just this one
            db.execute("VACUUM INTO ?", (str(target),))
        else:
            with closing(sqlite3.connect(target)) as duplicate:
                db.conn.backup(duplicate)
    with database.explained(folder), closing(database.open_for_writing(copied)) as db:
        graph = Inventory(db).graph()
    if graph and not copied.is_encrypted:
        with suppress(FileNotFoundError):  # replaced meanwhile; the copy's next run builds its own
            shutil.copy(location.folder / graph.name, folder)
