"""Makes typed records of a table's rows. Every table is typed here, once."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ragctl.contract.blocks import Cell, Holds, Record, RowRole, Table
from ragctl.extract.structure.tables.columns import Columns
from ragctl.extract.structure.tables.grid import Typed
from ragctl.extract.structure.tables.summaries import Line, Summaries

BATCH_ROWS = 2000  # columns are judged from the first so many, so that the rest can stream


class Written(NamedTuple):
    """A record as its author wrote it."""

    cells: Sequence[str]  # one for each column
    rows: tuple[int, int]
    is_hidden: bool = False
    stands_apart: bool = False  # after an empty row, or first in its section


class Typist:
    """For one table, whose first batch is `sample`. Without a layout, an empty cell never means "as above"."""

    def __init__(
        self, table: Table, sample: Sequence[Written], separator: str = "", *, has_layout: bool = True
    ) -> None:
        self._columns = Columns(table.columns, [row.cells for row in sample], separator)
        self._table = table._replace(types=self._columns.types)
        self._summaries = Summaries(self._table.types)
        self._written_once = None if has_layout else range(0)
        self._above: tuple[Cell, ...] = ()
        self._position = 0

    def records(self, batch: Sequence[Written], *, is_last: bool) -> Iterator[Record]:
        typed = self._columns.cells([row.cells for row in batch])
        lines = [_line(row, cells) for row, cells in zip(batch, typed, strict=True)]
        roles = self._summaries.roles(lines, are_last=is_last)
        if self._written_once is None:
            data = [cells for cells, role in zip(typed, roles, strict=True) if role is not RowRole.SUMMARY]
            self._written_once = self._group_columns(data)
        for row, cells, line, role in zip(batch, typed, lines, roles, strict=True):
            carried = self._carried(cells) if role is not RowRole.SUMMARY else 0
            if role is not RowRole.SUMMARY:
                cells = self._above = self._above[:carried] + cells[carried:]
            self._position += 1
            role = RowRole.HIDDEN if row.is_hidden and role is not RowRole.SUMMARY else role
            yield Record(
                self._table, cells, self._position, row.rows, role, (*range(carried), *line.inherited)
            )

    def _carried(self, cells: Sequence[Cell]) -> int:
        """How many of its first cells are left empty to mean "as above"."""
        columns = self._written_once or range(0)
        return next((at for at in columns if cells[at].text), len(columns)) if self._above else 0

    def _group_columns(self, rows: Sequence[Sequence[Cell]]) -> range:
        """The first columns, as far as they name a group on its first row alone."""
        types, width = self._table.types, 0
        while width + 1 < len(types) and types[width].holds in (Holds.TEXT, Holds.DATE, Holds.CODE):
            texts = [row[width].text for row in rows]
            repeats = any(text and text == following for text, following in pairwise(texts))
            # Where a name is merely missing, nothing else tells its row from the others.
            is_told_apart = any(each.holds is not Holds.NUMBER for each in types[width + 1 :])
            if repeats or not (texts and texts[0] and is_told_apart) or 4 * texts.count("") < len(texts):
                break
            width += 1
        return range(width)


def _line(row: Written, cells: Sequence[Cell]) -> Line:
    stated = [(at, cell) for at, cell in enumerate(row.cells) if isinstance(cell, Typed)]
    merged = [at for at, cell in stated if cell.is_merged_down and cell]
    return Line(cells, merged, any(cell.sums_up for _, cell in stated), row.stands_apart)
