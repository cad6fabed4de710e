"""Records when each stage of a request ran, on whichever thread."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace

from ragctl.contract.results import Stage

_SEAMLESS_SECONDS = 0.01


class CancelledError(Exception):
    """The work's result is no longer wanted."""


class Timeline:
    def __init__(self, cancelled: threading.Event | None = None) -> None:
        self.stages: list[Stage] = []
        self._origin = time.perf_counter()
        self._cancelled = cancelled or threading.Event()

    def now(self) -> float:
        return time.perf_counter() - self._origin

    @contextmanager
    def stage(self, name: str, size: float = 0) -> Iterator[None]:
        """Time a stage. `size` is what its cost grows with. After `cancel`, no new stage starts."""
        self.check()
        start = self.now()
        yield
        self.add(name, start, size)

    def check(self) -> None:
        if self._cancelled.is_set():
            raise CancelledError

    def add(self, name: str, start: float, size: float = 0) -> None:
        self.stages.append(Stage(name, round(start, 5), round(self.now(), 5), size))

    def branch(self) -> "Timeline":
        """A view of this timeline for work on another thread, which can be cancelled alone."""
        branch = copy(self)
        branch._cancelled = threading.Event()
        return branch

    def cancel(self) -> None:
        self._cancelled.set()

    def merged(self) -> list[Stage]:
        """The stages in order, with each run of decoding steps as one."""
        stages: list[Stage] = []
        last: dict[str, int] = {}
        for stage in sorted(self.stages, key=lambda stage: stage.start_s):
            before = stages[last[stage.name]] if stage.name in last else None
            if before and stage.start_s - before.end_s < _SEAMLESS_SECONDS:
                stages[last[stage.name]] = replace(before, end_s=stage.end_s)
            else:
                last[stage.name] = len(stages)
                stages.append(stage)
        return stages

    def totals(self) -> dict[str, float]:
        totals: dict[str, float] = {}
        for stage in list(self.stages):
            key = f"{stage.name}_s"
            totals[key] = round(totals.get(key, 0) + stage.end_s - stage.start_s, 4)
        return totals | {"total_s": round(self.now(), 4)}
