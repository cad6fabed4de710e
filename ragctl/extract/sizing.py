"""What is true of every block that leaves this package: it is storable, not blank, and not huge."""

import re
from collections.abc import Iterable, Iterator

from ragctl.contract.blocks import METADATA, Block, Kind

MAX_BLOCK_CHARS = 1_000_000
_MAX_TITLE_CHARS = 500
_SURROGATE = re.compile("[\ud800-\udfff]")


def sized(blocks: Iterable[Block]) -> Iterator[Block]:
    for block in blocks:
        text = _storable(block.text)
        if text is not block.text or len(block.title) > _MAX_TITLE_CHARS:
            block = block._replace(text=text, title=_storable(block.title[:_MAX_TITLE_CHARS]))
        if len(text) > MAX_BLOCK_CHARS:
            yield from _pieces(block)
        elif block.kind in METADATA or text.strip():
            yield block


def cut_point(text: str, start: int, stop: int) -> int:
    """Where to end a piece of `text[start:stop]`: after a late line end, failing that a late space."""
    for gap in "\n \t":
        if (at := text.rfind(gap, (start + stop) // 2, stop)) >= 0:
            return at + 1
    return stop


def _storable(text: str) -> str:
    text = text.replace("\0", "")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _pieces(block: Block) -> Iterator[Block]:
    text, start = block.text, 0
    first, last = block.lines or (0, 0)
    verbatim = block.lines is not None and text.count("\n") == last - first
    if block.kind is Kind.HEADING:
        block = block._replace(kind=Kind.PROSE, level=0, title="")
    while start < len(text):
        stop = start + MAX_BLOCK_CHARS
        stop = cut_point(text, start, stop) if stop < len(text) else len(text)
        piece = text[start:stop].removesuffix("\n")
        if piece.strip():
            lines = (first, first + piece.count("\n")) if verbatim else block.lines
            yield block._replace(text=piece, lines=lines)
        first += text.count("\n", start, stop)
        start = stop
