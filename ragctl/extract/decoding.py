"""Bytes to text: a byte order mark, then UTF-8, then the user's choice, then detection."""

import codecs
import io
import re
from typing import IO

_SAMPLE_BYTES = 1 << 16
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# Commonest first. Given all that it knows, the detector reads short files as rare code pages.
_COMMON = ("cp1252", "cp932", "gb18030", "cp1251", "cp1250", "cp949", "big5", "euc_jp", "koi8_r")
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f]")


def open_text(file: IO[bytes], encoding: str | None) -> IO[str]:
    """`file` as text in which every line ends in a bare line feed."""
    name = _encoding_of(file, encoding)
    file.seek(0)
    return io.TextIOWrapper(file, name, errors="replace")


def decode(data: bytes, encoding: str | None) -> str:
    return open_text(io.BytesIO(data), encoding).read()


def is_text(head: bytes) -> bool:
    text = head.decode(_wide_or_marked(head) or "latin-1", "replace").rstrip("\0")
    return bool(text) and len(_CONTROL.findall(text)) <= max(1, len(text) // 100)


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
    if b"\0" not in head:
        return None
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) > max(3 * min(even, odd), len(head) // 100):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _first_stretch_not_in_utf8(file: IO[bytes]) -> bytes | None:
    decoder = codecs.getincrementaldecoder("utf-8")()
    while stretch := file.read(_SAMPLE_BYTES):
        try:
            decoder.decode(stretch)
        except UnicodeDecodeError:
            return stretch
    return None


def _detect(sample: bytes) -> str:
    from charset_normalizer import from_bytes

    best = from_bytes(sample, cp_isolation=list(_COMMON)).best()
    return best.encoding if best else "cp1252"
