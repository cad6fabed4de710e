"""Records when each stage of a request ran, on whichever thread."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from ragctl.contract.results import Stage


class CancelledError(Exception):
    """The work's result is no longer wanted."""


class Timeline:
    def __init__(self) -> None:
        self.stages: list[Stage] = []
        self._origin = time.perf_counter()
        self._cancelled = threading.Event()

    def now(self) -> float:
        return time.perf_counter() - self._origin

    @contextmanager
    def stage(self, name: str, size: float = 0) -> Iterator[None]:
        """Time a stage. `size` is what its cost grows with. After `cancel`, no new stage starts."""
        if self._cancelled.is_set():
            raise CancelledError
        start = self.now()
        yield
        self.add(name, start, size)

    def add(self, name: str, start: float, size: float = 0) -> None:
        self.stages.append(Stage(name, round(start, 5), round(self.now(), 5), size))

    def cancel(self) -> None:
        self._cancelled.set()

    def totals(self) -> dict[str, float]:
        totals: dict[str, float] = {}
        for stage in list(self.stages):
            key = f"{stage.name}_s"
            totals[key] = round(totals.get(key, 0) + stage.end_s - stage.start_s, 4)
        return totals | {"total_s": round(self.now(), 4)}
