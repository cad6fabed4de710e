"""`ragctl serve`."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from urllib.parse import quote

from typer import Option

from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session
from ragctl.cli.terminal import tell
from ragctl.config import Settings, collection_names
from ragctl.config.tokens import lasting_token, token_file
from ragctl.contract.errors import InputError, missing_extra
from ragctl.contract.results import ServeResult
from ragctl.contract.urls import without_passwords
from ragctl.server import Limits
from ragctl.server.offer import offered_collections

if TYPE_CHECKING:
    import socket

    from ragctl.server.access import Access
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
    no_token: Annotated[
        bool, Option("--no-token", help="Let every user of this machine in, on loopback, with no token.")
    ] = False,
    tls_cert: Annotated[
        Path | None, Option("--tls-cert", metavar="FILE", help="Serve HTTPS with this PEM certificate chain.")
    ] = None,
    tls_key: Annotated[
        Path | None, Option("--tls-key", metavar="FILE", help="The certificate's private key, in PEM.")
    ] = None,
    plain_http: Annotated[
        bool, Option("--plain-http", help="Serve other machines without TLS, as behind a proxy.")
    ] = False,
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
    web = _Web(http, allow_host or [], no_token, tls_cert, tls_key, plain_http)
    dispatcher = Dispatcher(session.service, Limits(concurrency, queue))
    stopped = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopped.set())
    with ExitStack() as stack:
        if mcp:
            # Each client starts its own, so it leaves the home's socket alone, and loads a model only when asked.
            with _serve_extra("--mcp"):
                from ragctl.server.mcp import serve_in_background

            serve_in_background(dispatcher, stopped)
            address, remarks = "stdio", [_offer(session.settings)]
        else:
            address, remarks = stack.enter_context(_on_sockets(session, dispatcher, web))
        if not session.quiet:
            tell("\n".join([f"Serving on {address}. Ctrl-C stops it.", *remarks]))
        while not stopped.wait(0.2):  # on Windows a wait with no timeout does not see Ctrl-C
            pass
    dispatcher.wait_until_idle()
    return session.finish(ServeResult(address), lambda _: None)


@dataclass(frozen=True)
class _Web:
    """The flags that concern HTTP."""

    address: str | None
    allowed_hosts: list[str]
    no_token: bool
    tls_cert: Path | None
    tls_key: Path | None
    plain_http: bool

    def __post_init__(self) -> None:
        flags = {
            "--allow-host": self.allowed_hosts,
            "--no-token": self.no_token,
            "--tls-cert": self.tls_cert,
            "--tls-key": self.tls_key,
            "--plain-http": self.plain_http,
        }
        if self.address is None and (given := [flag for flag, value in flags.items() if value]):
            raise InputError("usage", f"{given[0]} applies to HTTP.", "Add --http PORT.")
        if bool(self.tls_cert) != bool(self.tls_key):
            raise InputError("usage", "--tls-cert and --tls-key go together.", "Give both.")
        if self.tls_cert and self.plain_http:
            raise InputError("usage", "--plain-http and --tls-cert contradict each other.", "Leave out one.")

    def listen(self, settings: Settings) -> tuple["socket.socket", "Access"]:
        from ragctl.server import access
        from ragctl.server.tls import server_context

        assert self.address is not None
        tls = server_context(self.tls_cert, self.tls_key) if self.tls_cert and self.tls_key else None
        token = None if self.no_token else settings.token or lasting_token(settings.home)
        return access.listen(self.address, token, self.allowed_hosts, tls, plain_http=self.plain_http)


@contextmanager
def _on_sockets(session: Session, dispatcher: "Dispatcher", web: _Web) -> Iterator[tuple[str, list[str]]]:
    """Gives the address, and what else the user is to be told."""
    from ragctl.server import local

    with ExitStack() as stack:
        if web.address is not None:
            with _serve_extra("--http"):
                from ragctl.server import http

            # Bound first, so that a bad address fails before the models load.
            listener, rules = web.listen(session.settings)
            stack.enter_context(listener)
        warm_socket = stack.enter_context(local.serving(session.service, dispatcher))
        # A first start may download for half an hour, and a stop must not wait for that.
        once_serving = signal.signal(signal.SIGTERM, signal.default_int_handler)
        session.follow(session.service.warm_up())
        signal.signal(signal.SIGTERM, once_serving)
        if web.address is None:
            yield warm_socket, []
        else:
            stack.enter_context(http.serving(dispatcher, listener, rules))
            yield rules.url, [_offer(session.settings), *_way_in(session.settings, rules)]


def _offer(settings: Settings) -> str:
    offered = list(filter(None, offered_collections(settings)))
    if not offered:
        return f"Index: {without_passwords(settings.remote) if settings.remote else settings.index}"
    others = [name for name in collection_names(settings) if name not in offered]
    left_out = f" (not {', '.join(others)}; --collection names each one to serve)" if others else ""
    return f"Collection{'s' * (len(offered) > 1)}: {', '.join(offered)}{left_out}"


def _way_in(settings: Settings, rules: "Access") -> list[str]:
    if not rules.token:
        return [
            f"Page: {rules.page_url}/",
            "Token: none, so every user of this machine can read the documents",
        ]
    if settings.token:  # it may be the user's secret for more than this server, and so stays out of logs
        return [f"Page: {rules.page_url}/", "Token: that of RAGCTL_TOKEN"]
    # A browser sends no fragment to the server.
    return [
        f"Page: {rules.page_url}/#token={quote(rules.token)}",
        f"Token: kept in {token_file(settings.home)}",
    ]


@contextmanager
def _serve_extra(flag: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise missing_extra("serve", f"serve {flag}") from error
