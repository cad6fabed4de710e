"""Bytes to text: a byte order mark, then UTF-8, then the user's choice, then detection."""

import codecs
import io
import re
from typing import IO

from ragctl.contract.errors import InputError

_SAMPLE_BYTES = 1 << 16
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# Given all that it knows, the detector reads short files as rare code pages.
_LATIN = ("cp1250", "cp1252", "cp1254", "cp1257", "iso8859-2")
_EAST_ASIAN = ("cp932", "euc-jp", "gb18030", "big5", "cp949")
_OTHER_ALPHABETS = ("cp1251", "koi8-r", "cp1253", "cp1255", "cp1256", "cp874")
# cp1252 is by far the commonest, so it wins unless another fits clearly better.
_WESTERN_HEAD_START = 0.01
_WESTERN_WEIGHT = 1.2
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f]")
_EAST_ASIAN_STOP = re.compile("[、。，]")


def open_text(file: IO[bytes], encoding: str | None) -> IO[str]:
    """`file` as text in which every line ends in a bare line feed."""
    name = _encoding_of(file, encoding)
    file.seek(0)
    return io.TextIOWrapper(file, name, errors="replace")


def decode(data: bytes, encoding: str | None) -> str:
    return open_text(io.BytesIO(data), encoding).read()


def require_encoding(name: str) -> None:
    try:
        "".encode(name)
    except LookupError:
        hint = "Give a name such as cp1252 or shift_jis."
        raise InputError("unknown_encoding", f"{name!r} is not a text encoding.", hint) from None


def is_text(head: bytes) -> bool:
    text = head.decode(_wide_or_marked(head) or "latin-1", "replace")
    # About one random byte in eleven is such a control character.
    return len(_CONTROL.findall(text)) <= max(1, len(text) // 50)


def _encoding_of(file: IO[bytes], chosen: str | None) -> str:
    file.seek(0)
    if name := _wide_or_marked(file.read(4096)):
        return name
    file.seek(0)
    sample = _first_stretch_not_in_utf8(file)
    if sample is None:
        return "utf-8"
    return chosen or _detect(sample)


def _wide_or_marked(head: bytes) -> str | None:
    for mark, name in _MARKS:
        if head.startswith(mark):
            return name
    return _unmarked_utf16(head) if _CONTROL.search(head.decode("latin-1")) else None


def _unmarked_utf16(head: bytes) -> str | None:
    """Spaces, digits and Latin letters each have a zero byte, always on the same side."""
    fewer, more = sorted((head[::2].count(0), head[1::2].count(0)))
    narrow = head.replace(b"\0", b"").decode("utf-8", "replace")[:-1]
    if more < len(head) / 4 and "\ufffd" not in narrow and not _CONTROL.search(narrow):
        return None  # UTF-8 with a stray NUL
    if more > max(3 * fewer, 1, len(head) // 50):
        return "utf-16-le" if more == head[1::2].count(0) else "utf-16-be"
    for name in ("utf-16-le", "utf-16-be"):  # East Asian text may have no zero byte at all
        text = head.decode(name, "replace")
        if "\ufffd" in narrow and "".join(text.split()).isprintable() and _EAST_ASIAN_STOP.search(text):
            return name
    return None


def _first_stretch_not_in_utf8(file: IO[bytes]) -> bytes | None:
    decoder = codecs.getincrementaldecoder("utf-8")()
    last = b""  # the line that the previous stretch left unfinished
    while stretch := file.read(_SAMPLE_BYTES):
        try:
            decoder.decode(stretch)
        except UnicodeDecodeError:
            return last + stretch + file.readline(_SAMPLE_BYTES)
        last = stretch[stretch.rfind(b"\n") + 1 :]
    # Input that stops inside a character is either cut UTF-8, or ends with its only accent.
    return last if decoder.getstate()[0] and last[:-1].isascii() else None


def _detect(sample: bytes) -> str:
    as_utf8 = sample.decode("utf-8", "replace")
    broken = as_utf8.count("\ufffd")
    if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) >= 4 * broken:
        return "utf-8"  # with a few stray bytes, as in a log that two programs wrote

    import chardet

    # ASCII says nothing about the encoding, and a lot of it drowns out the lines that do.
    lines = b"\n".join(line for line in sample.splitlines() if not line.isascii())
    # Without a whole word in another alphabet, an Italian "è" is not a Russian "и".
    has_foreign_word = re.search(rb"[\x80-\xff]{3}", lines)
    candidates = _LATIN + _EAST_ASIAN + (_OTHER_ALPHABETS if has_foreign_word else ())
    scores = {"cp1252": _WESTERN_HEAD_START}
    for guess in chardet.detect_all(lines, ignore_threshold=True, include_encodings=candidates):
        if guess["encoding"]:
            name = codecs.lookup(guess["encoding"]).name
            weight = _WESTERN_WEIGHT if name == "cp1252" else 1
            scores[name] = scores.get(name, 0) + weight * guess["confidence"]
    return max(scores, key=scores.__getitem__)
