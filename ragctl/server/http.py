"""The Starlette app, run by uvicorn: the page and the routes behind the access check, and how failures are told."""

import asyncio
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from ragctl.config.tokens import announced
from ragctl.contract.errors import InputError, RagctlError
from ragctl.contract.timeline import CancelledError
from ragctl.server import originals, page, replies
from ragctl.server.access import Access
from ragctl.server.dispatch import Dispatcher
from ragctl.server.passes import Passes
from ragctl.server.replies import json_response
from ragctl.server.routes import Routes

_DRAIN_SECONDS = 120  # a client that never finishes its request must not hold the server for ever
_ERROR_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


class _Server(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Closing TLS waits 30 s for the client to agree, which an idle one never does. This ends the wait."""
        links = {
            each.transport: each.transport.get_extra_info("socket") for each in self.server_state.connections
        }
        ending = asyncio.create_task(super().shutdown(sockets))
        while not (await asyncio.wait([ending], timeout=0.2))[0]:
            for transport, link in links.items():
                if link and transport.is_closing():
                    with suppress(OSError):
                        link.shutdown(socket.SHUT_RD)
        await ending


@contextmanager
def serving(dispatcher: Dispatcher, listener: socket.socket, access: Access) -> Iterator[None]:
    """Serve on another thread until the block ends, then finish every request that has been accepted."""
    tls = access.tls
    config = uvicorn.Config(
        _application(dispatcher, access, Passes(listener.getsockname()[1])),
        ssl_context_factory=(lambda *_: tls) if tls else None,
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,  # a mistaken client may put its question in the URL
        server_header=False,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    server = _Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="ragctl-http", daemon=True)
    thread.start()
    while thread.is_alive() and not server.started:
        thread.join(0.01)
    if not server.started:
        raise RuntimeError("uvicorn did not start")
    try:
        with announced(dispatcher.service.settings.home, access.url, access.owners_token):
            yield
    finally:
        server.should_exit = True
        thread.join()


def _application(dispatcher: Dispatcher, access: Access, passes: Passes) -> Starlette:
    handlers: dict[type[Exception], Any] = {
        RagctlError: _failure,
        HTTPException: _no_route,
        ClientDisconnect: _client_left,
        CancelledError: _client_left,
    }
    app = Starlette(
        routes=[
            *Routes(dispatcher).table(),
            *page.routes(),
            Route("/originals/pass", passes.exchange, methods=["POST", "DELETE"]),
        ],
        middleware=[Middleware(page.confine), Middleware(_check_access, access, passes)],
        exception_handlers=handlers,
    )
    app.router.redirect_slashes = False
    return app


def _check_access(app: ASGIApp, access: Access, passes: Passes) -> ASGIApp:
    async def checked(scope: Scope, receive: Receive, send: Send) -> None:
        respond, request = app, Request(scope)
        try:
            access.check_source(request.headers)
            # A supervisor's probe has no token, and learns nothing of the documents.
            if not (scope["path"] == "/healthz" or page.is_public(scope["path"]) or passes.admit(request)):
                access.check_token(request.headers)
        except RagctlError as error:  # the exception handlers do not cover middleware
            respond = await _failure(request, error)
        await respond(scope, receive, send)

    return checked


async def _failure(request: Request, error: RagctlError) -> Response:
    status = replies.status_of(error)
    if request.scope["path"].startswith("/originals/") and "text/html" in request.headers.get("accept", ""):
        return originals.refusal(error, status, request)
    return json_response(replies.failure(error), status, _ERROR_HEADERS.get(status))


async def _no_route(_: Request, error: HTTPException) -> Response:
    code = "method_not_allowed" if error.status_code == 405 else "not_found"
    failure = InputError(code, f"{error.detail}.", "Questions go to POST /v1/chat/completions.")
    return json_response(replies.failure(failure), error.status_code, dict(error.headers or {}))


async def _client_left(_: Request, error: Exception) -> Response:
    return Response(status_code=499)
