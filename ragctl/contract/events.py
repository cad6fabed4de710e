"""What a running request reports before its result."""

from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass
from typing import TypeVar, cast

from ragctl.contract.fields import DocumentRow
from ragctl.contract.results import Hit, Statement


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int | None
    unit: str


@dataclass(frozen=True)
class Notice:
    """Something to tell the user beside the result. `--quiet` keeps only the warnings."""

    message: str
    warning: bool = False


@dataclass(frozen=True)
class Interim(Notice):
    """For someone who is waiting. It has no place beside the result."""

    nearest: tuple[Hit, ...] = ()


Event = Progress | Notice | Statement | DocumentRow

_Result = TypeVar("_Result")

# Work in progress: it yields events and returns its result. Closing it cancels the work.
Stream = Generator[Event, None, _Result]


def drain(stream: Stream[_Result], on_event: Callable[[Event], object] | None = None) -> _Result:
    """Run a stream to its result. If `on_event` raises, the work is cancelled."""
    with closing(stream):
        while True:
            try:
                event = next(stream)
            except StopIteration as end:
                return cast(_Result, end.value)
            if on_event:
                on_event(event)
