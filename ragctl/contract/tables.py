"""How an answer reaches the indexed tables: whole, from a row that a search found."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Protocol

from ragctl.contract.blocks import Cell
from ragctl.contract.passages import Passage

MOST_ROWS = 250_000


class StoredRows(NamedTuple):
    """A table's rows in order, as one list for each thing that is known of them."""

    chunk_ids: list[int]
    parts: list[int]  # the same for the rows that were written as one table
    numbers: list[int]  # as the sheet or table numbers them
    roles: list[str]  # of `RowRole`
    inherited: list[list[int] | None]
    texts: list[list[str]]  # of each column
    values: list[list[Any]]

    def cells(self, row: int) -> list[Cell]:
        return [Cell(texts[row], values[row]) for texts, values in zip(self.texts, self.values, strict=True)]


class Tables(Protocol):
    def size(self, row: Passage) -> int:
        """How many rows the table has that `row` is in."""

    def rows(self, row: Passage) -> StoredRows: ...

    def fetch(self, row: Passage, ids: Iterable[int]) -> dict[int, Passage]:
        """Other rows of its table. None is found once the file has been indexed again."""

    def beside(self, row: Passage) -> list[Passage]:
        """The first row of each table in its folder."""
