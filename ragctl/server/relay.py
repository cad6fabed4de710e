"""Runs a blocking stream on a thread of its own, and hands its events to the event loop."""

import asyncio
import logging
import threading
import traceback
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import Generic, TypeVar

from ragctl.contract.errors import RagctlError
from ragctl.contract.events import Event, Interim, Notice, Stream, drain
from ragctl.contract.timeline import CancelledError

_Result = TypeVar("_Result")

_log = logging.getLogger(__name__)


class Relay(Generic[_Result]):
    """The thread never waits for the reader, so a client that reads slowly does not keep its turn."""

    def __init__(self, start: Callable[[threading.Event], Stream[_Result]]) -> None:
        self.notices: list[str] = []
        self._loop = asyncio.get_running_loop()
        self._cancelled = threading.Event()
        self._events: asyncio.Queue[Event | None] = asyncio.Queue()
        self._ended = asyncio.Event()
        self._result: _Result
        self._error: Exception | None = None
        threading.Thread(target=self._work, args=(start,), name="ragctl-request").start()

    def cancel(self) -> None:
        self._cancelled.set()

    async def events(self) -> AsyncIterator[Event]:
        """All but the notices that go with the result. They end when the work does, whether or not it failed."""
        while event := await self._events.get():
            yield event

    async def result(self) -> _Result:
        try:
            await self._ended.wait()
        finally:
            self.cancel()  # matters when it is the waiting task that was cancelled
        if self._error:
            raise self._error
        return self._result

    def _work(self, start: Callable[[threading.Event], Stream[_Result]]) -> None:
        try:
            self._result = drain(start(self._cancelled), self._forward)
        except (RagctlError, CancelledError) as error:
            self._error = error
        except Exception as error:
            # The exception's message may quote a question or a document, so only its frames are logged.
            frames = "".join(traceback.format_tb(error.__traceback__))
            _log.error("A request failed with %s.\n%s", type(error).__name__, frames)
            self._error = RagctlError(
                "bug", "This is a bug in ragctl.", "Please report it with the server's log."
            )
        with suppress(RuntimeError):  # the loop has closed, so nobody is waiting
            self._loop.call_soon_threadsafe(self._events.put_nowait, None)
            self._loop.call_soon_threadsafe(self._ended.set)

    def _forward(self, event: Event) -> None:
        if self._cancelled.is_set():
            raise CancelledError
        if isinstance(event, Notice) and not isinstance(event, Interim):
            self.notices.append(event.message)
        else:
            self._loop.call_soon_threadsafe(self._events.put_nowait, event)
