"""The URL of an index on another machine, which may hold a password that is never to be shown."""

import re
from urllib.parse import unquote

from ragctl.contract.errors import InputError

POSTGRES = ("postgresql://", "postgres://")
HTTP = ("http://", "https://")

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]+://")  # one letter would be a Windows drive
_PASSWORD_PARAMETER = re.compile(r"(password\s*=).*", re.IGNORECASE)
_PASSWORD_BEFORE_HOST = re.compile(r"(://[^:/]*:).*@")


def is_url(text: str) -> bool:
    return _SCHEME.match(text) is not None


def checked_url(url: str, schemes: tuple[str, ...] = POSTGRES + HTTP) -> str:
    if not url.startswith(schemes):
        raise InputError(
            "bad_url",
            f"{without_passwords(url)} is no place for an index.",
            f"Start it with {' or '.join(schemes)}.",
        )
    authority, rest = re.split(r"(?=[/?#]|$)", url.partition("://")[2], maxsplit=1)
    # Parsers would take a piece of such a password for the host or the database, and name it in their errors.
    if authority.count("@") > 1 or (":" in authority and "@" not in authority and "@" in rest):
        raise InputError(
            "bad_url", "The URL's password has one of @ / ? #.", "Write them as %40 %2F %3F %23."
        )
    return url


def without_passwords(text: str) -> str:
    """It hides too much rather than too little, since a malformed URL has no sure end to its password."""
    return _PASSWORD_BEFORE_HOST.sub(r"\1***@", _PASSWORD_PARAMETER.sub(r"\1***", text))


def stripped_of_passwords(url: str) -> str:
    """A checked URL that still leads to its server."""
    base, _, query = url.partition("?")
    kept = [
        pair for pair in query.split("&") if pair and not unquote(pair).partition("=")[0].endswith("password")
    ]
    return re.sub(r"(://[^:/@]*):[^/@]*@", r"\1@", base) + f"?{'&'.join(kept)}" * bool(kept)
