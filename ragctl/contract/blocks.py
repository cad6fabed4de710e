"""A document as a flat run of blocks: what readers produce and entries are made of."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """Indexes store these values, so none is ever renamed."""

    HEADING = "heading"
    PROSE = "prose"
    LIST = "list"  # a whole list, each item starting a line with its bullet or number
    TERM = "term"  # what the deeper blocks after it describe: an option, a defined word, a FAQ's question
    ROW = "row"  # one record; with a `record`, a row of a table
    CODE = "code"
    # The rest are facts about the document, and none of its text.
    SCAN = "scan"  # a page or image that only OCR can read
    UNREAD = "unread"  # a member or attachment that cannot be read: the reason, and its name in brackets
    DATE = "date"  # when the blocks after it were written, in ISO 8601; empty where that is no longer known
    MODIFIED = "modified"  # the date in the file's properties, in ISO 8601


METADATA = frozenset({Kind.SCAN, Kind.UNREAD, Kind.DATE, Kind.MODIFIED})


class Holds(StrEnum):
    """Indexes store these values."""

    TEXT = "text"
    NUMBER = "number"
    CODE = "code"  # a number that names, as a ticket's or a year does. It is compared, and never added.
    DATE = "date"
    DURATION = "duration"  # or a time of day


class ColumnType(NamedTuple):
    holds: Holds = Holds.TEXT
    unit: str = ""  # the commonest in its cells. A duration's is h or min, and CR means that DR is negative.
    convention: str = ""  # its decimal mark, or dmy or mdy; empty where no cell settles it


class RowRole(StrEnum):
    """Indexes store these values."""

    DATA = ""
    SUMMARY = "summary"  # worked out from other rows: a total, a subtotal, a maximum
    UNSURE = "unsure"  # may be either
    HIDDEN = "hidden"  # or on a hidden sheet
    BROKEN = "broken"  # a line of JSON that cannot be parsed


class Cell(NamedTuple):
    text: str  # as it is displayed: 7.5%, 02134, $1,234.50
    value: float | str | None = None  # the number that is stored (7.5 for 7.5%), or the date in ISO 8601


class Table(NamedTuple):
    columns: tuple[str, ...]  # their names, which are empty where the table gives none
    caption: str = ""
    sheet: str | None = None
    transposed: bool = False  # the author wrote each record as a column
    types: tuple[ColumnType, ...] = ()  # none in a table that was indexed before format 3


class Record(NamedTuple):
    """A row of a table. A table's rows follow one another, and the first has `position` 1."""

    table: Table
    cells: tuple[Cell, ...]  # one for each column
    position: int
    rows: tuple[int, int]  # the first and last row that it takes, as the sheet or table numbers them
    role: RowRole = RowRole.DATA
    inherited: tuple[int, ...] = ()  # the columns in which it shares the cell above: merged, or written once


def types_from(stored: Iterable[Sequence[str]]) -> tuple[ColumnType, ...]:
    """From their JSON."""
    return tuple(ColumnType(Holds(holds), *rest) for holds, *rest in stored)


class Block(NamedTuple):
    kind: Kind
    text: str
    lines: tuple[int, int] | None = None  # 1-based and inclusive, where the format has lines
    page: int | None = None  # the page, slide or sheet on which it starts, 1-based
    level: int = 0  # a heading's depth, 1 at the top
    title: str = ""  # a heading's or a term's words without their markup
    depth: int = 0  # how many terms it stands under
    record: Record | None = None


def heading(title: str, level: int = 1, page: int | None = None) -> Block:
    title = " ".join(title.split())
    return Block(Kind.HEADING, title, page=page, level=level, title=title)


def unread_scan(page: int) -> Block:
    return Block(Kind.SCAN, "", page=page)
