"""The bounded queue: a few requests run, some more wait in order of arrival, and the rest are refused."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from ragctl.contract.errors import BusyError
from ragctl.contract.timeline import CancelledError

_CANCEL_POLL_SECONDS = 0.1  # a thread cannot wait on a condition and an event at once


class Admission:
    def __init__(self, concurrency: int, queue: int) -> None:
        self._concurrency = concurrency
        self._capacity = concurrency + queue
        self._line: list[object] = []  # by arrival; the first `concurrency` are running
        self._moved = threading.Condition()

    @property
    def running(self) -> int:
        return min(len(self._line), self._concurrency)

    @property
    def waiting(self) -> int:
        return max(len(self._line) - self._concurrency, 0)

    @contextmanager
    def turn(self, cancelled: threading.Event) -> Iterator[None]:
        """Wait for a turn and hold it. A request that is cancelled as it waits gives up its place."""
        ticket = object()
        with self._moved:
            if len(self._line) >= self._capacity:
                raise BusyError(
                    "queue_full",
                    "The server's queue is full.",
                    "Try again shortly, or start it with a larger --queue.",
                )
            self._line.append(ticket)
        try:
            with self._moved:
                while self._line.index(ticket) >= self._concurrency and not cancelled.is_set():
                    self._moved.wait(_CANCEL_POLL_SECONDS)
            if cancelled.is_set():
                raise CancelledError
            yield
        finally:
            with self._moved:
                self._line.remove(ticket)
                self._moved.notify_all()

    def wait_until_idle(self) -> None:
        with self._moved:
            self._moved.wait_for(lambda: not self._line)
