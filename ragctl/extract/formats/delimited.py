"""CSV and its relatives, whichever separator they use."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO

from ragctl.contract.blocks import Block
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.tables import Row, table_blocks
from ragctl.host.charset import open_text

_SEPARATORS = "\t;|,"  # a tie goes to the one least likely to be part of a value
_SAMPLE_CHARS = 1 << 16
_MAX_QUOTES_TRIED = 64
_STAND_IN = "\uffff"  # a noncharacter, for a quote that opens nothing
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n')


@register("csv", suffixes="csv tsv tab psv")
def read_csv(file: IO[bytes], options: Options) -> Iterator[Block]:
    csv.field_size_limit(2**31 - 1)
    stream = open_text(file, options.encoding)
    sample = stream.read(_SAMPLE_CHARS)
    stream.seek(0)
    hint = _EXCEL_HINT.match(sample)
    if hint:
        stream.readline()
    # csv.Sniffer is misled by a title above the header, and by decimal commas.
    shapes = {mark: _usual_shape(sample, mark) for mark in (hint[1] if hint else _SEPARATORS)}
    separator = max(shapes, key=lambda mark: shapes[mark][0])
    agreeing, width = shapes[separator]
    separator = separator if agreeing or hint else ","
    return table_blocks(_rows(stream, separator, width, 2 if hint else 1), separator=separator)


def _usual_shape(sample: str, separator: str) -> tuple[int, int]:
    """How many rows have the commonest width, and that width."""
    widths = Counter(len(row.cells) for row in _rows(io.StringIO(sample), separator))
    return max(((rows, width) for width, rows in widths.items() if width > 1), default=(0, 0))


def _rows(text: Iterable[str], separator: str, width: int = 0, first_line: int = 1) -> Iterator[Row]:
    """A quote that is never closed is text, and the lines that it took are read again."""
    lines, again = iter(text), deque[str]()
    taken: list[str] = []

    def take() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, ""):
            taken.append(line)
            yield line

    while cells := list(islice(csv.reader(take(), delimiter=separator, skipinitialspace=True), 1)):
        if '"' in taken[0] and _has_stray_quote(taken, len(cells[0]), separator, width):
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
            cells = [_without_stray_quote(taken[0], separator)]
        yield Row(cells[0], (first_line, first_line + len(taken) - 1))
        first_line += len(taken)
        taken.clear()


def _has_stray_quote(lines: list[str], found: int, separator: str, width: int) -> bool:
    """Whether `lines`, which were read as one row of `found` cells, should not have been."""
    if len(lines) == 1:
        return lines[0].count('"') % 2 == 1 and found != width
    if _strictly(lines, separator):
        # Two stray quotes look like a pair. In a real cell, a space follows a comma.
        counts = [len(re.findall(f"{re.escape(separator)}(?! )", line)) for line in lines if line.strip()]
        return width > 2 and all(count == width - 1 for count in counts)
    full = [line.count(separator) >= width - 1 for line in lines if line.strip()]
    return found != width or (full[0] and 2 * sum(full) > len(full))


def _without_stray_quote(line: str, separator: str) -> list[str]:
    if cells := _strictly([line], separator):  # an inch mark inside a cell does no harm
        return cells
    for quote in islice(re.finditer('"', line), _MAX_QUOTES_TRIED):
        if cells := _strictly([line[: quote.start()] + _STAND_IN + line[quote.end() :]], separator):
            return [cell.replace(_STAND_IN, '"') for cell in cells]
    return line.split(separator)


def _strictly(lines: list[str], separator: str) -> list[str] | None:
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return None
