"""The tables that one search may see."""

from dataclasses import dataclass

from ragctl.store.scope import Scope
from ragctl.store.sqlite.reader import Index
from ragctl.text.guard import Guard


@dataclass(frozen=True)
class IndexedTables:
    index: Index
    scope: Scope
    guard: Guard
