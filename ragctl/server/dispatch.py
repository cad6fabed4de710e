"""What every front end's request passes through: its turn in a queue, the patterns of the moment, and its account."""

import time
from collections.abc import Callable
from dataclasses import replace
from threading import Event
from typing import Any, NamedTuple

from ragctl.config import Settings
from ragctl.contract.errors import BusyError, InputError, RefusedError
from ragctl.contract.events import Stream
from ragctl.contract.requests import (
    AskRequest,
    EmbedRequest,
    ExtractRequest,
    QueryRequest,
    Request,
    SummarizeRequest,
)
from ragctl.contract.timeline import CancelledError
from ragctl.server import Limits
from ragctl.server.patterns import Patterns, PatternWatch
from ragctl.service import Service
from ragctl.service.admission import Admission

_KINDS: dict[type, str] = {
    AskRequest: "ask",
    SummarizeRequest: "ask",
    ExtractRequest: "extract",
    QueryRequest: "query",
    EmbedRequest: "embed",
}
_QUEUES = {"ask": "answer", "extract": "extract", "query": "search", "embed": "search", "read": "read"}
# A read runs no model, and a page makes several at once, so these do not follow the flags.
_READ_LIMITS = Limits(concurrency=4, queue=64)


class Ended(NamedTuple):
    kind: str  # ask, extract, query, embed or read
    outcome: str  # ok, refused, cancelled, rejected or failed
    queued_s: float
    total_s: float
    result: object


class Dispatcher:
    def __init__(self, service: Service, limits: Limits) -> None:
        self.service = service  # as it started; what reads documents is handed one by `admit`
        self._patterns = PatternWatch(service.settings)
        self.on_end: Callable[[Ended], None] = lambda _: None
        # A search takes a fraction of an answer's time, so it does not stand in line behind answers.
        self.queues = {name: Admission(limits.concurrency, limits.queue) for name in ("answer", "search")}
        self.queues["extract"] = Admission(1, limits.queue)  # it may take hours, and must not hold up answers
        self.queues["read"] = Admission(*_READ_LIMITS)

    def run(self, request: Request, cancelled: Event, settings: Settings | None = None) -> Stream[Any]:
        """`settings` are a client's own."""
        kind = _KINDS.get(type(request), "read")
        return self.admit(
            kind, lambda service, cancelled: service.run(request, cancelled), cancelled, settings
        )

    def admit(
        self,
        kind: str,
        work: Callable[[Service, Event], Stream[Any]],
        cancelled: Event,
        settings: Settings | None = None,
    ) -> Stream[Any]:
        arrived, queued = time.perf_counter(), 0.0
        outcome, result = "failed", None
        try:
            with self.queues[_QUEUES[kind]].turn(cancelled):
                queued = time.perf_counter() - arrived
                result = yield from work(self._guarded(settings), cancelled)
            outcome = "ok"
            return result
        except BusyError:
            outcome = "refused"
            raise
        except (InputError, RefusedError):
            outcome = "rejected"
            raise
        except (CancelledError, GeneratorExit):
            outcome = "cancelled"
            raise
        finally:
            self.on_end(Ended(kind, outcome, queued, time.perf_counter() - arrived, result))

    def _guarded(self, settings: Settings | None) -> Service:
        patterns = self._patterns.current()
        if settings:  # a client such as `chat` may have read the file long ago
            patterns = patterns.including(Patterns(settings.refuse, settings.redact))
        own = settings or self.service.settings
        return self.service.under(replace(own, refuse=patterns.refuse, redact=patterns.redact))

    def wait_until_idle(self) -> None:
        for queue in self.queues.values():
            queue.wait_until_idle()
