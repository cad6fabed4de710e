"""Where a published graph is kept: in a file that readers map, or inside the database if that is encrypted."""

import mmap
import os
import sys
import zlib
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from sqlite_utils import Database

from ragctl.store.location import Location
from ragctl.store.records import GraphRecord

_PIECE_BYTES = 4 * 2**20
# A reader checksums a graph up to this size, and for a larger one trusts the length. The writer checks them all.
QUICK_CHECKSUM_BYTES = 64 * 2**20


class DamagedGraphError(Exception):
    """The published graph is missing, or is not what was written."""


class GraphStorage(Protocol):
    def read(self, record: GraphRecord) -> memoryview: ...
    def write(self, name: str, data: bytes) -> None: ...
    def overwrite(self, record: GraphRecord, patches: Mapping[int, bytes]) -> None:
        """In place, by offset."""

    def is_in_place(self, record: GraphRecord) -> bool:
        """A quick check for a graph that has been read: touching a truncated mapping kills the process."""

    def is_intact(self, record: GraphRecord) -> bool: ...
    def remove_all_but(self, name: str | None) -> None: ...


def graph_storage(location: Location, db: Database) -> GraphStorage:
    return GraphRows(db) if location.is_encrypted else GraphFiles(location.folder)


class GraphFiles:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read(self, record: GraphRecord) -> memoryview:
        """Python maps the file, since USearch cannot open a non-ASCII path on Windows."""
        try:
            with open(self._folder / record.name, "rb") as file:
                data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        except FileNotFoundError as error:
            raise DamagedGraphError(f"{record.name} is missing") from error
        except (OSError, ValueError) as error:
            raise DamagedGraphError(f"{record.name} is unreadable") from error
        return _checked(data, record)

    def write(self, name: str, data: bytes) -> None:
        """Durably. USearch's own `save` writes in place and overlooks a short write."""
        path = self._folder / name
        try:
            path.touch(0o600, exist_ok=False)
            with open(path, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        sync_folder(self._folder)

    def overwrite(self, record: GraphRecord, patches: Mapping[int, bytes]) -> None:
        with open(self._folder / record.name, "r+b") as file:
            for offset, patch in patches.items():
                file.seek(offset)
                file.write(patch)
            file.flush()
            os.fsync(file.fileno())

    def is_in_place(self, record: GraphRecord) -> bool:
        try:
            return (self._folder / record.name).stat().st_size == record.size
        except OSError:
            return False

    def is_intact(self, record: GraphRecord) -> bool:
        checksum = 0
        try:
            with open(self._folder / record.name, "rb") as file:
                while piece := file.read(_PIECE_BYTES):
                    checksum = zlib.crc32(piece, checksum)
        except OSError:
            return False
        return checksum == record.crc32

    def remove_all_but(self, name: str | None) -> None:
        for path in self._folder.glob("*.usearch"):
            if path.name != name:
                with suppress(
                    PermissionError
                ):  # Windows keeps a file that a reader maps; a later run removes it
                    path.unlink()


class GraphRows:
    def __init__(self, db: Database) -> None:
        self._db = db

    def read(self, record: GraphRecord) -> memoryview:
        data = bytearray()
        for (piece,) in self._db.execute(
            "SELECT data FROM graph_pieces WHERE name = ? ORDER BY id", (record.name,)
        ):
            data += piece
        return _checked(memoryview(data), record)

    def write(self, name: str, data: bytes) -> None:
        pieces = ((name, data[start : start + _PIECE_BYTES]) for start in range(0, len(data), _PIECE_BYTES))
        with self._db.atomic():
            self._db.conn.executemany("INSERT INTO graph_pieces (name, data) VALUES (?, ?)", pieces)

    def overwrite(self, record: GraphRecord, patches: Mapping[int, bytes]) -> None:
        by_piece = defaultdict(list)
        for offset, patch in patches.items():
            number, start = divmod(offset, _PIECE_BYTES)
            by_piece[number].append((start, patch[: _PIECE_BYTES - start]))
            if rest := patch[_PIECE_BYTES - start :]:
                by_piece[number + 1].append((0, rest))
        ids = self._db.execute(
            "SELECT id FROM graph_pieces WHERE name = ? ORDER BY id", (record.name,)
        ).fetchall()
        with self._db.atomic():
            for number, changes in by_piece.items():
                piece = bytearray(
                    self._db.execute("SELECT data FROM graph_pieces WHERE id = ?", ids[number]).fetchone()[0]
                )
                for start, patch in changes:
                    piece[start : start + len(patch)] = patch
                self._db.execute("UPDATE graph_pieces SET data = ? WHERE id = ?", (piece, *ids[number]))

    def is_in_place(self, record: GraphRecord) -> bool:
        return True

    def is_intact(self, record: GraphRecord) -> bool:
        """SQLCipher authenticates each page as it is read, so only the graph's presence is in doubt."""
        stored = self._db.execute("SELECT sum(length(data)) FROM graph_pieces WHERE name = ?", (record.name,))
        return bool(stored.fetchone()[0] == record.size)

    def remove_all_but(self, name: str | None) -> None:
        self._db.execute("DELETE FROM graph_pieces WHERE name IS NOT ?", (name,))


def sync_folder(folder: Path) -> None:
    if sys.platform == "win32":  # it cannot open a folder, and journals the entry itself
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _checked(data: memoryview, record: GraphRecord) -> memoryview:
    if len(data) != record.size or (record.size <= QUICK_CHECKSUM_BYTES and zlib.crc32(data) != record.crc32):
        raise DamagedGraphError(f"{record.name} is damaged")
    return data
