"""The rows that readers hand over, and the plainest facts about them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Self

SAMPLE_ROWS = 200  # a table's shape is judged from this many, so that the rest can stream
_RULE = re.compile(r"```\w*|[-=_~]{3,}")  # or the fence that came along with pasted text


class Typed(str):
    """The text of a cell of which its file says more, so that less needs guessing."""

    __slots__ = ("is_merged_down", "sums_up", "value")
    value: float | str | None
    sums_up: bool  # its formula is over other rows of its own column
    is_merged_down: bool  # it is the cell above, which reaches into this row

    def __new__(
        cls, text: str, value: float | str | None, *, sums_up: bool = False, is_merged_down: bool = False
    ) -> Self:
        cell = str.__new__(cls, text)
        cell.value, cell.sums_up, cell.is_merged_down = value, sums_up, is_merged_down
        return cell


def stored_value(cell: str) -> float | str | None:
    return cell.value if isinstance(cell, Typed) else None


def merged_down(cell: str) -> Typed:
    return Typed(" ".join(cell.split()), stored_value(cell), is_merged_down=True)


class Row(NamedTuple):
    cells: Sequence[str]  # a merged cell's text is repeated in every position that it covers
    lines: tuple[int, int] | None = None
    number: int = 0  # as the sheet shows it; by default, one more than the row before
    is_hidden: bool = False

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]

    @property
    def is_lone(self) -> bool:
        """Whether it holds one text, as a title, a section's name or a note does."""
        last = self.cells[-1]
        if self.cells[0] not in ("", last):  # most rows
            return False
        filled = self.filled
        return len(filled) == 1 or (filled.count(last) == len(filled) and any(map(str.isalpha, last)))


def cleaned(rows: Iterable[Row]) -> Iterator[Row]:
    """Numbered rows without stray white space. An empty row or a rule is left as a gap in the numbers."""
    number = 0
    for row in rows:
        number = row.number or number + 1
        cells = [cell if isinstance(cell, Typed) else " ".join(cell.split()) for cell in row.cells]
        if (kept := trimmed(cells)) and not all(_RULE.fullmatch(cell) for cell in kept if cell):
            yield Row(kept, row.lines, number, row.is_hidden)


def trimmed(cells: Iterable[str]) -> list[str]:
    kept = list(cells)
    while kept and not kept[-1]:
        kept.pop()
    return kept


def used_columns(rows: Iterable[Row]) -> list[int]:
    return sorted({column for row in rows for column, cell in enumerate(row.cells) if cell})


def column_of(rows: Iterable[Row], column: int) -> list[str]:
    """The cells of one column that hold something."""
    return [cell for row in rows if (cell := row.cell(column))]
