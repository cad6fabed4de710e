"""What an answer may ask of the indexed tables."""

from typing import Any, NamedTuple, Protocol


class StoredRow(NamedTuple):
    chunk_id: int
    part: int  # the same for the rows that were written as one table
    number: int  # as the sheet or table numbers it
    cells: list[list[Any]]  # each as the fields of a `Cell`


class Tables(Protocol): ...
