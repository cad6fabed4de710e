"""`ragctl serve`."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Annotated

from typer import Option

from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session
from ragctl.cli.terminal import tell
from ragctl.contract.errors import InputError, missing_extra
from ragctl.contract.results import ServeResult
from ragctl.server import Limits
from ragctl.server.offer import offered_collections, own_collections

if TYPE_CHECKING:
    from ragctl.server.dispatch import Dispatcher

_LIMITS = Limits()


@with_session(several=True)
def serve(
    session: Session,
    http: Annotated[
        str | None,
        Option(
            "--http",
            metavar="HOST:PORT",
            help="Also serve a page and OpenAI's API. A bare PORT is on loopback.",
        ),
    ] = None,
    mcp: Annotated[bool, Option("--mcp", help="Serve MCP tools on stdin and stdout instead.")] = False,
    allow_host: Annotated[
        list[str] | None,
        Option("--allow-host", metavar="NAME", help="A name by which HTTP clients reach the server."),
    ] = None,
    concurrency: Annotated[
        int, Option("--concurrency", metavar="N", min=1, help="Answers in progress at once.")
    ] = _LIMITS.concurrency,
    queue: Annotated[
        int, Option("--queue", metavar="N", min=0, help="Answers that may wait; more are refused.")
    ] = _LIMITS.queue,
) -> ExitCode:
    """Keep the models loaded. While it runs, query and ask use it by themselves."""
    from ragctl.server.dispatch import Dispatcher

    if mcp and (http is not None or session.as_json):
        raise InputError("usage", "--mcp goes with neither --http nor --json.", "Run it by itself.")
    if allow_host and http is None:
        raise InputError("usage", "--allow-host applies to HTTP.", "Add --http PORT.")
    dispatcher = Dispatcher(session.service, Limits(concurrency, queue))
    stopped = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopped.set())
    with ExitStack() as stack:
        if mcp:
            # Each client starts its own, so it leaves the home's socket alone, and loads a model only when asked.
            with _serve_extra("--mcp"):
                from ragctl.server.mcp import serve_in_background

            serve_in_background(dispatcher, stopped)
            address = "stdio"
        else:
            address = stack.enter_context(_on_sockets(session, dispatcher, http, allow_host or []))
        if not session.quiet:
            tell(f"Serving on {address}. Ctrl-C stops it.")
        while not stopped.wait(0.2):  # on Windows a wait with no timeout does not see Ctrl-C
            pass
    dispatcher.wait_until_idle()
    return session.finish(ServeResult(address), lambda _: None)


@contextmanager
def _on_sockets(
    session: Session, dispatcher: "Dispatcher", address: str | None, allowed_hosts: list[str]
) -> Iterator[str]:
    from ragctl.server import access, local

    with ExitStack() as stack:
        if address is not None:
            with _serve_extra("--http"):
                from ragctl.server import http

            # Bound first, so that a bad address fails before the models load.
            listener, rules = access.listen(address, os.environ.get("RAGCTL_TOKEN"), allowed_hosts)
            stack.enter_context(listener)
        reached_at = stack.enter_context(local.serving(session.service, dispatcher))
        session.follow(session.service.warm_up())
        if address is not None:
            reached_at = access.url_of(listener)
            stack.enter_context(http.serving(dispatcher, listener, rules))
            _tell_what_else_is_offered(session)
        yield reached_at


def _tell_what_else_is_offered(session: Session) -> None:
    """Even under --quiet, since the token opens these too."""
    settings = session.service.settings
    if others := [n for n in offered_collections(settings) if n and n not in own_collections(settings)]:
        tell(
            f"HTTP clients can also choose: {', '.join(others)}. --collection limits them to those that it names."
        )


@contextmanager
def _serve_extra(flag: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise missing_extra("serve", f"serve {flag}") from error
