"""Who may reach the HTTP server: the address it binds, whether in the clear, the names it answers to, and the token."""

import ipaddress
import secrets
import socket
import ssl
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ragctl.config.tokens import new_token
from ragctl.contract.errors import InputError, RefusedError

_LOOPBACK = "127.0.0.1"
_EVERY_ADDRESS = {"0.0.0.0": _LOOPBACK, "::": "::1"}  # each with one of those that it stands for


@dataclass(frozen=True)
class Access:
    token: str | None = field(repr=False)
    names: frozenset[str] | None  # accepted beside the loopback names; None accepts any
    tls: ssl.SSLContext | None
    url: str  # of the address that is bound
    page_url: str  # the same, as a browser can open it
    owners_token: str = field(default_factory=new_token, repr=False)  # for this run only

    def check_source(self, headers: Mapping[str, str]) -> None:
        # A web page can reach a loopback port by pointing its own name at it, which shows in Host,
        # or by posting across sites, which shows in Origin.
        if not self._accepts(f"//{headers.get('host', '')}"):
            raise RefusedError(
                "bad_host", "The server does not answer to this Host.", "Start it with --allow-host NAME."
            )
        if "origin" in headers and not self._accepts(headers["origin"]):
            raise RefusedError(
                "bad_origin",
                "Pages of this Origin may not call the server.",
                "Start it with --allow-host NAME.",
            )

    def check_token(self, headers: Mapping[str, str]) -> None:
        given = headers.get("authorization", "")
        if self.token and not (_bears(given, self.token) or _bears(given, self.owners_token)):
            raise RefusedError(
                "invalid_api_key",
                "The bearer token is missing or wrong.",
                "Send `Authorization: Bearer TOKEN`, with the server's RAGCTL_TOKEN or the one that it printed.",
            )

    def _accepts(self, url: str) -> bool:
        try:
            name = urlsplit(url).hostname or ""
        except ValueError:
            return False
        return self.names is None or name in self.names or _is_loopback(name)


def listen(
    address: str,
    token: str | None,
    allowed_hosts: Sequence[str],
    tls: ssl.SSLContext | None = None,
    *,
    plain_http: bool = False,
) -> tuple[socket.socket, Access]:
    """Bind `HOST:PORT`, or a bare port on loopback. Port 0 takes a free one."""
    host, _, port = address.rpartition(":")
    host = host.strip("[]") or _LOOPBACK
    if not (port.isdecimal() and int(port) < 1 << 16):
        raise InputError("bad_option", f"--http is {address}.", "Give PORT or HOST:PORT, such as 8080.")
    try:
        family, _, _, _, place = socket.getaddrinfo(host, int(port), type=socket.SOCK_STREAM)[0]
        is_private = _is_loopback(str(place[0]))
        if not (is_private or token):
            raise RefusedError(
                "token_required",
                f"Serving on {host} would open the documents to other machines.",
                f"Leave out --no-token, or serve on {_LOOPBACK}.",
            )
        if not (is_private or tls or plain_http):
            raise RefusedError(
                "tls_required",
                f"Serving on {host} would send the token and the documents over the network in the clear.",
                "Add --tls-cert and --tls-key, or --plain-http behind a TLS proxy or on a network that you trust.",
            )
        listener = socket.create_server(place, family=family)
    except (OSError, UnicodeError) as error:
        raise RefusedError(
            "cannot_listen", f"Cannot listen on {address}: {error}.", "Choose another address or port."
        ) from error
    # Accepted sockets inherit this. Without it a reply's body waits for the client to acknowledge its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # On a network the server cannot know all of its names, and the token already keeps web pages out.
    names = (
        frozenset(name.lower() for name in (host, *allowed_hosts)) if is_private or allowed_hosts else None
    )
    bound, bound_port = listener.getsockname()[:2]
    shown = bound
    if tls:  # a certificate is good only for its names
        shown = allowed_hosts[0] if allowed_hosts else host
    if shown in _EVERY_ADDRESS:
        shown = socket.gethostname() if tls else _EVERY_ADDRESS[shown]
    scheme = "https" if tls else "http"
    return listener, Access(
        token, names, tls, _url(scheme, bound, bound_port), _url(scheme, shown, bound_port)
    )


def _url(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://[{host}]:{port}" if ":" in host else f"{scheme}://{host}:{port}"


def _is_loopback(name: str) -> bool:
    try:
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _bears(authorization: str, token: str) -> bool:
    scheme, _, given = authorization.partition(" ")
    # Headers arrive decoded as Latin-1, so this gives back the bytes that were sent.
    return scheme.lower() == "bearer" and secrets.compare_digest(given.encode("latin-1"), token.encode())
