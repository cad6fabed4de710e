"""Reads and embeds on the workers of a Dask cluster. Only a few tasks for each of their threads are in flight."""

from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ragctl.contract.passages import Chunk
from ragctl.extract import Limits
from ragctl.ingest.executors import Executor, Reading, tasks
from ragctl.ingest.executors.scheduler import Cluster, WorkersDiedError, stopped
from ragctl.ingest.plan import Visit

# A task costs Dask more than a small file takes to read, so small ones travel together.
_PARCEL_FILES, _PARCEL_BYTES = 32, 128 << 10
_PARCELS_A_THREAD, _BATCHES_A_THREAD = 3, 2
_BATCH = 64


@dataclass(eq=False)
class _Parcel:
    files: dict[str, tasks.File] = field(default_factory=dict)  # by path
    future: Any = None
    outcomes: dict[str, Any] | None = None

    @property
    def size(self) -> int:
        return sum(len(file.content) for file in self.files.values())


class ClusterExecutor:
    def __init__(self, cluster: Cluster, limits: Limits, here: Executor) -> None:
        self._cluster = cluster
        self._limits = limits
        self._here = here
        self._filling = _Parcel()
        self._parcel_of: dict[str, _Parcel] = {}
        self._parcels = self._sent_bytes = 0  # in flight

    @property
    def wants_more_files(self) -> bool:
        has_room = self._sent_bytes < tasks.MAX_SENT_BYTES
        return has_room and self._parcels < _PARCELS_A_THREAD * self._cluster.threads

    @property
    def batches_in_flight(self) -> int:
        return _BATCHES_A_THREAD * self._cluster.threads

    def expect(self, visit: Visit) -> None:
        if not (file := tasks.File.of(visit, self._limits)):
            return
        parcel = self._parcel_of[visit.path] = self._filling
        parcel.files[visit.path] = file
        self._sent_bytes += len(file.content)
        if len(parcel.files) >= _PARCEL_FILES or parcel.size >= _PARCEL_BYTES:
            self._send()

    def read(self, visit: Visit) -> Reading:
        if not (parcel := self._parcel_of.get(visit.path)):
            return self._here.read(visit)
        if parcel is self._filling:
            self._send()
        outcome = self._outcome(parcel, visit.path)
        if isinstance(outcome, Exception):
            raise outcome
        chunks, facts = outcome
        return _each(chunks), lambda: facts

    def forget(self, visit: Visit) -> None:
        if parcel := self._parcel_of.pop(visit.path, None):
            self._sent_bytes -= len(parcel.files.pop(visit.path).content)
            if not parcel.files and parcel is not self._filling:
                self._parcels -= 1

    def next_batch_size(self) -> int:
        return _BATCH

    def embed(self, texts: Sequence[str]) -> Callable[[], NDArray[np.float32]]:
        return partial(self._vectors, self._cluster.submit(tasks.embed, tasks.Texts(texts)))

    def _send(self) -> None:
        parcel, self._filling = self._filling, _Parcel()
        parcel.future = self._cluster.submit(tasks.read, tasks.Files(dict(parcel.files)))
        self._parcels += 1

    def _outcome(self, parcel: _Parcel, path: str) -> Any:
        if parcel.outcomes is None:
            parcel.outcomes = {}
            with suppress(WorkersDiedError):
                parcel.outcomes = self._cluster.result(parcel.future)
        if path in parcel.outcomes:
            return parcel.outcomes.pop(path)
        # Alone, so that only the file that kills workers is blamed.
        alone = self._cluster.submit(tasks.read, tasks.Files({path: parcel.files[path]}))
        return self._cluster.result(alone)[path]

    def _vectors(self, future: Any) -> NDArray[np.float32]:
        try:
            vectors: NDArray[np.float32] = self._cluster.result(future)
        except WorkersDiedError:
            raise stopped("each worker that tried to embed one batch died") from None
        return vectors


def _each(chunks: list[Chunk]) -> Generator[Chunk, None, None]:
    yield from chunks
