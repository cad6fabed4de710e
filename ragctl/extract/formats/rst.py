"""reStructuredText's block structure, in one pass."""

import csv
import re
from collections.abc import Iterator
from textwrap import dedent
from typing import IO

from ragctl.contract.blocks import Block, Kind, heading
from ragctl.extract.plaintext.grids import find_grid
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.lines import (
    end_of_indented,
    indent_of,
    next_blank,
    next_filled,
    read_file_lines,
)
from ragctl.extract.structure.tables import Row, table_blocks

_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1++\s*$")
_ITEM = re.compile(r"\s*+(?:[-*+•]|\(?(?:\d{1,9}|#|[a-z])[.)])\s")
_DIRECTIVE = re.compile(r"\s*+\.\.(?: +(?:\w+:)?([\w-]+)::\s*(.*)|$| (?!\[))")
_FIELD = re.compile(r"\s*+:([\w-]+):(?:\s+(.*)|$)")
_OPTION = re.compile(r"\s*+(?:--?|/)\w\S*(?:,? \S+){0,5}?  +(?=\S)")
_TABLE_BORDER = re.compile(r"\s*+(?:\+[-=][-=+]++|=++(?: ++=++)++)\s*$")
_CODE = frozenset({"code", "code-block", "sourcecode", "doctest", "parsed-literal", "math"})
_UNSHOWN = frozenset({"contents", "toctree", "image", "index", "highlight", "raw", "meta", "include", None})
_DEFINING = re.compile(
    "option|cmdoption|envvar|function|method|class|attribute|data|exception|confval|describe"
)
_INLINE_MARKUP = re.compile(
    r"""``(.{1,500}?)`` | (?::[\w:-]{1,40}:)?`[~!]?([^`<]{1,500}+)(?:<[^`]{0,500}>)?`_{0,2}
      | (?<![\w*])\*\*?(?=\S)([^*]{1,500}+)(?<=\S)\*\*?(?![\w*])""",
    re.VERBOSE,
)

_Parsed = tuple[list[Block], int]  # and the line to go on from


@register("rst", suffixes="rst rest", sandboxed=False)
def read_rst(file: IO[bytes], options: Options) -> Iterator[Block]:
    return read_file_lines(file, options.encoding, RstParser())


class RstParser:
    """Holds the heading styles seen so far: a heading's depth is the order in which its style appeared."""

    def __init__(self) -> None:
        self._levels: dict[tuple[str, bool], int] = {}

    def __call__(self, lines: list[str]) -> Iterator[Block]:
        lines = [*(line.expandtabs().rstrip() for line in lines), "", ""]
        at, terms = 0, list[int]()  # the indent of each open term
        while (at := next_filled(lines, at)) < len(lines):
            indent = indent_of(lines[at])
            while terms and indent <= terms[-1]:
                terms.pop()
            blocks, at = (
                self._heading(lines, at) or _directive(lines, at) or _term(lines, at) or _body(lines, at)
            )
            yield from (block._replace(depth=len(terms)) for block in blocks)
            if blocks and blocks[0].kind is Kind.TERM:
                terms.append(indent)

    def _heading(self, lines: list[str], start: int) -> _Parsed | None:
        overlined = _ADORNMENT.match(lines[start]) is not None
        at = start + overlined
        words, underline = lines[at].strip(), _ADORNMENT.match(lines[at + 1])
        if overlined and not words:  # a transition
            return [], at
        if (
            not underline
            or (indent_of(lines[at]) and not overlined)
            or len(underline[0]) < min(len(words), 4)
        ):
            return None
        level = self._levels.setdefault((underline[1], overlined), len(self._levels) + 1)
        return [heading(_unmarked(words), level)._replace(lines=(start + 1, at + 2))], at + 2


def _directive(lines: list[str], at: int) -> _Parsed | None:
    """Comments and link targets are written like directives, and have no name."""
    if not (directive := _DIRECTIVE.match(lines[at])):
        return None
    name, argument, start = directive[1], directive[2] or "", at + 1
    options = {}
    while option := _FIELD.match(lines[start]):
        options[option[1]], start = option[2] or "", start + 1
    if name in _UNSHOWN or name in _CODE or name in ("list-table", "csv-table"):
        stop = end_of_indented(lines, start, indent_of(lines[at]) + 1)
        if name in _CODE:
            return _code(lines, start, stop) or [Block(Kind.CODE, argument, (at + 1, at + 1))], stop
        if name in _UNSHOWN:
            return [], stop
        rows = (_listed_rows if name == "list-table" else _csv_rows)(lines, start, stop)
        header = [_csv_row(options["header"], at)] if "header" in options else []
        count = options.get("header-rows", "")
        header_rows = int(count) if count.isdecimal() else len(header) or None
        return list(
            table_blocks([*header, *rows], caption=_unmarked(argument), header_rows=header_rows)
        ), stop
    if _DEFINING.fullmatch(name):
        return [Block(Kind.TERM, argument, (at + 1, at + 1), title=argument)], start
    return [
        Block(Kind.PROSE, _unmarked(f"{name.capitalize()}: {argument}".rstrip()), (at + 1, at + 1))
    ], start


def _listed_rows(lines: list[str], start: int, stop: int) -> Iterator[Row]:
    starts = [at for at in range(start, stop) if re.match(r"\s*\* +-(?: |$)", lines[at])]
    for first, end in zip(starts, [*starts[1:], stop], strict=False):
        column = lines[first].index("-")
        cells = re.split(r"(?m)^-(?: |$)", "\n".join(line[column:] for line in lines[first:end]))
        yield Row([_unmarked(cell) for cell in cells[1:]], (first + 1, end))


def _csv_rows(lines: list[str], start: int, stop: int) -> Iterator[Row]:
    return (_csv_row(lines[at], at) for at in range(start, stop))


def _csv_row(line: str, at: int) -> Row:
    cells = next(csv.reader([line.strip()[: csv.field_size_limit()]], skipinitialspace=True), [])
    return Row([_unmarked(cell) for cell in cells], (at + 1, at + 1))


def _term(lines: list[str], at: int) -> _Parsed | None:
    line = lines[at]
    if option := _OPTION.match(line):
        lines[at], stop = " " * option.end() + line[option.end() :], at
    elif indent_of(lines[at + 1]) > indent_of(line) and not (_ITEM.match(line) or _FIELD.match(line)):
        stop = at + 1
    else:
        return None
    text = _unmarked((option[0] if option else line).strip())
    return [Block(Kind.TERM, text, (at + 1, at + 1), title=text)], stop


def _body(lines: list[str], at: int) -> _Parsed:
    line, indent = lines[at], indent_of(lines[at])
    if _TABLE_BORDER.match(line) and (grid := find_grid(lines, at, borders_part_rows=True)):
        rows = (row._replace(cells=[_unmarked(cell) for cell in row.cells]) for row in grid.rows)
        return list(table_blocks(rows, header_rows=grid.header_rows)), grid.stop
    if _ITEM.match(line):
        stop = end_of_indented(lines, at + 1, indent + 1)
        while (item := next_filled(lines, stop)) < len(lines) and _ITEM.match(lines[item]):
            stop = end_of_indented(lines, item + 1, indent + 1)
        return [Block(Kind.LIST, _unmarked(dedent("\n".join(lines[at:stop]))), (at + 1, stop))], stop
    stop = next_blank(lines, at)
    if line.lstrip().startswith(">>>"):
        return _code(lines, at, stop), stop
    text = _unmarked("\n".join(line.strip() for line in lines[at:stop]))
    if not text.endswith("::"):
        return [Block(Kind.PROSE, text, (at + 1, stop))], stop
    end = end_of_indented(lines, stop, indent + 1)
    lead_in = text[:-1] if text[-3:-2].strip() else text[:-2].rstrip()
    return [Block(Kind.PROSE, lead_in, (at + 1, stop)), *_code(lines, stop, end)], end


def _code(lines: list[str], start: int, stop: int) -> list[Block]:
    start = next_filled(lines, start)
    return [Block(Kind.CODE, dedent("\n".join(lines[start:stop])), (start + 1, stop))] if start < stop else []


def _unmarked(text: str) -> str:
    return _INLINE_MARKUP.sub(lambda markup: (markup[1] or markup[2] or markup[3]).strip(" "), text)
