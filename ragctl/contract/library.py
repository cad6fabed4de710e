"""What an answer may ask about whole documents."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from ragctl.contract.passages import Passage


class Document(NamedTuple):
    opening: Passage  # its first entry, which has its path, its date and most often its title
    read: Callable[[], list[Passage]]  # all its entries, in order


class Library(Protocol):
    def documents(self, words: Sequence[str], count: int) -> list[Document]:
        """Those whose name or first entry has most of `words`. With no words, any."""
