"""The formats that are safe to read in the calling process: linear time, no third-party parser."""

from collections.abc import Callable, Iterator
from typing import IO

from ragctl.contract.blocks import Block
from ragctl.extract.charset import open_text
from ragctl.extract.formats.markdown import markdown
from ragctl.extract.formats.rst import RstParser
from ragctl.extract.registry import Format
from ragctl.extract.structure.lines import Parser, paragraphs, read_lines, source

PARSERS: dict[Format, Callable[[], Parser]] = {
    Format.TEXT: lambda: paragraphs,
    Format.SOURCE: lambda: source,
    Format.MARKDOWN: lambda: markdown,
    Format.RST: RstParser,
}


def read_plain(file: IO[bytes], form: Format, encoding: str | None) -> Iterator[Block]:
    with open_text(file, encoding) as stream:
        yield from read_lines(stream, PARSERS[form]())
