"""A URL as psql takes it, in asyncpg's terms. asyncpg would send the server each parameter that it does not know."""

import os
import socket
import ssl
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

CONNECT_SECONDS = 3.0

_VARIABLES = {
    "channel_binding": "PGCHANNELBINDING",
    "gssencmode": "PGGSSENCMODE",
    "sslcert": "PGSSLCERT",
    "sslkey": "PGSSLKEY",
    "sslrootcert": "PGSSLROOTCERT",
}
_TCP_OPTIONS = {
    "keepalives_idle": "TCP_KEEPIDLE",
    "keepalives_interval": "TCP_KEEPINTVL",
    "keepalives_count": "TCP_KEEPCNT",
    "tcp_user_timeout": "TCP_USER_TIMEOUT",
}
# The connection is as safe without these.
_PREFERENCES = (
    "client_encoding",
    "fallback_application_name",
    "gssdelegation",
    "load_balance_hosts",
    "max_protocol_version",
    "min_protocol_version",
    "sslcompression",
    "sslkeylogfile",
    "sslsni",
)
# Protections that asyncpg lacks, each with the values that do not demand it.
_PROTECTIONS = {
    "gssencmode": ("disable", "prefer"),
    "require_auth": (),
    "requirepeer": (),
    "sslcertmode": ("allow",),
    "sslcrldir": (),
}


class Parameters:
    def __init__(self, url: str) -> None:
        """Raises ValueError for what cannot be honoured, and OSError for a certificate that cannot be read."""
        base, _, query = url.partition("?")
        given = {name: os.environ[variable] for name, variable in _VARIABLES.items() if os.getenv(variable)}
        given |= parse_qsl(query)
        for name in _PREFERENCES:
            given.pop(name, None)
        for name, harmless in _PROTECTIONS.items():
            if (value := given.pop(name, None)) and value not in harmless:
                raise ValueError(
                    f"ragctl cannot honour {name}={value}; sslmode=verify-full also secures the link"
                )
        if address := given.pop("hostaddr", None):
            if "host" in given or urlsplit(base).hostname:
                raise ValueError("ragctl takes a host or hostaddr, but not both")
            given["host"] = address
        self.timeout = _number(given, "connect_timeout") or CONNECT_SECONDS
        self.tls = _tls(given)
        self._keeps_alive = given.pop("keepalives", None) != "0"
        self._tcp_options = {option: _number(given, name) for name, option in _TCP_OPTIONS.items()}
        self.dsn = f"{base}?{urlencode(given)}"

    def tune(self, link: Any) -> None:
        """`link` is a TCP socket. As in libpq, an option that this system lacks has no effect."""
        link.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, self._keeps_alive)
        for option, value in self._tcp_options.items():
            if value and hasattr(socket, option):
                link.setsockopt(socket.IPPROTO_TCP, getattr(socket, option), value)


def _number(given: dict[str, str], name: str) -> int:
    """Takes it out of `given`. 0 stands for the default."""
    value = given.pop(name, "")
    return int(value) if value.isdecimal() else 0


def _tls(given: dict[str, str]) -> ssl.SSLContext | None:
    """None leaves TLS to asyncpg, which knows neither the system's certificates nor channel binding."""
    if given.pop("requiressl", None) == "1":
        given.setdefault("sslmode", "require")
    binding = given.pop("channel_binding", "prefer")
    if binding not in ("disable", "prefer", "require"):
        raise ValueError("channel_binding must be disable, prefer or require")
    if binding == "require":  # it shuts out a man in the middle, and so does a verified certificate
        given["sslmode"] = "verify-full"
        given.setdefault("sslrootcert", "system")
    if given.get("sslrootcert") != "system":
        return None
    if given.get("sslmode", "verify-full") != "verify-full":
        raise ValueError("sslrootcert=system needs sslmode=verify-full")
    context = ssl.create_default_context()
    context.set_alpn_protocols(["postgresql"])
    if given.get("ssl_min_protocol_version") == "TLSv1.3":
        context.minimum_version = ssl.TLSVersion.TLSv1_3
    if revoked := given.get("sslcrl"):
        context.load_verify_locations(revoked)
        context.verify_flags |= ssl.VERIFY_CRL_CHECK_CHAIN
    if certificate := given.get("sslcert"):
        context.load_cert_chain(certificate, given.get("sslkey"), given.get("sslpassword", ""))
    return context
