"""A sheet as every workbook reader gives it: the cells that hold something, and which are merged."""

from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from ragctl.extract.structure.tables import Row, merged_down

SparseRow = tuple[int, dict[int, str]]  # its index, and its cells by column; both count from 0

_MAX_MERGED_COLUMNS = 256  # people merge a title across all 16,384


class Merge(NamedTuple):
    """Indexes from 0, and inclusive."""

    top: int
    left: int
    bottom: int
    right: int


class Sheet(NamedTuple):
    name: str
    cells: Iterable[SparseRow]
    merges: Sequence[Merge] = ()
    is_hidden: bool = False
    hidden_rows: Container[int] = ()  # by index. It may fill as `cells` are read.

    def rows(self) -> Iterator[Row]:
        """The rows that hold something of their own, with merged cells repeated wherever they reach."""
        waiting = sorted(self.merges, reverse=True)
        open_merges: list[tuple[Merge, str]] = []
        for index, cells in self.cells:
            if not cells:
                continue
            while waiting and waiting[-1].top <= index:
                merge = waiting.pop()
                if merge.top == index and merge.left in cells:
                    open_merges.append((merge, cells[merge.left]))
            open_merges = [(merge, text) for merge, text in open_merges if merge.bottom >= index]
            for merge, text in open_merges:
                columns = range(merge.left, merge.right + 1)[:_MAX_MERGED_COLUMNS]
                cells.update(dict.fromkeys(columns, text if index == merge.top else merged_down(text)))
            texts = [cells.get(column, "") for column in range(max(cells) + 1)]
            yield Row(texts, number=index + 1, is_hidden=self.is_hidden or index in self.hidden_rows)
