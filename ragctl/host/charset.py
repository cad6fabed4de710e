"""Bytes as text, for every part of ragctl. Each way is one library's decision."""

import io
import re
from typing import IO

from ragctl.contract.errors import InputError

_SAMPLE_BYTES = 16 << 20  # the first byte outside ASCII may come late
# A terminal's colours, and the hole that a power cut leaves in a log, are no part of its text.
NOT_TEXT = re.compile(rb"\x1b\[[\d;?]*[A-Za-z]|\0{8,}")


def detected(sample: bytes, *, markup: bool = False) -> str:
    """The encoding that chardet finds."""
    from chardet import EncodingEra, detect

    # Given all that it knows, chardet reads short files as rare code pages. But markup may declare an ISO one.
    era = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO if markup else EncodingEra.MODERN_WEB
    found = detect(NOT_TEXT.sub(b"", sample), encoding_era=era, max_bytes=_SAMPLE_BYTES, compat_names=False)
    return (found["encoding"] or "ascii").replace("ascii", "utf-8")


def open_text(file: IO[bytes], chosen: str | None, *, markup: bool = False) -> IO[str]:
    """A document, whose lines all end in a bare line feed. The user's choice overrules any encoding but Unicode."""
    file.seek(0)
    found = detected(file.read(_SAMPLE_BYTES + 1), markup=markup)
    file.seek(0)
    return io.TextIOWrapper(file, found if found.startswith("utf") else chosen or found, errors="replace")


def decode(data: bytes, chosen: str | None, *, markup: bool = False) -> str:
    return open_text(io.BytesIO(data), chosen, markup=markup).read()


def decode_labelled(data: bytes, label: str, chosen: str | None) -> str:
    """Mailers mean a label as browsers do: ISO-8859-1 is Windows-1252. Without one, it is read as a document is."""
    import webencodings

    meant = webencodings.lookup(label) if label != "us-ascii" else None
    if meant and meant.name != "replacement":
        return str(webencodings.decode(data, meant)[0])
    return (
        data.decode(label, "replace") if label != "us-ascii" and is_encoding(label) else decode(data, chosen)
    )


def unicode_of(head: bytes) -> str:
    """UTF-8, or the UTF-16 that Windows PowerShell's `>` writes."""
    import webencodings

    return str(webencodings.decode(head, "utf-8")[1].name)


def decode_unicode(raw: bytes) -> str:
    """What a user typed. Never a guess: passphrases depend on it."""
    return raw.decode(unicode_of(raw)).removeprefix("\ufeff")


def is_encoding(name: str) -> bool:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        return False
    return True


def require_encoding(name: str) -> None:
    if not is_encoding(name):
        hint = "Give a name such as cp1252 or shift_jis."
        raise InputError("unknown_encoding", f"{name!r} is not a text encoding.", hint)
