"""The tables that one search may see, in whichever store."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

from ragctl.contract.passages import Passage
from ragctl.contract.paths import pure_path
from ragctl.contract.tables import StoredRows
from ragctl.store.interface import Readable, Store
from ragctl.store.scope import Scope

MOST_BESIDE = 200


def stored_rows(found: Sequence[Sequence[Any]]) -> StoredRows:
    """From a database's rows, which have `inherited` and `cells` in JSON."""
    if not found:
        return StoredRows([], [], [], [], [], [], [])
    ids, parts, numbers, roles, inherited, cells = (list(map(itemgetter(at), found)) for at in range(6))
    fields, stride = _fields(cells), 2 * len(json.loads(cells[0]))
    texts, values = ([fields[at::stride] for at in range(first, stride, 2)] for first in (0, 1))
    return StoredRows(
        ids, parts, numbers, roles, [each and json.loads(each) for each in inherited], texts, values
    )


def _fields(rows: Sequence[str]) -> list[Any]:
    """Each cell's text and value, in one list. A list for each of a million cells would double a query's time."""
    joined = ",".join(rows)
    if joined.count("],[") >= len(rows) * len(json.loads(rows[0])):  # a text has those characters too
        return [field for row in rows for cell in json.loads(row) for field in cell]
    return list(json.loads(joined.replace("]],[[", ",").replace("],[", ",")[1:-1]))


@dataclass(frozen=True)
class IndexedTables:
    indexes: Sequence[Store[Readable]]  # one for each collection
    scope: Scope

    def size(self, row: Passage) -> int:
        with self._index_of(row).snapshot() as snapshot:
            return snapshot.table_size(row.id)

    def rows(self, row: Passage) -> StoredRows:
        with self._index_of(row).snapshot() as snapshot:
            return snapshot.table(row.id)

    def fetch(self, row: Passage, ids: Iterable[int]) -> dict[int, Passage]:
        with self._index_of(row).snapshot() as snapshot:
            return snapshot.fetch(ids)

    def beside(self, row: Passage) -> list[Passage]:
        folder = pure_path(row.path).parent
        with self._index_of(row).snapshot(self.scope) as snapshot:
            firsts = snapshot.first_rows(row.path.removesuffix(pure_path(row.path).name))
        return [first for first in firsts if pure_path(first.path).parent == folder]

    def _index_of(self, row: Passage) -> Store[Readable]:
        return next(each for each in self.indexes if each.collection == row.collection)
