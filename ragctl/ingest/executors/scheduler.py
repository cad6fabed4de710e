"""A Dask cluster whose workers have been equipped for an index run, and what its failures mean to the user."""

import math
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from ragctl.contract.errors import InputError, PartialError, RagctlError, RefusedError
from ragctl.ingest.executors import tasks
from ragctl.models import Model

import distributed  # isort: skip  (after `tasks`, which says what to install if it is missing)

CONNECT_SECONDS = 5
NO_WORKERS_SECONDS = 60  # time for a killed one to be started again
_RECOUNT_SECONDS = 5
_PRIVATE_LINKS = ("tls://", "tcp://127.0.0.1:", "tcp://localhost:", "tcp://[::1]:")


class WorkersDiedError(ChildProcessError):
    def __init__(self) -> None:
        super().__init__("each worker that tried to read it died")


@contextmanager
def equipped(address: str, model: Model | None, *, needs_tls: bool = False) -> Iterator["Cluster"]:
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
        is_private = all(place.startswith(_PRIVATE_LINKS) for place in (client.scheduler.address, *workers))
        yield Cluster(client, equipment.name, is_private=is_private)


class Cluster:
    def __init__(self, client: Any, equipment: str, *, is_private: bool) -> None:
        self.is_private = is_private  # nothing crosses a network in the clear
        self._client = client
        self._equipment = equipment
        self._threads, self._counted_at, self._staffed_at = 0, -math.inf, time.monotonic()

    @property
    def threads(self) -> int:
        """At least one, so that there is work for a worker that comes back."""
        return max(self._count_threads(), 1)

    def submit(self, task: Callable[..., object], work: object) -> Any:
        with _scheduler_errors():
            return self._client.submit(tasks.attempt, task, self._equipment, work, pure=False)

    def result(self, future: Any) -> Any:
        while True:
            with _scheduler_errors(), suppress(TimeoutError):
                try:
                    outcome = future.result(timeout=1)
                except distributed.KilledWorker:
                    outcome = WorkersDiedError()
                break
            self.require_workers()
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def require_workers(self) -> None:
        if not self._count_threads() and time.monotonic() - self._staffed_at > NO_WORKERS_SECONDS:
            raise stopped("it has no workers left")

    def on_each_worker(self, check: Callable[..., object], *arguments: object) -> dict[str, Any]:
        try:
            return dict(self._client.run(check, *arguments))
        except Exception as error:
            raise _unfit("A worker", error) from None

    def _count_threads(self) -> int:
        """Workers come and go."""
        if time.monotonic() - self._counted_at > _RECOUNT_SECONDS:
            with _scheduler_errors():
                self._threads, self._counted_at = sum(self._client.nthreads().values()), time.monotonic()
            if self._threads:
                self._staffed_at = self._counted_at
        return self._threads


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
        raise stopped("its scheduler is gone") from None


def stopped(reason: str) -> RagctlError:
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
