"""A document's bytes as text. chardet names the encoding, and the user's choice overrules any but Unicode."""

import io
import re
from typing import IO

from ragctl.contract.errors import InputError

_SAMPLE_BYTES = 16 << 20  # the first byte outside ASCII may come late
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f]")
# Colour codes, and the hole that a power cut leaves in a log, say nothing about what a file is.
_NOISE = re.compile(rb"\x1b\[[\d;?]*[A-Za-z]|\0{8,}")


def open_text(file: IO[bytes], encoding: str | None, *, markup: bool = False) -> IO[str]:
    """`file` as text in which every line ends in a bare line feed."""
    from chardet import EncodingEra, detect

    # Given all that it knows, chardet reads short files as rare code pages. But markup may declare an ISO one.
    era = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO if markup else EncodingEra.MODERN_WEB
    file.seek(0)
    sample = _NOISE.sub(b"", file.read(_SAMPLE_BYTES + 1))
    found = detect(sample, encoding_era=era, max_bytes=_SAMPLE_BYTES, compat_names=False)["encoding"]
    file.seek(0)
    if found is None or found == "ascii":
        found = "utf-8"
    return io.TextIOWrapper(file, found if found.startswith("utf") else encoding or found, errors="replace")


def decode(data: bytes, encoding: str | None, *, markup: bool = False) -> str:
    return open_text(io.BytesIO(data), encoding, markup=markup).read()


def require_encoding(name: str) -> None:
    try:
        "".encode(name)
    except LookupError:
        hint = "Give a name such as cp1252 or shift_jis."
        raise InputError("unknown_encoding", f"{name!r} is not a text encoding.", hint) from None


def is_text(head: bytes) -> bool:
    """About one random byte in eleven is a control character. chardet alone calls a coloured log binary."""
    if not _CONTROL.search(head.decode("latin-1")):
        return True
    if b"\n" in head and not _CONTROL.search(_NOISE.sub(b"", head).decode("latin-1")):
        return True
    text = decode(head, None)  # UTF-16 is full of such bytes
    return len(_CONTROL.findall(text)) <= max(1, len(text) // 50)
