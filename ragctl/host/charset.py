"""Bytes as text, for every part of ragctl. Each way is one library's decision."""

import io
from typing import IO

from ragctl.contract.errors import InputError

CODE_PAGE = "cp1252"  # of a log with a hole in it, which chardet names only if it is Unicode
_SAMPLE_BYTES = 16 << 20  # the first byte outside ASCII may come late


def detected(sample: bytes) -> str | None:
    """The encoding that chardet finds, of those that browsers know. None if it takes the bytes for binary."""
    from chardet import EncodingEra, detect

    era = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO
    found = detect(sample, encoding_era=era, max_bytes=_SAMPLE_BYTES, compat_names=False)["encoding"]
    return "utf-8" if found == "ascii" else found


def open_text(file: IO[bytes], chosen: str | None) -> IO[str]:
    """A document, whose lines all end in a bare line feed. The user's choice overrules any encoding but Unicode."""
    file.seek(0)
    found = detected(file.read(_SAMPLE_BYTES + 1)) or CODE_PAGE
    file.seek(0)
    return io.TextIOWrapper(file, found if found.startswith("utf") else chosen or found, "replace")


def decode(data: bytes, chosen: str | None) -> str:
    return open_text(io.BytesIO(data), chosen).read()


def decode_labelled(data: bytes, label: str, chosen: str | None) -> str:
    """Mailers mean a label as browsers do: ISO-8859-1 is Windows-1252. Without one, it is read as a document is."""
    import webencodings

    if label == "us-ascii":  # which is also what a part without one has
        return decode(data, chosen)
    if (meant := webencodings.lookup(label)) and meant.name != "replacement":
        return str(webencodings.decode(data, meant)[0])
    return data.decode(label, "replace") if is_encoding(label) else decode(data, chosen)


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
