"""One search, from a query to ranked passages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ragctl.contract.passages import Effort, Passage
from ragctl.contract.timeline import Timeline
from ragctl.search.fusion import best_first, fuse
from ragctl.search.query import Literal, parse

CANDIDATES = 100  # from each of the two searches
KEYWORD_WEIGHT = 0.5
# What a point of the reranker's logit is worth beside the fused score, which runs from 0 to 1.
RERANK_WEIGHT = 0.15
_MENTION_BONUS = 0.2
_DECISIVE_BONUS = 10.0
_FETCHED_TOGETHER = 10
_MAX_LITERAL_ROWS = 5000


class Store(Protocol):
    """All that search needs of an index. Filters are part of the store, so they act before any top-k."""

    def keyword(self, words: Sequence[str], count: int) -> dict[int, float]: ...
    def containing(self, literal: str) -> Iterator[tuple[int, str]]: ...
    def nearest(self, query: NDArray[np.float32], count: int, expansion: int | None) -> dict[int, float]: ...
    def fetch(self, ids: Iterable[int]) -> dict[int, Passage]: ...


@dataclass(frozen=True)
class Retriever:
    """Each of the three stages can be left out."""

    store: Store
    by_keyword: bool
    embed: Callable[[str], NDArray[np.float32]] | None
    rerank: Callable[[str, Sequence[str]], list[float]] | None
    distinct: bool = False  # pass over repeats of a text, which would crowd out other evidence

    def search(self, text: str, count: int, effort: Effort, timeline: Timeline) -> list[Passage]:
        scores = self._candidates(text, max(CANDIDATES, count), effort, timeline)
        passages = list(islice(self._passages(scores), max(count, effort.depth if self.rerank else 0)))
        if self.rerank and passages and effort.depth:
            head = passages[: effort.depth]
            texts = [passage.chunk.in_context for passage in head]
            with timeline.stage("rerank", size=len(head)):
                logits = self.rerank(text, texts)
            # Measured from the lowest, so that no reranked passage falls below one that was not reranked.
            passages[: effort.depth] = [
                replace(passage, score=passage.score + RERANK_WEIGHT * (logit - min(logits)), relevance=logit)
                for passage, logit in zip(head, logits, strict=True)
            ]
        return sorted(passages, key=lambda passage: (-passage.score, passage.path, passage.id))[:count]

    def _passages(self, scores: dict[int, float]) -> Iterator[Passage]:
        seen: set[str] = set()
        ids = iter(scores)
        while batch := list(islice(ids, _FETCHED_TOGETHER)):
            fetched = self.store.fetch(batch)
            for passage in map(fetched.__getitem__, batch):
                if not (self.distinct and passage.chunk.text in seen):
                    seen.add(passage.chunk.text)
                    yield replace(passage, score=scores[passage.id])

    def _candidates(self, text: str, count: int, effort: Effort, timeline: Timeline) -> dict[int, float]:
        query = parse(text)
        rankings = []
        if self.by_keyword:
            with timeline.stage("keyword"):
                rankings.append((KEYWORD_WEIGHT if self.embed else 1, self.store.keyword(query.words, count)))
        if self.embed:
            with timeline.stage("embed", size=len(text)):
                vector = self.embed(text)
            with timeline.stage("vector", size=effort.expansion):
                nearest = self.store.nearest(vector, count, effort.expansion)
            rankings.append((1 - KEYWORD_WEIGHT if self.by_keyword else 1, nearest))
        scores = fuse(rankings) if len(rankings) > 1 else dict(rankings[0][1])
        if self.by_keyword:
            scale = max([1, *scores.values()])
            for literal in query.literals:
                bonus = scale * (_DECISIVE_BONUS if literal.decisive else _MENTION_BONUS)
                for id_, match in self._exact(literal, count):
                    scores[id_] = scores.get(id_, 0) + bonus * match
        return best_first(scores)

    def _exact(self, literal: Literal, count: int) -> list[tuple[int, float]]:
        found, exact = [], 0
        for id_, text in islice(self.store.containing(literal.text), _MAX_LITERAL_ROWS):
            if match := literal.match(text):
                found.append((id_, match))
                exact += match == 1
                if exact == count:
                    break
        return found
