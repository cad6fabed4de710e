"""reStructuredText's block structure, in one pass."""

import re
from collections.abc import Iterator
from typing import IO, NamedTuple

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.lines import (
    end_of_indented,
    indent_of,
    next_blank,
    next_filled,
    read_file_lines,
    verbatim,
)

_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1++\s*$")
_ITEM = re.compile(r"\s*+(?:[-*+•]|\(?(?:\d{1,9}|#|[a-z])[.)])\s")
_CODE_DIRECTIVE = re.compile(r"\s*+\.\. (?:code|code-block|sourcecode|doctest|parsed-literal|math)::")
_DEFINING_DIRECTIVE = re.compile(r"\s*+\.\. (?:\w+:)?(?:option|cmdoption|envvar|function|method|class)::")
_TABLE_BORDER = re.compile(r"\s*+(?:\+[-=][-=+]++|=++(?: ++=++)++)\s*$")
_INLINE_MARKUP = re.compile(r"(?::[\w:]+:)?`+([^`<]+)(?:<[^`]*>)?`+_{0,2}|\*+([^*]+)\*+")


class LineRange(NamedTuple):
    kind: Kind
    start: int
    stop: int
    level: int = 0
    title: str = ""


@register("rst", suffixes="rst rest", sandboxed=False)
def read_rst(file: IO[bytes], options: Options) -> Iterator[Block]:
    return read_file_lines(file, options.encoding, RstParser())


class RstParser:
    """Holds the heading styles seen so far: a heading's depth is the order in which its style appeared."""

    def __init__(self) -> None:
        self._levels: dict[tuple[str, bool], int] = {}

    def __call__(self, lines: list[str]) -> Iterator[Block]:
        for kind, start, stop, level, title in self._spans(lines):
            yield verbatim(kind, lines, start, stop)._replace(level=level, title=title)

    def _spans(self, lines: list[str]) -> Iterator[LineRange]:
        at = 0
        literal_depth = None  # set after a paragraph that ends in "::"
        while (at := next_filled(lines, at)) < len(lines):
            if literal_depth is not None and indent_of(lines[at]) >= literal_depth:
                span = LineRange(Kind.CODE, at, end_of_indented(lines, at, literal_depth))
            else:
                span = self._heading(lines, at) or _body(lines, at)
            if _TABLE_BORDER.match(lines[at]) and span.kind is Kind.ROW:
                yield from _rows(lines, span)
            elif span.stop > at + 1 or not _ADORNMENT.match(lines[at]):  # alone, it is a transition
                yield span
            at, last = span.stop, lines[span.stop - 1]
            introduces = last.rstrip().endswith("::") and not last.lstrip().startswith(".. ")
            literal_depth = indent_of(last) + 1 if introduces else None

    def _heading(self, lines: list[str], start: int) -> LineRange | None:
        overlined = _ADORNMENT.match(lines[start]) is not None
        at = start + overlined
        if at + 1 >= len(lines) or not (underline := _ADORNMENT.match(lines[at + 1])):
            return None
        words = lines[at].strip()
        indented = indent_of(lines[at]) > 0 and not overlined
        if not words or indented or len(underline[0].rstrip()) < min(len(words), 4):
            return None
        level = self._levels.setdefault((underline[1], overlined), len(self._levels) + 1)
        title = _INLINE_MARKUP.sub(lambda markup: (markup[1] or markup[2]).strip(), words[:300])
        return LineRange(Kind.HEADING, start, at + 2, level, title)


def _body(lines: list[str], at: int) -> LineRange:
    line, depth = lines[at], indent_of(lines[at])
    if _CODE_DIRECTIVE.match(line):
        return LineRange(Kind.CODE, at, end_of_indented(lines, at + 1, depth + 1))
    if _DEFINING_DIRECTIVE.match(line):
        return LineRange(Kind.TERM, at, at + 1)
    if _ITEM.match(line):
        stop = end_of_indented(lines, at + 1, depth + 1)
        while (item := next_filled(lines, stop)) < len(lines) and _ITEM.match(lines[item]):
            stop = end_of_indented(lines, item + 1, depth + 1)
        return LineRange(Kind.LIST, at, stop)
    if _TABLE_BORDER.match(line):
        return LineRange(Kind.ROW, at, next_blank(lines, at))
    return LineRange(Kind.CODE if line.lstrip().startswith(">>>") else Kind.PROSE, at, next_blank(lines, at))


def _rows(lines: list[str], table: LineRange) -> Iterator[LineRange]:
    """A grid table's rows lie between its borders. A simple table has one a line."""
    grid = lines[table.start].lstrip().startswith("+")
    start = table.start
    for at in range(table.start, table.stop):
        border = _TABLE_BORDER.match(lines[at])
        if border or not grid:
            if start < at:
                yield LineRange(Kind.ROW, start, at)
            start = at + 1 if border else at
    if start < table.stop:
        yield LineRange(Kind.ROW, start, table.stop)
