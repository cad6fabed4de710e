"""The results of looking through what is indexed. Like the others, their fields are JSON that scripts read."""

from dataclasses import dataclass

from ragctl.contract.results import Blocks


@dataclass(frozen=True)
class IndexedFile:
    path: str
    chunks: int
    date: str
    id: str
    collection: str | None


@dataclass(frozen=True)
class FilesResult:
    files: list[IndexedFile]


@dataclass(frozen=True)
class Collection:
    name: str
    path: str
    current: bool  # it is read when none is named
    encrypted: bool
    files: int | None = None
    chunks: int | None = None
    embedder: str | None = None
    indexed_at: float | None = None
    problem: str | None = None  # why it cannot be opened, and so has no counts


@dataclass(frozen=True)
class CollectionsResult:
    collections: list[Collection]


@dataclass(frozen=True)
class Entry:
    id: str
    text: str
    highlight: tuple[int, int] | None  # what was cited, in the one entry that was asked for
    heading: str | None
    lines: tuple[int, int] | None
    page: int | None
    date: str | None
    sheet: str | None
    rows: tuple[int, int] | None
    blocks: Blocks
    cells: tuple[tuple[str, str], ...]  # of a table's row: each column's name, and its text


@dataclass(frozen=True)
class PassageResult:
    path: str
    file_id: str
    collection: str | None
    stale: bool
    entries: list[Entry]  # in the document's order


@dataclass(frozen=True)
class RowsResult:
    path: str
    sheet: str | None
    stale: bool
    columns: list[str]
    numbers: list[int]  # of each row, as the sheet or table numbers them
    rows: list[list[str]]  # as they are displayed


@dataclass(frozen=True)
class OriginalResult:
    path: str
    stale: bool
