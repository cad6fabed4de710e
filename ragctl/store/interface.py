"""What a store gives its readers, wherever it keeps the index. Text comes out within the scope, and redacted."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from ragctl.contract.passages import Passage
from ragctl.contract.results import FileStatus, IndexStatus
from ragctl.contract.tables import StoredRows
from ragctl.store.records import EmbedderRecord
from ragctl.store.scope import Scope
from ragctl.store.vectors.exact import Ids, Vectors


class ListedFile(NamedTuple):
    path: str
    chunks: int  # those within the scope
    date: str


class Readable(Protocol):
    """An index's documents. The chunks of a file have consecutive ids, and no id is ever used again."""

    def embedder(self) -> EmbedderRecord | None: ...

    def fetch(self, ids: Iterable[int]) -> dict[int, Passage]:
        """Those that still exist, whatever the scope: the ids come from a search within it."""

    def passages_of(self, path: str) -> list[Passage]:
        """A whole document, in order. Empty if it is unknown or outside the scope."""

    def openings(self, words: Sequence[str], count: int) -> list[Passage]:
        """The first chunks of the documents that best match any of `words`. With no words, of any."""

    def table_size(self, chunk_id: int) -> int:
        """How many rows the table has that this chunk is a row of."""

    def table(self, chunk_id: int) -> StoredRows:
        """Those rows. A cell that `redact` touches is only the mark."""

    def first_rows(self, prefix: str) -> list[Passage]:
        """Of the tables in the files whose paths start so, the shortest paths first, up to a limit."""

    def listed_files(self) -> list[ListedFile]: ...


class Searchable(Readable, Protocol):
    """One consistent state of an index. The scope acts before any top-k."""

    @property
    def warnings(self) -> list[str]: ...

    def version(self) -> str:
        """It changes whenever the chunks or the vectors do."""

    def last_vector_id(self) -> int:
        """0 if there are no vectors, and otherwise a cheap upper bound on their number."""

    def may_have_pending(self) -> bool:
        """False once every chunk is known to have a vector."""

    def keyword(self, words: Sequence[str], count: int) -> dict[int, float]:
        """The chunks that best match any of `words`, as chunk id -> BM25."""

    def containing(self, literal: str) -> Iterator[tuple[int, str]]:
        """The chunks that hold `literal`, punctuation and all, best first, with their text in context."""

    def nearest(self, query: NDArray[np.float32], count: int, expansion: int | None) -> dict[int, float]:
        """The chunks nearest to `query`, as chunk id -> cosine. With no `expansion` the search is exact."""

    def copies(self, passage: Passage) -> dict[int, str]:
        """The other chunks that are the same as this one, as id -> path."""

    def sample(self, words: Sequence[str], count: int) -> list[str]:
        """The text of up to `count` chunks that have any of `words`, in no order and so at little cost."""

    def frequency(self, word: str | None, most: int) -> int:
        """How many chunks have `word`, or with None how many there are, counting no further than `most`."""

    def has_file_named(self, name: str) -> bool: ...

    def distinct_vectors(self) -> tuple[Ids, Vectors]:
        """Every vector in the index, each with the first chunk that has it."""


class Remote(Readable, Protocol):
    """An index whose files are on another machine, so that only it can say how they stand."""

    def status(self) -> IndexStatus: ...

    def file_status(self, path: str) -> FileStatus: ...


_Snapshot_co = TypeVar("_Snapshot_co", bound=Readable, covariant=True)


class Store(Protocol[_Snapshot_co]):
    @property
    def collection(self) -> str | None: ...

    def snapshot(self, scope: Scope | None = None) -> AbstractContextManager[_Snapshot_co]: ...
