"""CSV and its relatives, whichever separator they use."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import IO

from ragctl.contract.blocks import Block
from ragctl.extract.charset import open_text
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.tables import Row, table_blocks

_SEPARATORS = "\t;|,"  # a tie goes to the one least likely to be part of a value
_SAMPLE_CHARS = 1 << 16
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t]*\n')


@register("csv", suffixes="csv tsv tab psv")
def read_csv(file: IO[bytes], options: Options) -> Iterator[Block]:
    csv.field_size_limit(2**31 - 1)
    stream = open_text(file, options.encoding)
    sample = stream.read(_SAMPLE_CHARS)
    stream.seek(0)
    if hint := _EXCEL_HINT.match(sample):
        stream.readline()
        return table_blocks(_rows(stream, hint[1], first_line=2))
    # csv.Sniffer is misled by a title above the header, and by decimal commas.
    separator = max(_SEPARATORS, key=lambda candidate: _rows_in_agreement(sample, candidate))
    return table_blocks(_rows(stream, separator if _rows_in_agreement(sample, separator) else ","))


def _rows(lines: Iterable[str], separator: str, first_line: int = 1) -> Iterator[Row]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = first_line
    for cells in reader:
        stop = first_line + reader.line_num
        yield Row(cells, (start, stop - 1))
        start = stop


def _rows_in_agreement(sample: str, separator: str) -> int:
    widths = Counter(len(row.cells) for row in _rows(io.StringIO(sample), separator))
    return max((rows for width, rows in widths.items() if width > 1), default=0)
