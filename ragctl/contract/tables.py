"""What an answer may ask of the indexed tables: a table's columns, and a typed plan to run over them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, Literal, NamedTuple, Protocol

from ragctl.contract.passages import Passage

Operator = Literal["<", "<=", "=", "!=", ">=", ">"]
NO_YEAR = "0000"


class StoredRow(NamedTuple):
    chunk_id: int
    part: int  # the same for the rows that were written as one table
    cells: list[list[Any]]  # each as the fields of a `Cell`


class Holds(Enum):
    TEXT = auto()
    NUMBER = auto()
    DATE = auto()  # as much of ISO 8601 as the cell gives, with NO_YEAR where it gives none
    WITHHELD = auto()  # `redact` hides some of it, so all of it is left empty


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    holds: Holds
    texts: Sequence[str] = field(repr=False)  # one for each row
    values: Mapping[str, Any] = field(repr=False)  # for each different text, its number or date, or None

    @property
    def repeats(self) -> bool:
        """Whether it sorts the rows into classes, rather than telling them apart."""
        return len(self.values) - ("" in self.values) < 0.85 * (len(self.texts) - self.texts.count(""))


class Among(NamedTuple):
    column: Column
    texts: frozenset[str]


class Comparison(NamedTuple):
    column: Column
    operator: Operator
    operand: float | str | Column


Filter = Among | Comparison


class Measure(NamedTuple):
    """A column's values, or the sum, difference or product of several columns'."""

    columns: tuple[Column, ...]
    operator: Literal["+", "-", "*"] = "+"


class Operation(Enum):
    EACH = auto()  # a result for each row
    COUNT = auto()
    DISTINCT = auto()  # how many different texts the measure has
    SUM = auto()
    AVERAGE = auto()
    MEDIAN = auto()
    SPREAD = auto()  # the highest less the lowest


class Plan(NamedTuple):
    operation: Operation
    filters: tuple[Filter, ...] = ()
    measure: Measure | None = None  # the rows in which it has no value are left out
    group: Column | None = None
    descending: bool = False


class Result(NamedTuple):
    group: str
    value: Any
    rows: list[int]  # as places in `Column.texts`


class Sheet(Protocol):
    """A whole table, less its total rows."""

    @property
    def columns(self) -> Sequence[Column]: ...

    @property
    def titles(self) -> Sequence[str]:
        """What it goes by: its file's name, its sheet's, and the headings and caption above it."""

    @property
    def folders(self) -> Sequence[str]:
        """The names of those that its file is in, in lower case."""

    def by_period(self) -> "Sheet | None":
        """Where it has a column for each month, quarter or year: the same figures, with a row for each."""

    def extent(self, rows: Sequence[int]) -> tuple[int, int]:
        """How many of the document's rows these are, and in how many of its sheets or tables."""

    def run(self, plan: Plan) -> list[Result]:
        """In order of value, and then as the document has them."""

    def passages(self, rows: Sequence[int]) -> list[Passage]:
        """To cite these rows. Where they are many, the first of each page or sheet stands for the rest."""


class TooLongError(Exception):
    """Its argument is the number of the table's rows."""


class Tables(Protocol):
    def of(self, row: Passage, most_rows: int) -> Sheet | None:
        """The table that `row` is in. Past `most_rows` it raises TooLongError, having read nothing."""
