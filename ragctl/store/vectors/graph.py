"""The USearch graph over the vectors. Once it is published, its links never change."""

import secrets
import threading
import zlib
from collections import defaultdict
from collections.abc import Set

import numpy as np
from numpy.typing import NDArray

from ragctl.host.cxx_runtime import share_cxx_runtime
from ragctl.store.records import GraphRecord
from ragctl.store.vectors.exact import Ids, Vectors, quantize
from ragctl.store.vectors.graph_storage import DamagedGraphError, GraphStorage

# Up to this many entries, comparing them all takes about 2 ms. A walk would miss some, and which ones would
# depend on how the threads that linked them happened to interleave.
_SMALL = 20_000
_LARGE = 100_000  # past this many entries, a search needs twice the beam to find as much


class Graph:
    def __init__(self, dimensions: int) -> None:
        share_cxx_runtime()
        from usearch.index import Index

        self._index = Index(ndim=dimensions, metric="cos", dtype="i8", connectivity=16, expansion_add=128)
        self.viewed = memoryview(b"")  # USearch does not keep its buffer alive
        self._searching = threading.Lock()  # `expansion_search` is one field for all callers

    @classmethod
    def view(cls, storage: GraphStorage, record: GraphRecord, dimensions: int) -> "Graph":
        """For searching in place."""
        graph = cls(dimensions)
        graph.viewed = storage.read(record)
        try:
            graph._index.view(graph.viewed)
        except (RuntimeError, ValueError) as error:
            raise DamagedGraphError(f"{record.name} is damaged") from error
        return graph

    @classmethod
    def load(cls, storage: GraphStorage, record: GraphRecord, dimensions: int) -> "Graph":
        """A copy in memory, which can be added to."""
        graph = cls(dimensions)
        graph._index.load(storage.read(record))
        return graph

    def add(self, ids: Ids, vectors: Vectors, threads: int) -> None:
        self._index.add(ids, vectors, threads=threads)

    def search(self, query: NDArray[np.float32], count: int, expansion: int) -> list[int]:
        entries = len(self._index)
        with self._searching:
            self._index.expansion_search = max(expansion, count) * (2 if entries > _LARGE else 1)  # type: ignore[misc]
            found = self._index.search(
                quantize(query), min(count, entries), threads=1, exact=entries <= _SMALL
            )
        ids: list[int] = found.keys.tolist()
        return ids

    def write(self, storage: GraphStorage, watermark: int) -> GraphRecord:
        data = self._index.save()
        assert data is not None
        name = f"vectors-{secrets.token_hex(6)}.usearch"
        storage.write(name, data)
        return GraphRecord(name, watermark, len(self._index), len(data), zlib.crc32(data))


def places_of(saved: memoryview, vectors: Set[bytes]) -> dict[bytes, list[int]]:
    """Where these vectors are in a saved graph, which opens with the shape of their matrix and then the matrix."""
    shape = np.frombuffer(saved, "<u4", 2)
    rows, width = shape.tolist()
    starts = np.ndarray(rows, "<u4", saved, shape.nbytes, (width,))  # the first four bytes rule out most
    places = defaultdict(list)
    for row in np.flatnonzero(np.isin(starts, [int.from_bytes(vector[:4], "little") for vector in vectors])):
        offset = shape.nbytes + int(row) * width
        if (vector := bytes(saved[offset : offset + width])) in vectors:
            places[vector].append(offset)
    return places
