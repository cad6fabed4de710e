"""The whole documents that one search may see."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from ragctl.contract.library import Document
from ragctl.contract.passages import Passage
from ragctl.store.interface import Readable, Store
from ragctl.store.scope import Scope


@dataclass(frozen=True)
class IndexedLibrary:
    index: Store[Readable]
    scope: Scope

    def documents(self, words: Sequence[str], count: int) -> list[Document]:
        with self.index.snapshot(self.scope) as snapshot:
            openings = snapshot.openings(words, count)
        return [Document(opening, partial(self._read, opening.path)) for opening in openings]

    def _read(self, path: str) -> list[Passage]:
        with self.index.snapshot(self.scope) as snapshot:
            return snapshot.passages_of(path)
