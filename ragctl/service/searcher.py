"""Search with its models and index attached. Each call has its own snapshot, so any thread may make one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ragctl.contract.events import Notice
from ragctl.contract.passages import Effort, Passage
from ragctl.contract.timeline import Timeline
from ragctl.models import Model
from ragctl.search.retriever import Retriever
from ragctl.service.loaded_models import LoadedModels
from ragctl.store.scope import Scope
from ragctl.store.sqlite.reader import Index
from ragctl.text.guard import Guard


@dataclass(frozen=True)
class Searcher:
    index: Index
    scope: Scope
    guard: Guard
    loaded: LoadedModels
    by_keyword: bool
    embedder: Model | None
    reranker: Model | None
    vectors: int  # about how many the index has
    distinct: bool = False
    decoding_generator: Model | None = None  # the generator that is decoding meanwhile, and lends one core
    _warnings: dict[str, None] = field(default_factory=dict)

    def load(self, timeline: Timeline) -> None:
        with timeline.stage("load"):
            if self.embedder:
                self.loaded.embedder(self.embedder)
            if self.reranker:
                self.loaded.reranker(self.reranker)

    def search(self, text: str, count: int, effort: Effort, timeline: Timeline) -> list[Passage]:
        embed = self.loaded.embedder(self.embedder).embed_query if self.embedder else None
        with self.index.snapshot(self.scope) as snapshot:
            retriever = Retriever(
                snapshot, self.by_keyword, embed, self.score if self.reranker else None, self.distinct
            )
            passages = retriever.search(text, count, effort, timeline)
            self._warnings.update(dict.fromkeys(snapshot.warnings))
        return [self.guard.redact_passage(passage) for passage in passages]

    def neighbour(self, passage: Passage, step: int) -> Passage | None:
        """The chunk after `passage` in its file, or with a `step` of -1 the one before."""
        with self.index.snapshot() as snapshot:
            found = snapshot.fetch([passage.id + step]).get(passage.id + step)  # a file's ids are consecutive
        return self.guard.redact_passage(found) if found and found.path == passage.path else None

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        assert self.reranker is not None
        score = self.loaded.reranker(self.reranker).score
        if self.decoding_generator is None:
            return score(query, texts)
        with self.loaded.engine(self.decoding_generator).lend_core():
            return [score(query, [text])[0] for text in texts]

    def notices(self) -> Iterator[Notice]:
        yield from self.loaded.notices()
        yield from (Notice(warning, warning=True) for warning in list(self._warnings))
