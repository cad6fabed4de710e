"""Runs the HTTP routes under uvicorn, behind the access check, with every failure in OpenAI's shape."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import uvicorn
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import Response
from starlette.routing import Router
from starlette.types import ASGIApp, Receive, Scope, Send

from ragctl.contract.errors import InputError, RagctlError
from ragctl.contract.timeline import CancelledError
from ragctl.server import replies
from ragctl.server.access import Access
from ragctl.server.dispatch import Dispatcher
from ragctl.server.routes import Routes, json_response

_DRAIN_SECONDS = 120  # a client that never finishes its request must not hold the server for ever
_ERROR_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}}


@contextmanager
def serving(dispatcher: Dispatcher, listener: socket.socket, access: Access) -> Iterator[None]:
    """Serve on another thread until the block ends, then finish every request that has been accepted."""
    config = uvicorn.Config(
        _application(dispatcher, access),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,  # a mistaken client may put its question in the URL
        server_header=False,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="ragctl-http", daemon=True)
    thread.start()
    while thread.is_alive() and not server.started:
        thread.join(0.01)
    if not server.started:
        raise RuntimeError("uvicorn did not start")
    try:
        yield
    finally:
        server.should_exit = True
        thread.join()


def _application(dispatcher: Dispatcher, access: Access) -> ASGIApp:
    router = Router(Routes(dispatcher).table(), redirect_slashes=False)

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        scope["app"] = router  # with this set, the router raises its 404 and 405 instead of sending text
        with suppress(ClientDisconnect, CancelledError):
            try:
                access.check(Headers(scope=scope))
                await router(scope, receive, send)
            except (RagctlError, HTTPException) as error:
                await _failure(error)(scope, receive, send)

    return application


def _failure(error: RagctlError | HTTPException) -> Response:
    headers: dict[str, str] = {}
    if isinstance(error, HTTPException):
        headers.update(error.headers or {})
        code = "not_found" if error.status_code == 404 else "method_not_allowed"
        error = InputError(code, f"{error.detail}.", "Questions go to POST /v1/chat/completions.")
    status = replies.status_of(error)
    return json_response(replies.failure(error), status, headers | _ERROR_HEADERS.get(status, {}))
