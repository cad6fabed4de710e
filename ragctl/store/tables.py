"""The tables that one search may see, in whichever store."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ragctl.contract.passages import Passage
from ragctl.contract.paths import pure_path
from ragctl.contract.tables import StoredRows
from ragctl.store.interface import Readable, Store
from ragctl.store.scope import Scope

MOST_BESIDE = 200


def stored_rows(found: Sequence[Sequence[Any]]) -> StoredRows:
    """From a database's rows, which have `inherited` and `cells` in JSON. One parse is far faster than many."""
    *plain, inherited, cells = map(
        list, zip(*found, strict=True) if found else [()] * len(StoredRows._fields)
    )
    parsed = (json.loads(f"[{','.join(each or 'null' for each in texts)}]") for texts in (inherited, cells))
    return StoredRows(*plain, *parsed)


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
