"""The whole documents that one search may see."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ragctl.store.scope import Scope
from ragctl.store.sqlite.reader import Index
from ragctl.text.guard import Guard

if TYPE_CHECKING:
    from ragctl.runtime.encoders.embedder import Embedder


@dataclass(frozen=True)
class IndexedLibrary:
    index: Index
    scope: Scope
    guard: Guard
    embedder: Callable[[], "Embedder"] | None
