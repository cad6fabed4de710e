"""What every front end's request passes through: its turn in a queue, and the account of how it ended."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from threading import Event
from typing import NamedTuple, TypeVar

from ragctl.answer.conversation import Turn, standalone
from ragctl.contract.errors import BusyError, InputError, RefusedError
from ragctl.contract.events import Stream
from ragctl.contract.requests import AskRequest, QueryRequest
from ragctl.contract.results import AskResult, QueryResult
from ragctl.contract.timeline import CancelledError
from ragctl.server import Limits
from ragctl.service import Service, direct
from ragctl.service.admission import Admission

_Result = TypeVar("_Result")


class Ended(NamedTuple):
    kind: str  # ask, query or embed
    outcome: str  # ok, refused, cancelled, rejected or failed
    queued_s: float
    total_s: float
    result: object


class Dispatcher:
    def __init__(self, service: Service, limits: Limits) -> None:
        self.service = service
        self.on_end: Callable[[Ended], None] = lambda _: None
        # A search takes a fraction of an answer's time, so it does not stand in line behind answers.
        self.queues = {name: Admission(limits.concurrency, limits.queue) for name in ("answer", "search")}

    def run(
        self, request: QueryRequest | AskRequest, cancelled: Event, service: Service | None = None
    ) -> Stream[QueryResult | AskResult]:
        """`service` is this one under a client's own settings."""
        stream = (service or self.service).run(request, cancelled=cancelled)
        return self._in_turn("ask" if isinstance(request, AskRequest) else "query", stream, cancelled)

    def converse(self, request: AskRequest, history: Sequence[Turn], cancelled: Event) -> Stream[AskResult]:
        def stream() -> Stream[AskResult]:
            self.service.guard.admit(request.question)  # rewriting might hide it from the patterns
            question = standalone([*history, Turn("user", request.question)])
            return (yield from self.service.ask(replace(request, question=question), cancelled))

        return self._in_turn("ask", stream(), cancelled)

    def embed(self, texts: Sequence[str], cancelled: Event, *, as_queries: bool) -> Stream[direct.Embeddings]:
        stream = direct.embed(self.service, texts, cancelled, as_queries=as_queries)
        return self._in_turn("embed", stream, cancelled)

    def wait_until_idle(self) -> None:
        for queue in self.queues.values():
            queue.wait_until_idle()

    def _in_turn(self, kind: str, stream: Stream[_Result], cancelled: Event) -> Stream[_Result]:
        arrived, queued = time.perf_counter(), 0.0
        outcome, result = "failed", None
        try:
            with self.queues["answer" if kind == "ask" else "search"].turn(cancelled):
                queued = time.perf_counter() - arrived
                result = yield from stream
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
