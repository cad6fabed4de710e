"""PipeRAG's schedule: every interval a retrieval starts, and a fixed number of tokens later it is collected."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

from ragctl.contract.errors import UnreachableError
from ragctl.contract.results import RetrievalRecord
from ragctl.contract.timeline import Timeline
from ragctl.host.interruptible import result_of

WINDOW_TOKENS = 64

_Found = TypeVar("_Found")


class Schedule(NamedTuple):
    interval: int
    staleness: int  # 0 is synchronous retrieval: decoding stands still, and the window is fresh


@dataclass
class _Flight(Generic[_Found]):
    due: int
    started: float
    timeline: Timeline
    future: Future[tuple[_Found, float]]


class Prefetcher(Generic[_Found]):
    """Results are taken at their due token and never sooner, so thread timing cannot change the answer."""

    def __init__(
        self,
        schedule: Schedule | None,
        prepare: Callable[[Sequence[int]], Callable[[Timeline], _Found]],
        pool: Executor,
        timeline: Timeline,
    ) -> None:
        """`prepare` runs on the decoding thread, and turns a window into the work for a pool thread."""
        self.records: list[RetrievalRecord] = []
        self.failures: list[Exception] = []
        self._schedule = schedule
        self._prepare = prepare
        self._pool = pool
        self._timeline = timeline
        self._flights: deque[_Flight[_Found]] = deque()
        self._collected: list[tuple[int, _Found]] = []

    def tick(self, answer: Sequence[int]) -> None:
        """Call once for each length that the answer reaches and goes beyond."""
        if self._schedule is None or self._is_lost:
            return
        if answer and len(answer) % self._schedule.interval == 0:
            branch = self._timeline.branch()
            future = self._pool.submit(_timed, self._prepare(answer[-WINDOW_TOKENS:]), branch)
            self._flights.append(
                _Flight(len(answer) + self._schedule.staleness, branch.now(), branch, future)
            )
        if self._flights and self._flights[0].due == len(answer):
            self._collect(self._flights[0])
            self._flights.popleft()

    @property
    def _is_lost(self) -> bool:
        """Each further search would only wait out its timeout."""
        return any(isinstance(failure, UnreachableError) for failure in self.failures)

    def offer(self, admit: Callable[[_Found], int]) -> None:
        """Hand over what has been collected. `admit` says how much of each result it took."""
        for number, found in self._collected:
            self.records[number] = replace(self.records[number], new_evidence=admit(found))
        self._collected.clear()

    def cancel(self, at_token: int) -> None:
        """The answer has ended. What is still running stops at its next stage, and nobody waits for it."""
        while self._flights:
            flight = self._flights.popleft()
            flight.timeline.cancel()
            finished = flight.future.done() and flight.future.exception() is None
            seconds = flight.future.result()[1] if finished else self._timeline.now() - flight.started
            self.records.append(RetrievalRecord(at_token, round(seconds, 4), 0.0, 0, cancelled=True))

    def _collect(self, flight: _Flight[_Found]) -> None:
        asked = self._timeline.now()
        try:
            found, seconds = result_of(flight.future)
            self._collected.append((len(self.records), found))
        except Exception as error:  # the answer can go on with the evidence it has
            self.failures.append(error)
            seconds = self._timeline.now() - flight.started
        self._timeline.add("wait", asked)
        self.records.append(
            RetrievalRecord(flight.due, round(seconds, 4), round(self._timeline.now() - asked, 4), 0)
        )


def _timed(fetch: Callable[[Timeline], _Found], timeline: Timeline) -> tuple[_Found, float]:
    started = timeline.now()
    with timeline.stage("prefetch"):
        found = fetch(timeline)
    return found, timeline.now() - started
