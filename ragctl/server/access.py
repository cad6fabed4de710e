"""Who may reach the HTTP server: the address it binds, the names it answers to, and the bearer token."""

import ipaddress
import secrets
import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ragctl.contract.errors import InputError, RefusedError

_LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Access:
    token: str | None = field(repr=False)
    names: frozenset[str] | None  # accepted beside the loopback names; None accepts any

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
        if self.token and not _bears(headers.get("authorization", ""), self.token):
            raise RefusedError(
                "invalid_api_key",
                "The bearer token is missing or wrong.",
                "Send the server's RAGCTL_TOKEN as `Authorization: Bearer TOKEN`.",
            )

    def _accepts(self, url: str) -> bool:
        try:
            name = urlsplit(url).hostname or ""
        except ValueError:
            return False
        return self.names is None or name in self.names or _is_loopback(name)


def listen(address: str, token: str | None, allowed_hosts: Sequence[str]) -> tuple[socket.socket, Access]:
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
                f"Set RAGCTL_TOKEN to a secret, or serve on {_LOOPBACK}.",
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
    return listener, Access(token, names)


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _is_loopback(name: str) -> bool:
    try:
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _bears(authorization: str, token: str) -> bool:
    scheme, _, given = authorization.partition(" ")
    # Headers arrive decoded as Latin-1, so this gives back the bytes that were sent.
    return scheme.lower() == "bearer" and secrets.compare_digest(given.encode("latin-1"), token.encode())
