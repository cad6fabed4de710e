"""Search by another ragctl, whose embedder and reranker do the work. It stands in for a `Searcher`."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Self

from ragctl.contract.events import Notice
from ragctl.contract.passages import Effort, Passage
from ragctl.contract.requests import Mode
from ragctl.contract.results import Stage
from ragctl.contract.timeline import Timeline
from ragctl.models import Identity
from ragctl.search.library import IndexedLibrary
from ragctl.search.searcher import neighbour_in
from ragctl.store.flat_chunks import passage_from_json
from ragctl.store.http import HttpIndex
from ragctl.store.scope import Scope
from ragctl.store.tables import IndexedTables


class RemoteSearcher:
    def __init__(self, index: HttpIndex, scope: Scope, mode: Mode, *, rerank: bool) -> None:
        self.tables = IndexedTables([index], scope)
        self.library = IndexedLibrary(index, scope)
        self._index, self._scope, self._mode, self._rerank = index, scope, mode, rerank
        self._calls = index.calls(scope, mode=mode, rerank=rerank)
        self.vectors: int = self._calls.call("vectors")

    def beside_decoding(self, borrow_core: Callable[[], AbstractContextManager[object]]) -> Self:
        return self  # waiting takes no core

    def load(self, timeline: Timeline) -> None:
        """There is nothing to load here."""

    def corrected(self, text: str) -> tuple[str, dict[str, str]]:
        meant, corrections = self._calls.call("corrected", text=text)
        return meant, corrections

    def search(self, text: str, count: int, effort: Effort, timeline: Timeline) -> list[Passage]:
        """The server's stages join the timeline, after a stage `open` for all the time that was not theirs."""
        timeline.check()
        asked = timeline.now()
        found = self._calls.call("search", text=text, count=count, **effort._asdict())
        began = max(timeline.now() - found["seconds"], asked)
        timeline.stages += [
            Stage("open", round(asked, 5), round(began, 5)),
            *(
                Stage(name, round(began + start, 5), round(began + end, 5), size)
                for name, start, end, size in found["stages"]
                if name != "open"
            ),
        ]
        return list(map(passage_from_json, found["passages"]))

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        return list(self._calls.call("score", query=query, texts=texts))

    def frequencies(self, words: Sequence[str]) -> dict[str, float]:
        return dict(self._calls.call("frequencies", words=words))

    def has(self, identifier: str) -> bool:
        return bool(self._calls.call("has", identifier=identifier))

    def mentions(self, identifier: str) -> bool:
        hits = self.search(identifier, 1, Effort(depth=0), Timeline())
        return any(identifier.lower() in hit.chunk.text.lower() for hit in hits)

    def within(self, paths: Sequence[str]) -> "RemoteSearcher":
        scope = self._scope._replace(patterns=tuple(paths))  # a server is sent patterns alone
        return RemoteSearcher(self._index, scope, self._mode, rerank=self._rerank)

    def neighbour(self, passage: Passage, step: int) -> Passage | None:
        return neighbour_in(self._index, passage, step)

    def warnings(self) -> Iterator[Notice]:
        return (Notice(f"{self._index.name}: {notice}") for notice in list(self._calls.notices))


def reranker_of(index: HttpIndex) -> Identity:
    return Identity(*index.calls(Scope()).call("reranker"))
