"""Reads and embeds on the workers of a Dask cluster. Only a few tasks for each of their threads are in flight."""

import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ragctl.contract.errors import InputError, PartialError, RagctlError, RefusedError, missing_extra
from ragctl.contract.passages import Chunk
from ragctl.extract import Limits, SkippedError
from ragctl.extract.registry import identify, read_head
from ragctl.ingest.executors import Executor, Reading
from ragctl.ingest.plan import Visit
from ragctl.models import Model

try:
    import distributed

    from ragctl.ingest.executors import tasks
except ImportError as error:
    raise missing_extra("cluster", "--cluster") from error

CONNECT_SECONDS = 5
NO_WORKERS_SECONDS = 60  # time for a killed one to be started again
MAX_SENT_BYTES = 64 << 20  # of the files in flight. A larger one is read here, where it streams.
# A task costs Dask more than a small file takes to read, so small ones travel together.
_PARCEL_FILES, _PARCEL_BYTES = 32, 128 << 10
_PARCELS_A_THREAD, _BATCHES_A_THREAD = 3, 2
_BATCH = 64
_RECOUNT_SECONDS = 5


@dataclass(eq=False)
class _Parcel:
    files: dict[str, tasks.File] = field(default_factory=dict)  # by path
    future: Any = None
    outcomes: dict[str, Any] | None = None

    @property
    def size(self) -> int:
        return sum(len(file.content) for file in self.files.values())


@contextmanager
def on_cluster(
    address: str, model: Model | None, limits: Limits, here: Executor, *, needs_tls: bool
) -> Iterator["ClusterExecutor"]:
    """Refuses before any text is sent, unless every worker has this version of ragctl and the embedder intact."""
    if needs_tls and not address.startswith("tls://"):
        raise _no_tls(address)
    with _connected(address) as client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # scattered data would die with its worker
        workers = _workers(client, address)
        if needs_tls and (plain := [worker for worker in workers if not worker.startswith("tls://")]):
            raise _no_tls(plain[0])
        equipment = tasks.Equipment(model)
        try:
            client.register_plugin(equipment)
            problems = client.run(tasks.problem_with, equipment.name)
        except Exception as error:  # most often, ragctl cannot be imported there
            raise _unfit(address, error) from None
        for worker, problem in problems.items():
            if problem:
                raise _unfit(worker, problem)
        yield ClusterExecutor(client, equipment.name, limits, here)


class ClusterExecutor:
    def __init__(self, client: Any, equipment: str, limits: Limits, here: Executor) -> None:
        self._client = client
        self._equipment = equipment
        self._limits = limits
        self._here = here
        self._filling = _Parcel()
        self._parcel_of: dict[str, _Parcel] = {}
        self._parcels = self._sent_bytes = 0  # in flight
        self._threads, self._counted_at = 0, -np.inf

    @property
    def wants_more_files(self) -> bool:
        return (
            self._parcels < _PARCELS_A_THREAD * max(self._count_threads(), 1)
            and self._sent_bytes < MAX_SENT_BYTES
        )

    @property
    def batches_in_flight(self) -> int:
        return _BATCHES_A_THREAD * max(self._count_threads(), 1)

    def expect(self, visit: Visit) -> None:
        """A file that is not sent is read here in its turn, which also reports whatever is wrong with it."""
        path, content = Path(visit.path), None
        with suppress(OSError, SkippedError):
            if path.is_file() and path.stat().st_size <= min(MAX_SENT_BYTES, self._limits.max_bytes):
                with path.open("rb") as file:
                    identify(path.name, read_head(file))
                content = path.read_bytes()
        if content is None:
            return
        parcel = self._parcel_of[visit.path] = self._filling
        parcel.files[visit.path] = tasks.File(
            path.name, content, visit.root.ocr, visit.root.encoding, visit.root.include_secrets, self._limits
        )
        self._sent_bytes += len(content)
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
        return partial(self._vectors, self._submit(tasks.embed, tasks.Texts(texts)))

    def _send(self) -> None:
        parcel, self._filling = self._filling, _Parcel()
        parcel.future = self._submit(tasks.read, tasks.Files(dict(parcel.files)))
        self._parcels += 1

    def _outcome(self, parcel: _Parcel, path: str) -> Any:
        if parcel.outcomes is None:
            parcel.outcomes = {}
            with suppress(distributed.KilledWorker):
                parcel.outcomes = self._result(parcel.future)
        if path in parcel.outcomes:
            return parcel.outcomes.pop(path)
        try:  # alone, so that only the file that kills workers is blamed
            return self._result(self._submit(tasks.read, tasks.Files({path: parcel.files[path]})))[path]
        except distributed.KilledWorker:
            return ChildProcessError("each worker that tried to read it died")

    def _vectors(self, future: Any) -> NDArray[np.float32]:
        try:
            vectors: NDArray[np.float32] = self._result(future)
        except distributed.KilledWorker:
            raise _stopped("each worker that tried to embed one batch died") from None
        return vectors

    def _submit(self, task: Callable[..., object], work: object) -> Any:
        with _scheduler_errors():
            return self._client.submit(tasks.attempt, task, self._equipment, work, pure=False)

    def _result(self, future: Any) -> Any:
        staffed_at = time.monotonic()
        while True:
            with _scheduler_errors(), suppress(TimeoutError):
                outcome = future.result(timeout=1)
                break
            if self._count_threads():
                staffed_at = time.monotonic()
            elif time.monotonic() - staffed_at > NO_WORKERS_SECONDS:
                raise _stopped("it has no workers left")
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def _count_threads(self) -> int:
        """Workers come and go."""
        if time.monotonic() - self._counted_at > _RECOUNT_SECONDS:
            with _scheduler_errors():
                self._threads, self._counted_at = sum(self._client.nthreads().values()), time.monotonic()
        return self._threads


def _each(chunks: list[Chunk]) -> Generator[Chunk, None, None]:
    yield from chunks


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    hint = "Give the scheduler's address, such as tcp://10.0.0.5:8786."
    if not address.strip():  # Dask would start a cluster of its own
        raise InputError("bad_option", "--cluster is empty.", hint)
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError) as error:  # the latter for tls:// with no certificates in Dask's settings
        raise InputError("bad_option", f"--cluster {address} cannot be used: {error}", hint) from None
    except OSError as error:
        cause = error.__cause__ or error
        raise RefusedError(
            "cluster_unreachable", f"The cluster at {address} cannot be reached: {cause}.", hint
        ) from None
    try:
        yield client
    finally:
        with suppress(TimeoutError):
            client.close(timeout=CONNECT_SECONDS)


def _workers(client: Any, address: str) -> list[str]:
    try:
        client.wait_for_workers(1, timeout=CONNECT_SECONDS)
    except TimeoutError:
        hint = f"Start some with: dask worker {address}"
        raise RefusedError("cluster_unreachable", f"The cluster at {address} has no workers.", hint) from None
    return list(client.nthreads())


@contextmanager
def _scheduler_errors() -> Iterator[None]:
    """As an OSError, a lost connection would be blamed on the file in hand."""
    try:
        yield
    except (OSError, CancelledError, distributed.client.ClosedClientError):
        raise _stopped("its scheduler is gone") from None


def _stopped(reason: str) -> RagctlError:
    return PartialError(
        "cluster_lost", f"The cluster stopped the run: {reason}.", "Finished work is kept. Run again."
    )


def _unfit(place: str, problem: object) -> RefusedError:
    hint = "Install this version of ragctl, with the [cluster] extra, on the scheduler and every worker."
    return RefusedError("cluster_unfit", f"{place} cannot do the work: {str(problem).rstrip('.')}.", hint)


def _no_tls(place: str) -> RefusedError:
    return RefusedError(
        "tls_required",
        f"The index is encrypted, and its text would travel to {place} in the clear.",
        "Run the cluster with TLS, and give its tls:// address.",
    )
