"""The HTTP routes: OpenAI's chat, embeddings and models, beside search, extract, health and metrics."""

import asyncio
import json
from collections.abc import AsyncIterator
from dataclasses import asdict, replace
from functools import partial
from typing import Any, TypeVar

from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import BaseModel, ValidationError
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from ragctl.contract import VERSION, requests
from ragctl.contract.errors import InputError, RagctlError
from ragctl.contract.events import Interim, Progress
from ragctl.contract.fields import DocumentRow, ExtractResult
from ragctl.contract.results import AskResult, Statement
from ragctl.contract.timeline import CancelledError
from ragctl.server import hosting, replies
from ragctl.server.bodies import ChatBody, EmbeddingsBody, ExtractBody, HostedBody, SearchBody, explained
from ragctl.server.browsing import Browsing
from ragctl.server.dispatch import Dispatcher
from ragctl.server.metrics import Metrics
from ragctl.server.offer import require_offered
from ragctl.server.relay import Relay
from ragctl.server.replies import json_response
from ragctl.server.titles import title_asked_for

MAX_BODY_BYTES = 1 << 20
MAX_EMBEDDINGS_BODY_BYTES = 16 << 20  # 8 KiB for each input of a full batch
MAX_CHAT_BODY_BYTES = 32 << 20  # a front end sends every picture of a conversation again with each question
_UNBUFFERED = {"Cache-Control": "no-cache, no-store", "X-Accel-Buffering": "no"}

_Body = TypeVar("_Body", bound=BaseModel)


class Routes:
    """Starlette runs the plain methods on a thread, so reading the index does not hold up the loop."""

    def __init__(self, dispatcher: Dispatcher) -> None:
        self._dispatcher = dispatcher
        self._service = dispatcher.service
        self._metrics = Metrics(dispatcher)
        self._watchers: set[asyncio.Task[None]] = set()  # the loop holds its tasks only weakly

    def table(self) -> list[Route]:
        return [
            Route("/v1/chat/completions", self.chat, methods=["POST"]),
            Route("/v1/embeddings", self.embeddings, methods=["POST"]),
            Route("/v1/models", self.models),
            Route("/v1/models/{name:path}", self.model),
            Route("/search", self.search, methods=["POST"]),
            Route("/extract", self.extract, methods=["POST"]),
            *(
                Route(f"/index/{name}", partial(self.hosted, name), methods=["POST"], name=name)
                for name in hosting.OPERATIONS
            ),
            Route("/healthz", self.health),
            Route("/metrics", self.metrics),
            *Browsing(self._dispatcher).table(),
        ]

    async def chat(self, request: Request) -> Response:
        body = await _read(request, ChatBody, MAX_CHAT_BODY_BYTES)
        completion = replies.Completion(self._service.generator_name(), body, str(request.base_url))
        if title := title_asked_for(body.turns()):
            if body.stream:
                return _streamed(_each(completion.plain_chunks(title)))
            return json_response(completion.plain(title))
        relay = self._start(request, body.request())
        if body.messages[-1].has_more_than_text:
            relay.notices.append("Only the message's text was read, and not what came with it.")
        if not body.stream:
            return json_response(completion.whole(await relay.result(), relay.notices))
        # The head waits for the first piece, so that a failure before it still gets its own status.
        pieces = _pieces(completion, relay, with_interim=body.interim)
        first = await anext(pieces, None)
        if first is None:
            await relay.result()
        return _streamed(_chunks(completion, relay, first, pieces))

    async def embeddings(self, request: Request) -> Response:
        body = await _read(request, EmbeddingsBody, MAX_EMBEDDINGS_BODY_BYTES)
        result = await self._start(request, body.request()).result()
        if body.dimensions not in (None, width := len(result.vectors[0])):
            raise InputError(
                "bad_request", f"{result.model} has {width} dimensions.", "Leave out `dimensions`."
            )
        return json_response(replies.embeddings(result, as_base64=body.encoding_format == "base64"))

    async def search(self, request: Request) -> Response:
        body = await _read(request, SearchBody)
        relay = self._start(request, body.request())
        return json_response(asdict(await relay.result()) | {"notices": relay.notices})

    async def extract(self, request: Request) -> Response:
        body = await _read(request, ExtractBody)
        relay = self._start(request, body.request())
        if body.stream:
            return _streamed(_rows(relay))
        return json_response(asdict(await relay.result()) | {"notices": relay.notices})

    async def hosted(self, operation: str, request: Request) -> Response:
        body = await _read(
            request,
            HostedBody,
            MAX_EMBEDDINGS_BODY_BYTES if operation == "private_scores" else MAX_BODY_BYTES,
        )
        work = partial(hosting.hosted, operation, body)
        relay = self._watched(
            request, Relay(partial(self._dispatcher.admit, hosting.kind_of(operation), work))
        )
        return json_response({"result": await relay.result(), "notices": relay.notices})

    def models(self, _: Request) -> Response:
        return json_response(
            {"object": "list", "data": [replies.model(name) for name in self._model_names()]}
        )

    def model(self, request: Request) -> Response:
        names, wanted = self._model_names(), request.path_params["name"]
        return json_response(replies.model(wanted if wanted in names else names[0]))

    async def health(self, _: Request) -> Response:
        return json_response({"status": "ok", "version": VERSION})

    def metrics(self, _: Request) -> Response:
        return Response(self._metrics.render(), media_type=CONTENT_TYPE_LATEST)

    def _model_names(self) -> list[str]:
        return [self._service.generator_name(), self._service.embedder_name()]

    def _start(self, request: Request, asked: requests.Request) -> Relay[Any]:
        if isinstance(asked, requests.AskRequest | requests.QueryRequest | requests.ExtractRequest):
            require_offered(self._service.settings, asked.collections)
        return self._watched(request, Relay(partial(self._dispatcher.run, asked)))

    def _watched(self, request: Request, relay: Relay[Any]) -> Relay[Any]:
        watcher = asyncio.create_task(_cancel_on_disconnect(request, relay))
        self._watchers.add(watcher)
        watcher.add_done_callback(self._watchers.discard)
        return relay


async def _read(request: Request, shape: type[_Body], limit: int = MAX_BODY_BYTES) -> _Body:
    data = bytearray()
    async for piece in request.stream():
        data += piece
        if len(data) > limit:
            raise InputError("body_too_large", f"The body is over {limit:,} bytes.", "Send less at once.")
    try:
        # A file's name need not be valid Unicode, and only Python's parser keeps one that is not.
        return (
            shape.model_validate(json.loads(data)) if shape is HostedBody else shape.model_validate_json(data)
        )
    except ValidationError as error:
        raise explained(error) from None
    except (ValueError, RecursionError):
        raise InputError("bad_request", "The body is not JSON.") from None


async def _cancel_on_disconnect(request: Request, relay: Relay[Any]) -> None:
    """ASGI also reports a disconnect once the response is complete, so this always ends."""
    while (await request.receive())["type"] != "http.disconnect":
        pass
    relay.cancel()


async def _pieces(
    completion: replies.Completion, relay: Relay[AskResult], *, with_interim: bool
) -> AsyncIterator[replies.Json]:
    async for event in relay.events():
        if isinstance(event, Statement):
            yield completion.statement(event)
        elif with_interim and isinstance(event, Interim | Progress):
            yield completion.chunk() | {
                "interim" if isinstance(event, Interim) else "progress": asdict(event)
            }


async def _chunks(
    completion: replies.Completion,
    relay: Relay[AskResult],
    first: replies.Json | None,
    rest: AsyncIterator[replies.Json],
) -> AsyncIterator[replies.Json]:
    yield completion.chunk(role="assistant", content="")
    if first:
        yield first
        async for piece in rest:
            yield piece
    for chunk in completion.last_chunks(await relay.result(), relay.notices):
        yield chunk


async def _rows(relay: Relay[ExtractResult]) -> AsyncIterator[replies.Json]:
    async for event in relay.events():
        if isinstance(event, DocumentRow | Progress):
            yield {"row" if isinstance(event, DocumentRow) else "progress": asdict(event)}
    yield {"result": asdict(replace(await relay.result(), rows=[])) | {"notices": relay.notices}}


async def _each(chunks: list[replies.Json]) -> AsyncIterator[replies.Json]:
    for chunk in chunks:
        yield chunk


def _streamed(chunks: AsyncIterator[replies.Json]) -> Response:
    return StreamingResponse(_as_events(chunks), headers=_UNBUFFERED, media_type="text/event-stream")


async def _as_events(chunks: AsyncIterator[replies.Json]) -> AsyncIterator[str]:
    try:
        async for chunk in chunks:
            yield f"data: {json.dumps(chunk)}\n\n"
    except RagctlError as error:  # too late for a status; OpenAI's clients raise on such an event
        yield f"data: {json.dumps(replies.failure(error))}\n\n"
    except CancelledError:
        return
    yield "data: [DONE]\n\n"
