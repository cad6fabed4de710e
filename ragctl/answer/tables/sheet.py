"""A table as a query sees it: its rows of data under plain names, and where each came from."""

import re
import unicodedata
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from ragctl.answer.evidence.versions import file_name
from ragctl.contract.blocks import ColumnType, Holds
from ragctl.contract.passages import Passage
from ragctl.contract.tables import StoredRows
from ragctl.store.sqlite.scratchpad import ROW_NUMBER

Value = float | str | None

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W_]+")
_PLURAL = re.compile(r"(?<=\w\w)(?:(?<=[^aeiou])ies|(?<=ch|sh|ss)es|(?<=x)es|(?<![su])s)$")
_NAME_WORDS = 6
_RESERVED = frozenset(
    """add all alter and any as asc between by case cast check collate commit constraint create cross current_date
    default delete desc distinct drop else end escape except exists false for foreign from full glob grant group
    having if in index inner insert intersect interval into is join left like limit match natural not null offset
    on or order outer over partition primary references regexp returning right rollback select set some table then
    to transaction true union unique update using values when where window with xor""".split()  # noqa: SIM905
)


@dataclass(frozen=True, eq=False)
class Column:
    name: str  # as the document has it
    key: str  # as a query does
    type: ColumnType
    texts: Sequence[str] = field(repr=False)  # one for each row
    values: Sequence[Value] = field(repr=False)
    is_withheld: bool = False  # `redact` hides some of it, so all of it is left empty
    units: "Column | None" = None  # gives each row's unit or currency, where they differ

    @property
    def holds(self) -> Holds:
        return self.type.holds

    @property
    def is_measure(self) -> bool:
        return self.holds in (Holds.NUMBER, Holds.DURATION)

    @cached_property
    def counts(self) -> Counter[Value]:
        counts = Counter(self.values)
        del counts[None]
        return counts

    @property
    def is_unique(self) -> bool:
        return 0 < len(self.counts) == self.counts.total()

    @property
    def words(self) -> list[str]:
        return folded(_CAMEL.sub(" ", self.name))


class LeftOut(NamedTuple):
    row: int  # among those that are stored
    why: str


@dataclass(frozen=True, eq=False)
class Sheet:
    key: str
    found: Passage  # the row by which it was found
    titles: Sequence[str]  # its file's name, and the sheet, headings and caption that all its parts share
    columns: Sequence[Column]
    stored: StoredRows = field(repr=False)
    origins: Sequence[int] = field(repr=False)  # for each of its rows, which stored row it is
    firsts: Mapping[int, Passage] = field(repr=False)  # of each part
    aside: Sequence[LeftOut] = ()  # the stored rows that are not data
    versions: Column | None = None  # parts the rows that give the same figures twice, as Budget and Actual do

    def __len__(self) -> int:
        return len(self.origins)

    @property
    def name(self) -> str:
        return file_name(self.found)

    @cached_property
    def by_key(self) -> dict[str, Column]:
        numbers = range(1, len(self) + 1)
        order = Column("place", ROW_NUMBER, ColumnType(Holds.CODE), (), numbers)
        units = (column.units for column in self.columns if column.units)
        return {column.key: column for column in (*self.columns, *units, order)}

    @cached_property
    def labels(self) -> list[Column]:
        """What a person would name a row by: a code, a name, or both."""
        named = [c for c in self.columns if c.holds is Holds.TEXT and c.counts and not c.is_withheld]
        telling = [column for column in named if 2 * len(column.counts) > len(self)]
        if telling and telling[1:] and any(map(str.isdigit, telling[0].texts[0])):
            return telling[:2]
        return (telling or [c for c in self.columns if not c.is_measure and c.counts])[:1]

    def number(self, row: int) -> int:
        """As the document numbers it."""
        return self.stored.numbers[self.origins[row]]

    def place(self, origin: int) -> str:
        table = self.firsts[self.stored.parts[origin]].chunk.record
        sheet = table.table.sheet if table and len(self.firsts) > 1 else None
        return f"row {self.stored.numbers[origin]}" + f" of {sheet}" * bool(sheet)

    def shares_above(self, column: Column) -> set[int]:
        """The rows whose cell is that of the row above."""
        at = self.columns.index(column) if column in self.columns else None
        inherited = self.stored.inherited
        is_turned = len(set(self.origins[:2])) < len(
            self.origins[:2]
        )  # so its columns are not the stored ones
        if is_turned or not any(inherited):
            return set()
        return {row for row, origin in enumerate(self.origins) if (each := inherited[origin]) and at in each}


def folded(text: str) -> list[str]:
    """Its words, without their case, accents or plural."""
    return [_PLURAL.sub(lambda end: "y" * (end[0] == "ies"), word) for word in _WORD.findall(_plain(text))]


def key_for(name: str, taken: Container[str], otherwise: str) -> str:
    """Nothing of a document's reaches a query as a name but its letters and digits."""
    name = _CAMEL.sub(" ", name).replace("%", " percent ").replace("#", " number ")
    key = "_".join(_WORD.findall(_plain(name))[:_NAME_WORDS])[:48] or otherwise
    if key[0].isdigit() or key.startswith(("sqlite_", "pragma_")):
        key = f"{otherwise[0]}_{key}"
    key += "_" * (key in _RESERVED or key == ROW_NUMBER)
    return next(each for n in range(1, 1 << 20) if (each := key + f"_{n}" * (n > 1)) not in taken)


def quoted(text: str) -> str:
    return "'{}'".format(text.replace("'", "''"))


def _plain(text: str) -> str:
    if text.isascii():
        return text.lower()
    return "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
