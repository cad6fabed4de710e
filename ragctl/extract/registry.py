"""The formats that ragctl reads, and which one a file is in. Its first bytes decide, and else its name."""

import pkgutil
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib import import_module
from typing import IO, Any, NamedTuple

from ragctl.contract.blocks import Block
from ragctl.extract.limits import MAX_MEMBER_BYTES, Allowance, FailedError, NotADocumentError
from ragctl.host.charset import detected

HEAD_BYTES = 4096
_PREAMBLE_BYTES = 1024  # the PDF standard allows this much before the signature
_HOLE = bytes(8)
_CONTROL = re.compile(rb"[\x01-\x06\x0e-\x19\x1c-\x1f]")
_DRAWINGS = (".svg", ".eps", ".ps")  # text, but of coordinates


class Options(NamedTuple):
    ocr: bool
    encoding: str | None
    max_inflated_bytes: int
    include_secrets: bool = False
    nesting: int = 0  # how many archives or messages the file is inside
    allowance: Allowance | None = None  # shared by all that is inside the same file


Reader = Callable[[IO[bytes], Options], Iterator[Block]]


class Format(NamedTuple):
    name: str
    reader: Reader
    suffixes: str = ""  # separated by spaces
    signature: bytes = b""  # a pattern of first bytes that decides, whatever the file's name
    resembles: bytes = b""  # one that decides only for text whose name does not
    container: str = ""  # the format that wraps this one: zip or ole
    marker: str = ""  # a pattern of the member, stream or media type that it is known by in there
    sandboxed: bool = True  # false only where reading is linear and takes no third-party parser

    def read(self, file: IO[bytes], options: Options) -> Iterator[Block]:
        file.seek(0)
        return self.reader(file, options)


_registered: dict[str, Format] = {}


def register(name: str, **traits: Any) -> Callable[[Reader], Reader]:
    """Decorates the reader of a format, in a file under `formats/`. `traits` are the fields of `Format`."""
    return lambda reader: _registered.setdefault(name, Format(name, reader, **traits)).reader


@cache
def all_formats() -> dict[str, Format]:
    package = import_module("ragctl.extract.formats")
    for module in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        import_module(module.name)
    return _registered


@cache
def _by_suffix() -> dict[str, Format]:
    return {suffix: form for form in all_formats().values() for suffix in form.suffixes.split()}


def format_named(name: str) -> Format | None:
    """The format that a name claims. One without a suffix, such as Makefile, is its own suffix."""
    _, dot, suffix = name.lower().rpartition(".")
    form = _by_suffix().get(suffix)
    return form if form and (dot or form.name == "source") else None


def format_inside(container: str, names: Iterable[str]) -> Format | None:
    """The document that a container holds, given the names of its parts."""
    candidates = [form for form in all_formats().values() if form.container == container]
    flags = re.IGNORECASE if container == "ole" else re.NOFLAG
    return next((form for name in names for form in candidates if re.match(form.marker, name, flags)), None)


def read_head(stream: IO[bytes]) -> bytes:
    """The first bytes, with a leading run of NULs cut short: a log that was truncated while open has one."""
    head = stream.read(HEAD_BYTES)
    if not head.startswith(_HOLE):
        return head
    while head == bytes(HEAD_BYTES) and stream.tell() < MAX_MEMBER_BYTES:
        head = stream.read(HEAD_BYTES)
    return _HOLE + head.lstrip(b"\0") + stream.read(HEAD_BYTES)


def is_text(head: bytes) -> bool:
    """chardet takes a log for binary if it has colours or a hole, so those are no sign here."""
    is_blank = head and not head.strip(b"\0")
    return not is_blank and (not _CONTROL.search(head) or detected(head) is not None)


def identify(name: str, head: bytes) -> Format:
    known, claimed = all_formats(), format_named(name)
    for form in known.values():
        if form.signature and re.match(form.signature, head, re.DOTALL):
            return form
    if claimed and claimed.signature and re.search(claimed.signature, head[:_PREAMBLE_BYTES]):
        return claimed
    claims_binary = claimed and (claimed.signature or claimed.container)
    if claims_binary and (not head or head.startswith(_HOLE) or not is_text(head)):
        raise FailedError("damaged: its contents do not match its name" if head else "truncated: empty")
    if not is_text(head) or name.lower().endswith(_DRAWINGS):
        raise NotADocumentError
    if claimed and not claims_binary:
        return claimed
    # Many programs' "export to Excel" writes tab-separated text.
    otherwise = known["csv" if claimed is known["xls"] else "text"]
    return next((f for f in known.values() if f.resembles and re.match(f.resembles, head)), otherwise)
