"""Formats that are cited by line: a stream is parsed a window at a time, and blocks keep its text."""

from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.charset import open_text
from ragctl.extract.sizing import cut_point

WINDOW_CHARS = 4_000_000


class LineRange(NamedTuple):
    """A block, as the slice `lines[start:stop]`."""

    kind: Kind
    start: int
    stop: int
    level: int = 0
    title: str = ""


Parser = Callable[[list[str]], Iterator[LineRange]]


def read_lines(stream: IO[str], parse: Parser) -> Iterator[Block]:
    first, carried, more = 1, "", True
    while more:
        fresh = stream.read(WINDOW_CHARS)
        more = len(fresh) == WINDOW_CHARS
        text = carried + fresh
        cut = cut_point(text, 0, len(text)) if more else len(text)
        lines = text[:cut].split("\n")
        spans = list(parse(lines))
        done = len(lines) - 1
        if more and len(spans) > 1:
            # What follows the last gap may go on in the next window, so it is parsed again there.
            after_gaps = (span.start for span in reversed(spans[1:]) if not lines[span.start - 1].strip())
            done = next(after_gaps, spans[-1].start)
            spans = [span for span in spans if span.start < done]
            cut = sum(map(len, lines[:done])) + done
        for kind, start, stop, level, title in spans:
            cited = (first + start, first + stop - 1)
            yield Block(kind, "\n".join(lines[start:stop]), cited, None, level, title)
        first, carried = first + done, text[cut:]


def read_file_lines(file: IO[bytes], encoding: str | None, parse: Parser) -> Iterator[Block]:
    with open_text(file, encoding) as stream:
        yield from read_lines(stream, parse)


def paragraphs(lines: list[str], kind: Kind = Kind.PROSE) -> Iterator[LineRange]:
    start = 0
    while (start := next_filled(lines, start)) < len(lines):
        stop = next_blank(lines, start)
        yield LineRange(kind, start, stop)
        start = stop


def source(lines: list[str]) -> Iterator[LineRange]:
    return paragraphs(lines, Kind.CODE)


def next_filled(lines: list[str], at: int) -> int:
    while at < len(lines) and not lines[at].strip():
        at += 1
    return at


def next_blank(lines: list[str], at: int) -> int:
    while at < len(lines) and lines[at].strip():
        at += 1
    return at


def indent_of(line: str) -> int:
    width = len(line) - len(line.lstrip(" \t"))
    return width and len(line[:width].expandtabs(4))


def end_of_indented(lines: list[str], stop: int, depth: int) -> int:
    """Moves `stop` past the lines indented by `depth` or more, and the blank lines among them."""
    while (at := next_filled(lines, stop)) < len(lines) and indent_of(lines[at]) >= depth:
        stop = at + 1
    return stop
