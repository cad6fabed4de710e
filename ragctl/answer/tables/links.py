"""Finds the tables that share a key with one. Names suggest a link, and the values must bear it out."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import permutations
from typing import NamedTuple

from ragctl.answer.tables.flaws import WithheldError
from ragctl.answer.tables.loading import load, table_of, title_of
from ragctl.answer.tables.mentions import title_words
from ragctl.answer.tables.sheet import Column, Sheet, folded, key_for
from ragctl.contract.blocks import Holds
from ragctl.contract.passages import Passage
from ragctl.contract.tables import Tables

_MOST_TABLES, _MOST_TRIED = 4, 8
_KNOWN_SHARE = 0.6  # of the referring values; the rest are accounted for as left out
_GENERIC = frozenset({"id", "code", "key", "no", "number", "name"})


class Link(NamedTuple):
    """Each row of `sheet` refers to at most one of `target`."""

    sheet: Sheet
    column: Column
    target: Sheet
    key: Column


def linked_to(first: Sheet, tables: Tables) -> list[Sheet]:
    """`first`, then the tables of its folder that can be joined to it, the nearest first."""
    sheets, tried = [first], 0
    waiting = [row for row in tables.beside(first.found) if identity(row) != identity(first.found)]
    for sheet in sheets:  # it grows
        for row in [row for row in waiting if _may_link(sheet.found, row)]:
            if len(sheets) == _MOST_TABLES or (tried := tried + 1) > _MOST_TRIED:
                return sheets
            waiting.remove(row)
            with suppress(WithheldError):
                other = load(tables, row, [each.key for each in sheets])
                sheets += [other] if other and links_among([sheet, other]) else []
    return sheets


def links_among(sheets: Sequence[Sheet]) -> list[Link]:
    links: list[Link] = []
    for sheet, target in permutations(sheets, 2):
        if not any(link.sheet is target and link.target is sheet for link in links):
            links += list(_links(sheet, target))[:1]
    return links


def identity(row: Passage) -> object:
    """The same for all rows of a table."""
    return row.collection, row.path, table_of(row).columns


def _links(sheet: Sheet, target: Sheet) -> Iterator[Link]:
    """A table's key comes first in it. Years and ranks are in many tables that have nothing to do with each other."""
    key = target.columns[0]
    meaning = _meaning(key.name, target.found)
    is_named_so = bool(_GENERIC.intersection(key.words)) or meaning <= title_words([target])
    if key.is_unique and key.holds in (Holds.TEXT, Holds.CODE) and key.type.unit != "year":
        known = set(map(joinable, key.counts))
        for column in (column for column in sheet.columns if _meaning(column.name, sheet.found) == meaning):
            is_known = sum(joinable(value) in known for value in column.counts) > _KNOWN_SHARE * len(
                column.counts
            )
            if is_known and (is_named_so or (key.holds is Holds.TEXT and not column.is_unique)):
                yield Link(sheet, column, target, key)


def joinable(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


def _may_link(one: Passage, other: Passage) -> bool:
    """Tables with the same columns are versions of each other, or more of the same."""
    mine, theirs = ({_meaning(name, row) for name in table_of(row).columns if name} for row in (one, other))
    keys = {_meaning(table_of(row).columns[0], row) for row in (one, other)}
    return bool(mine & theirs & keys) and table_of(one).columns != table_of(other).columns


def _meaning(name: str, row: Passage) -> frozenset[str]:
    """customerID, Customer, and the id of customers.csv all mean a customer."""
    words = frozenset(folded(key_for(name, (), "column"))) - _GENERIC
    return words or frozenset(folded(title_of(row)))
