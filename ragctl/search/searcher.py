"""Search with its models and index attached. Each call has its own snapshot, so any thread may make one."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Self, cast

from ragctl.contract.errors import InputError
from ragctl.contract.events import Notice
from ragctl.contract.library import Library
from ragctl.contract.passages import Effort, Passage
from ragctl.contract.timeline import Timeline
from ragctl.search.library import IndexedLibrary
from ragctl.search.pool import Member, Pool, PooledLibrary
from ragctl.search.retriever import Retriever
from ragctl.search.spelling import correct
from ragctl.store.interface import Readable, Searchable, Store
from ragctl.store.scope import Scope
from ragctl.store.sqlite.reader import Snapshot
from ragctl.store.tables import IndexedTables
from ragctl.text.identifiers import Literal

_COUNTED_CHUNKS = 10_000

if TYPE_CHECKING:
    from ragctl.runtime.encoders.embedder import Embedder
    from ragctl.runtime.encoders.reranker import Reranker


@dataclass(frozen=True)
class Searcher:
    index: Store[Searchable]
    scope: Scope
    by_keyword: bool
    embedder: Callable[[], "Embedder"] | None  # loads it, the first time
    reranker: Callable[[], "Reranker"] | None
    vectors: int  # about how many the index has
    borrow_core: Callable[[], AbstractContextManager[object]] | None = None  # from a decoding generator
    others: tuple["Searcher", ...] = ()  # of the collections that are searched together with this one
    _warnings: dict[str, None] = field(default_factory=dict)

    @property
    def tables(self) -> IndexedTables:
        return IndexedTables([each.index for each in (self, *self.others)], self.scope)

    @property
    def library(self) -> Library:
        own = IndexedLibrary(self.index, self.scope)
        return PooledLibrary([own, *(other.library for other in self.others)]) if self.others else own

    def beside_decoding(self, borrow_core: Callable[[], AbstractContextManager[object]]) -> Self:
        return replace(self, borrow_core=borrow_core)

    def load(self, timeline: Timeline) -> None:
        with timeline.stage("load"):
            for load in (self.embedder, self.reranker, *(other.embedder for other in self.others)):
                if load:
                    load()

    def corrected(self, text: str) -> tuple[str, dict[str, str]]:
        """The text with its typing mistakes mended from the index's own words, and what was changed."""
        with self._snapshot() as snapshot:
            return correct(
                text,
                snapshot.sample,
                lambda word: self.reranker is not None and self.reranker().knows(word),
            )

    def search(self, text: str, count: int, effort: Effort, timeline: Timeline) -> list[Passage]:
        embed = self.embedder().embed_query if self.embedder else None
        started = timeline.now()
        with self._snapshot(text, count) as snapshot:
            timeline.add("open", started)
            retriever = Retriever(snapshot, self.by_keyword, embed, self.score if self.reranker else None)
            passages = retriever.search(text, count, effort, timeline)
            self._warnings.update(dict.fromkeys(snapshot.warnings))
        return passages

    def frequencies(self, words: Sequence[str]) -> dict[str, float]:
        """The share of the chunks that have each word. In a large index, that of a common one is understated."""
        with self._snapshot() as snapshot:
            total = max(snapshot.frequency(None, _COUNTED_CHUNKS), 1)
            return {word: snapshot.frequency(word, _COUNTED_CHUNKS) / total for word in words}

    def has(self, identifier: str) -> bool:
        """Whether any document, or any file's name, has it in some spelling."""
        with self._snapshot() as snapshot:
            spellings = Literal(identifier, decisive=False).spellings
            return any(next(snapshot.containing(s), None) or snapshot.has_file_named(s) for s in spellings)

    def mentions(self, identifier: str) -> bool:
        """Whether any document's own text has it."""
        with self._snapshot() as snapshot:
            return any(identifier.lower() in text.lower() for _, text in snapshot.containing(identifier))

    def within(self, paths: Sequence[str]) -> Self:
        """`paths` are of files in its scope."""
        scope = self.scope.of_files(paths)
        return replace(self, scope=scope, others=tuple(replace(other, scope=scope) for other in self.others))

    def neighbour(self, passage: Passage, step: int) -> Passage | None:
        return neighbour_in(self._owner(passage).index, passage, step)

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        if self.reranker is None:
            raise InputError("bad_request", "Scoring needs the reranker.", "Use the hybrid mode.")
        score = self.reranker().score
        if self.borrow_core is None:
            return score(query, texts)
        with self.borrow_core():
            return [score(query, [text])[0] for text in texts]

    def warnings(self) -> Iterator[Notice]:
        return (Notice(warning, warning=True) for warning in list(self._warnings))

    def _owner(self, passage: Passage) -> "Searcher":
        return next((other for other in self.others if other.index.collection == passage.collection), self)

    @contextmanager
    def _snapshot(self, text: str = "", wanted: int = 0) -> Iterator[Searchable | Pool]:
        with ExitStack() as stack:
            all_ = (self, *self.others)
            snapshots = [stack.enter_context(each.index.snapshot(self.scope)) for each in all_]
            members = [  # collections are always local
                Member(each.index.collection, cast(Snapshot, snapshot), each.embedder)
                for each, snapshot in zip(all_, snapshots, strict=True)
            ]
            yield Pool(members, text, wanted) if self.others else snapshots[0]


def neighbour_in(index: Store[Readable], passage: Passage, step: int) -> Passage | None:
    """The chunk after `passage` in its file, or with a `step` of -1 the one before."""
    with index.snapshot() as snapshot:
        found = snapshot.fetch([passage.id + step]).get(passage.id + step)
    return found if found and found.path == passage.path else None
