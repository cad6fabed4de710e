"""Waits for another thread in a way that Ctrl-C can break."""

from concurrent.futures import Future, wait
from typing import TypeVar

_Result = TypeVar("_Result")


def result_of(future: Future[_Result]) -> _Result:
    # On Windows a wait with no timeout does not see the signal.
    while not wait([future], timeout=0.1).done:
        pass
    return future.result()
