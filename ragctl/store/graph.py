"""The USearch graph over the vectors, and the files that hold it. A published file never changes."""

import mmap
import os
import secrets
import sys
import threading
import zlib
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ragctl.store.records import GraphRecord
from ragctl.store.vectors import Ids, Vectors, quantize

# A reader checksums files up to this size, and for larger ones trusts the length; the writer checks them all.
_READER_CHECKSUM_BYTES = 64 * 2**20


class DamagedGraphError(Exception):
    """The published file is missing, or is not what was written."""


class Graph:
    def __init__(self, dimensions: int) -> None:
        from usearch.index import Index

        self._index = Index(ndim=dimensions, metric="cos", dtype="i8", connectivity=16, expansion_add=128)
        self._mapping: memoryview | None = None
        self._searching = threading.Lock()  # `expansion_search` is one field for all callers

    @classmethod
    def view(cls, folder: Path, record: GraphRecord, dimensions: int) -> "Graph":
        """Search the file in place. Python maps it, since USearch cannot open non-ASCII paths on Windows."""
        graph = cls(dimensions)
        graph._mapping = _map(folder, record, checksum=record.size <= _READER_CHECKSUM_BYTES)
        try:
            graph._index.view(graph._mapping)
        except (RuntimeError, ValueError) as error:
            raise DamagedGraphError(f"{record.name} is damaged") from error
        return graph

    @classmethod
    def load(cls, folder: Path, record: GraphRecord, dimensions: int) -> "Graph":
        """A copy in memory, which can be added to."""
        graph = cls(dimensions)
        graph._index.load(_map(folder, record, checksum=False))
        return graph

    def add(self, ids: Ids, vectors: Vectors, threads: int) -> None:
        self._index.add(ids, vectors, threads=threads)

    def search(self, query: NDArray[np.float32], count: int, expansion: int) -> list[int]:
        with self._searching:
            self._index.expansion_search = max(expansion, count)  # type: ignore[misc]
            ids: list[int] = self._index.search(quantize(query), count, threads=1).keys.tolist()
        return ids

    def write(self, folder: Path, watermark: int) -> GraphRecord:
        """Write a new file, durably. USearch's own `save` writes in place and overlooks short writes."""
        data = self._index.save()
        assert data is not None
        path = folder / f"vectors-{secrets.token_hex(6)}.usearch"
        try:
            with open(path, "xb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        _sync_folder(folder)
        return GraphRecord(path.name, watermark, len(self._index), len(data), zlib.crc32(data))


def is_in_place(folder: Path, record: GraphRecord) -> bool:
    """A quick check for a file that is already mapped: touching a truncated mapping kills the process."""
    try:
        return (folder / record.name).stat().st_size == record.size
    except OSError:
        return False


def is_intact(folder: Path, record: GraphRecord) -> bool:
    checksum = 0
    try:
        with open(folder / record.name, "rb") as file:
            while piece := file.read(2**20):
                checksum = zlib.crc32(piece, checksum)
    except OSError:
        return False
    return checksum == record.crc32


def remove_unpublished(folder: Path, published: GraphRecord | None) -> None:
    for path in folder.glob("*.usearch"):
        if published is None or path.name != published.name:
            with suppress(PermissionError):  # Windows keeps a file that a reader maps; a later run removes it
                path.unlink()


def _map(folder: Path, record: GraphRecord, *, checksum: bool) -> memoryview:
    try:
        with open(folder / record.name, "rb") as file:
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    except FileNotFoundError as error:
        raise DamagedGraphError(f"{record.name} is missing") from error
    except (OSError, ValueError) as error:
        raise DamagedGraphError(f"{record.name} is unreadable") from error
    if len(data) != record.size or (checksum and zlib.crc32(data) != record.crc32):
        raise DamagedGraphError(f"{record.name} is damaged")
    return data


def _sync_folder(folder: Path) -> None:
    if sys.platform == "win32":  # it cannot open a folder, and journals the entry itself
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
