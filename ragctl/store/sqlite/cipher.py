"""Keys and connections for an encrypted index. The file is a standard SQLCipher 4 database."""

import hashlib
import secrets
import sqlite3
import unicodedata
from contextlib import closing
from functools import lru_cache
from pathlib import Path
from typing import Any

from ragctl.contract.errors import RefusedError, missing_extra

_SALT_BYTES = 16  # the start of the file
_ITERATIONS = 256_000


def driver() -> Any:
    try:
        import sqlcipher3
    except ImportError as error:
        raise missing_extra("encrypt", "An encrypted index") from error
    return sqlcipher3


def require_passphrase(passphrase: str | None, folder: Path) -> str:
    if not passphrase:
        raise RefusedError(
            "key_missing", f"The index in {folder} needs a passphrase.", "Set RAGCTL_KEY_FILE or RAGCTL_KEY."
        )
    return passphrase


def key_for(file: Path, passphrase: str) -> str:
    """The key of `file`, which may still be empty, as SQLCipher's literal.

    SQLCipher would derive the same key, but again for every connection, and that is slow by design.
    """
    salt = _salt_of(file) or secrets.token_bytes(_SALT_BYTES)
    return f"\"x'{_derive(passphrase, salt).hex()}{salt.hex()}'\""


def unlock(connection: sqlite3.Connection, key: str, folder: Path) -> None:
    connection.execute(f"PRAGMA key = {key}")
    connection.execute("PRAGMA cipher_log_level = NONE")
    try:
        connection.execute("PRAGMA schema_version").fetchone()
    except driver().DatabaseError as error:
        if "not a database" not in str(error):
            raise
        raise RefusedError(
            "wrong_key",
            f"The passphrase does not open the index in {folder}.",
            "Check RAGCTL_KEY_FILE or RAGCTL_KEY.",
        ) from None
    connection.execute("PRAGMA temp_store = MEMORY")  # SQLite's temporary files are not encrypted


def _salt_of(file: Path) -> bytes:
    """Asked of SQLCipher: opening and closing the file ourselves would drop this process's POSIX locks on it."""
    if not file.stat().st_size:
        return b""
    with closing(driver().connect(file)) as connection:
        connection.execute(f"PRAGMA key = \"x'{bytes(32).hex()}'\"")
        return bytes.fromhex(connection.execute("PRAGMA cipher_salt").fetchone()[0])


@lru_cache(maxsize=8)
def _derive(passphrase: str, salt: bytes) -> bytes:
    # Keyboards differ in how they compose an accent.
    secret = unicodedata.normalize("NFC", passphrase).encode(errors="surrogateescape")
    return hashlib.pbkdf2_hmac("sha512", secret, salt, _ITERATIONS, 32)
