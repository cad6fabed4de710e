"""The formats that are safe to read in the calling process: linear time, no third-party parser."""

from collections.abc import Callable, Iterator
from typing import IO

from ragctl.contract.blocks import Block
from ragctl.extract.decoding import open_text
from ragctl.extract.formats import Format
from ragctl.extract.lines import Parser, paragraphs, read_lines, source
from ragctl.extract.markdown import markdown
from ragctl.extract.rst import RstParser

PARSERS: dict[Format, Callable[[], Parser]] = {
    Format.TEXT: lambda: paragraphs,
    Format.SOURCE: lambda: source,
    Format.MARKDOWN: lambda: markdown,
    Format.RST: RstParser,
}


def read_plain(file: IO[bytes], form: Format, encoding: str | None) -> Iterator[Block]:
    with open_text(file, encoding) as stream:
        yield from read_lines(stream, PARSERS[form]())
