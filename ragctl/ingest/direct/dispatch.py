"""Keeps a cluster's workers in parcels, and takes their receipts in whatever order they come."""

from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from ragctl.ingest.direct.delivery import Destination, Label, Parcel, Receipt, deliver_parcel
from ragctl.ingest.executors import tasks
from ragctl.ingest.executors.scheduler import Cluster, WorkersDiedError

# A parcel costs Dask and the database a few milliseconds, and takes a worker a few seconds.
PARCEL_FILES, _PARCEL_BYTES = 128, 128 << 10
_PARCELS_A_THREAD = 2
_MOST_BYTES_IN_FLIGHT = 8 * tasks.MAX_SENT_BYTES
_POLL_SECONDS = 0.25


class Dispatch:
    def __init__(self, cluster: Cluster, destination: Destination) -> None:
        self._cluster = cluster
        self._filling, self._filled = Parcel(destination), 0
        self._sent: dict[Any, Parcel] = {}  # by future
        self._sent_bytes = 0
        self._done: SimpleQueue[Any] = SimpleQueue()
        self._suspects: dict[Label, tasks.File] = {}  # of having killed a worker

    @property
    def is_full(self) -> bool:
        has_enough = len(self._sent) >= _PARCELS_A_THREAD * self._cluster.threads
        return has_enough or self._sent_bytes >= _MOST_BYTES_IN_FLIGHT or bool(self._suspects)

    def add(self, label: Label, file: tasks.File) -> None:
        self._filling.files[label] = file
        self._filled += len(file.content)
        if len(self._filling.files) >= PARCEL_FILES or self._filled >= _PARCEL_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._filling.files:
            self._send(self._filling)
            self._filling, self._filled = Parcel(self._filling.destination), 0

    def receipts(self) -> Iterator[tuple[Label, Receipt | Exception]]:
        """Those of the next parcel to be done, if that is within a moment."""
        if self._suspects and not self._sent:
            yield self._tried_alone(*self._suspects.popitem())
            return
        with suppress(Empty):
            future = self._done.get(timeout=_POLL_SECONDS)
            self._sent_bytes -= _size(parcel := self._sent.pop(future))
            try:
                yield from zip(parcel.files, self._cluster.result(future), strict=True)
            except WorkersDiedError:
                self._suspects |= parcel.files
        self._cluster.require_workers()

    def _tried_alone(self, label: Label, file: tasks.File) -> tuple[Label, Receipt | Exception]:
        """Dask blames every task that a dying worker held."""
        future = self._cluster.submit(deliver_parcel, Parcel(self._filling.destination, {label: file}))
        try:
            return label, self._cluster.result(future)[0]
        except WorkersDiedError as error:
            return label, error

    def _send(self, parcel: Parcel) -> None:
        future = self._cluster.submit(deliver_parcel, parcel)
        self._sent[future] = parcel
        self._sent_bytes += _size(parcel)
        future.add_done_callback(self._done.put)


def _size(parcel: Parcel) -> int:
    return sum(len(file.content) for file in parcel.files.values())
