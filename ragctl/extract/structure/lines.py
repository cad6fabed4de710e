"""Formats that are cited by line: a stream is parsed a window at a time, and blocks say where they were."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.sizing import cut_point
from ragctl.host.charset import open_text

WINDOW_CHARS = 4_000_000
_TERMINAL_CODE = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][A-Z0-2]|[=>78M])"
)
_HOLE = re.compile("\0{2,}")  # what a power cut or a truncation leaves in a log
_LEADING_HOLE = re.compile("^\0+", re.MULTILINE)  # as a space, it would indent its line

Parser = Callable[[list[str]], Iterable[Block]]  # its blocks count lines from the start of the window


def read_lines(stream: IO[str], parse: Parser) -> Iterator[Block]:
    before, carried, more = 0, "", True
    while more:
        fresh = stream.read(WINDOW_CHARS)
        more = len(fresh) == WINDOW_CHARS
        text = without_codes(carried + fresh)
        cut = cut_point(text, 0, len(text)) if more else len(text)
        lines = text[:cut].split("\n")
        blocks = list(parse(lines))
        done = len(lines) - 1
        if more and (resume := _last_fresh_start(blocks, lines)):
            # What follows may go on in the next window, so it is parsed again there.
            kept, done = resume
            blocks, cut = blocks[:kept], sum(map(len, lines[:done])) + done
        for block in blocks:
            if before and block.lines:
                block = block._replace(lines=(block.lines[0] + before, block.lines[1] + before))
            yield block
        before, carried = before + done, text[cut:]


def without_codes(text: str) -> str:
    """Takes out what a terminal does not print: colours, cursor movements and runs of NULs."""
    if "\x1b" in text:
        text = _TERMINAL_CODE.sub("", text)
    return _HOLE.sub(" ", _LEADING_HOLE.sub("", text)) if "\0" in text else text


def _last_fresh_start(blocks: list[Block], lines: list[str]) -> tuple[int, int] | None:
    """How many blocks and lines lie before the last gap that no table or description runs across."""
    for at in range(len(blocks) - 1, 0, -1):
        block, above = blocks[at], blocks[at - 1].lines
        if block.lines and above and not block.depth:
            gaps = (line for line in range(above[1], block.lines[0] - 1) if not lines[line].strip())
            if (gap := next(gaps, None)) is not None:
                return at, gap
    return None


def read_file_lines(file: IO[bytes], encoding: str | None, parse: Parser) -> Iterator[Block]:
    with open_text(file, encoding) as stream:
        yield from read_lines(stream, parse)


def verbatim(kind: Kind, lines: list[str], start: int, stop: int) -> Block:
    return Block(kind, "\n".join(lines[start:stop]), (start + 1, stop))


def paragraphs(lines: list[str], kind: Kind = Kind.PROSE) -> Iterator[Block]:
    start = 0
    while (start := next_filled(lines, start)) < len(lines):
        stop = next_blank(lines, start)
        yield verbatim(kind, lines, start, stop)
        start = stop


def source(lines: list[str]) -> Iterator[Block]:
    return paragraphs(lines, Kind.CODE)


def joined(kind: Kind, blocks: Iterable[Block]) -> Block:
    """Several blocks as one, in which each stands on the line that it came from."""
    pieces: list[str] = []
    first = reached = last = 0
    for block in blocks:
        start, end = block.lines or (reached + 1, reached + 1)
        if pieces:
            pieces.append("\n" * max(start - reached, 1))
        pieces.append(block.text)
        first, last = first or start, max(last, end)
        reached = max(start, reached + 1) + block.text.count("\n")
    return Block(kind, "".join(pieces), (first, last))


def as_item(marker: str, text: str) -> str:
    """A list's item, with the lines after its first indented under it."""
    first, *rest = text.split("\n")
    return "\n".join([f"{marker} {first}", *(line and f"  {line}" for line in rest)])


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
    return width and len(line[:width].expandtabs())


def end_of_indented(lines: list[str], stop: int, depth: int) -> int:
    """Moves `stop` past the lines indented by `depth` or more, and the blank lines among them."""
    while (at := next_filled(lines, stop)) < len(lines) and indent_of(lines[at]) >= depth:
        stop = at + 1
    return stop
