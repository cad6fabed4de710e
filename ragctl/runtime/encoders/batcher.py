"""Dynamic batching: one queue for all callers, from which each free worker takes what is waiting.

Nothing waits for a batch to fill. Batches grow by themselves when work arrives faster than it is done.
"""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from ragctl.host.interruptible import result_of

_Input = TypeVar("_Input")
_Output = TypeVar("_Output")


class Batcher(Generic[_Input, _Output]):
    def __init__(self, run: Callable[[list[_Input]], Sequence[_Output]], size: int, workers: int) -> None:
        self._run = run
        self._size = size
        self._workers = ThreadPoolExecutor(workers, "ragctl-encoder")
        self._lock = threading.Lock()
        self._callers: deque[deque[tuple[_Input, Future[_Output]]]] = deque()

    def map(self, inputs: Sequence[_Input]) -> list[_Output]:
        jobs: list[tuple[_Input, Future[_Output]]] = [(item, Future()) for item in inputs]
        if not jobs:
            return []
        with self._lock:
            self._callers.append(deque(jobs))
        try:
            for _ in jobs:  # a turn for each job is always enough; spare turns find nothing to do
                self._workers.submit(self._run_a_batch)
            return [result_of(future) for _, future in jobs]
        finally:
            for _, future in jobs:  # after a failure or an interrupt, the rest is not worth running
                future.cancel()

    def _run_a_batch(self) -> None:
        if not (jobs := self._take()):
            return
        try:
            outputs = self._run([item for item, _ in jobs])
            for (_, future), output in zip(jobs, outputs, strict=True):
                future.set_result(output)
        except Exception as error:
            for _, future in jobs:
                if not future.done():
                    future.set_exception(error)

    def _take(self) -> list[tuple[_Input, Future[_Output]]]:
        """Callers take turns, so that a query never waits behind a whole folder's chunks."""
        jobs: list[tuple[_Input, Future[_Output]]] = []
        with self._lock:
            while self._callers and len(jobs) < self._size:
                waiting = self._callers.popleft()
                item, future = waiting.popleft()
                if future.set_running_or_notify_cancel():
                    jobs.append((item, future))
                if waiting:
                    self._callers.append(waiting)
        return jobs
