"""The HTTP server's secrets in the home: its lasting token, and the one that the owner's commands find.

A port says nothing of who listens on it, so the lasting token is never sent unasked. The owner's commands send
another, only to the address that the server holds, and it is worthless once that server has ended.
"""

import ipaddress
import json
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from ragctl.contract.errors import RefusedError
from ragctl.host.charset import decode_unicode

_DEFAULT_PORTS = {"http": 80, "https": 443}


class Login(NamedTuple):
    token: str | None
    address: str | None = None  # the IP address to connect to, whatever else the server's name stands for


def new_token() -> str:
    return secrets.token_hex(24)


def private_folder(home: Path) -> Path:
    folder = home / "server"
    folder.mkdir(0o700, parents=True, exist_ok=True)
    folder.chmod(0o700)
    return folder


def token_file(home: Path) -> Path:
    return home / "server" / "token"


def lasting_token(home: Path) -> str:
    """It is made on first use."""
    path = token_file(home)
    try:
        private_folder(home)
        path.touch(0o600)
        if not (token := decode_unicode(path.read_bytes()).strip()):
            path.write_text(token := new_token(), "utf-8")
    except (OSError, ValueError) as error:
        raise RefusedError(
            "token_unreadable", f"Cannot keep a token in {path}: {error}.", "Remove it, or set RAGCTL_TOKEN."
        ) from error
    return token


@contextmanager
def announced(home: Path, url: str, token: str) -> Iterator[None]:
    """Until the block ends, `own_login` gives `token` for the server that is bound at `url`."""
    path = private_folder(home) / "http.json"
    path.touch(0o600)
    path.write_text(json.dumps({"url": url, "token": token}), "utf-8")
    try:
        yield
    finally:
        path.unlink(missing_ok=True)


def own_login(home: Path, url: str) -> Login:
    """It has no token unless `url` leads to this home's server."""
    try:
        record = json.loads((home / "server" / "http.json").read_bytes())
        own, wanted = urlsplit(record["url"]), urlsplit(url)
        if (wanted.scheme, wanted.port or _DEFAULT_PORTS[wanted.scheme]) != (own.scheme, own.port):
            return Login(None)
        bound = ipaddress.ip_address(own.hostname)
        family = socket.AF_INET if bound.version == 4 else socket.AF_INET6
        for *_, place in socket.getaddrinfo(wanted.hostname, own.port, family):
            address = ipaddress.ip_address(place[0])
            if address == bound or (bound.is_unspecified and address.is_loopback):
                return Login(record["token"], str(address))
    except (OSError, ValueError):  # no server of ours; a bad URL is reported when it is opened
        pass
    return Login(None)
