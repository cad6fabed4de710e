"""Grids of cells as records: finds the header, and gives every row its column names."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from ragctl.contract.blocks import Block, Kind

_SAMPLE_ROWS = 50
_MAX_NAME_CHARS = 200
_NUMBER = re.compile(r"[-+$£€]?\d[\d.,:/ -]*%?")
_PERIOD = re.compile(r"(?:19|20)\d\d(?:[-/]\d\d|-\d\d-01)?")  # years and months do head columns


class Row(NamedTuple):
    cells: Sequence[str]
    lines: tuple[int, int] | None = None


def table_blocks(
    rows: Iterable[Row], page: int | None = None, *, caption: str = "", header_rows: int | None = None
) -> Iterator[Block]:
    """For a grid that does not say where its header is. Rows above the header, such as a title, are prose."""
    filled = _filled(rows)
    sample = list(islice(filled, _SAMPLE_ROWS))
    at = _first_full_row(sample)
    for row in sample[:at]:
        yield Block(Kind.PROSE, " ".join(filter(None, row.cells)), row.lines, page)
    header = Row(())
    if len(sample) > at + 1 and _could_be_names(sample[at].cells):
        header, at = sample[at], at + 1
    yield from records(header, chain(sample[at:], filled), page)


def records(header: Row, rows: Iterable[Row], page: int | None = None) -> Iterator[Block]:
    names = header.cells
    unused = set(range(len(names)))
    for row in rows:
        unused = {at for at in unused if at >= len(row.cells) or not row.cells[at]}
        pairs = zip_longest(names, row.cells, fillvalue="")
        text = "; ".join(f"{name}: {value}" if name else value for name, value in pairs if value)
        yield Block(Kind.ROW, text, row.lines, page)
    # An empty column's name may be a value that was taken for a name, and no word may be lost.
    yield Block(Kind.ROW, "; ".join(names[at] for at in sorted(unused) if names[at]), header.lines, page)


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    for row in rows:
        cells = [" ".join(cell.split()) for cell in row.cells]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield Row(cells, row.lines)


def _first_full_row(sample: list[Row]) -> int:
    """The first row that reaches as far right as most do, and is not mostly gaps as a title is."""
    counts = [sum(map(bool, row.cells)) for row in sample]
    widths = Counter(len(row.cells) for row, count in zip(sample, counts, strict=True) if count > 1)
    if 4 * widths.total() <= len(sample):  # one column, with a stray separator here and there
        return 0
    usual = max(widths, key=lambda width: (widths[width], width))
    for at, (row, count) in enumerate(zip(sample, counts, strict=True)):
        if count > 1 and len(row.cells) >= usual - (count > 3) and 2 * count >= max(counts):
            return at + _groups_columns(sample[at : at + 3])
    return 0


def _groups_columns(rows: list[Row]) -> bool:
    """Whether the first row is merged cells over the real header: gaps, then only words, then numbers."""
    if len(rows) < 3:
        return False
    top, names, values = ([cell for cell in row.cells if cell] for row in rows)
    has_gaps = "" in rows[0].cells[1:] and len(top) < len(names)
    return has_gaps and not any(map(_NUMBER.fullmatch, names)) and any(map(_NUMBER.fullmatch, values))


def _could_be_names(cells: Sequence[str]) -> bool:
    names = [cell for cell in cells if cell]
    numbers = sum(1 for name in names if _NUMBER.fullmatch(name) and not _PERIOD.fullmatch(name))
    is_form = len(names) == 2 and names[0].endswith(":") and not names[1].endswith(":")
    return 3 * numbers < len(names) and not is_form and max(map(len, names)) <= _MAX_NAME_CHARS
