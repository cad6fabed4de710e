"""One search, from a query to ranked passages."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ragctl.contract.passages import Effort, Passage
from ragctl.contract.timeline import Timeline
from ragctl.search.fusion import best_first, fuse
from ragctl.search.query import parse
from ragctl.text.identifiers import Literal

CANDIDATES = 100  # from each of the two searches
KEYWORD_WEIGHT = 0.5
# What a point of the reranker's logit is worth beside the fused score, which runs from 0 to 1.
RERANK_WEIGHT = 0.15
_MENTION_BONUS = 0.2
_DECISIVE_BONUS = 10.0
_MAX_CANDIDATES = 5000
_EQUAL, _MAX_EQUALS = 0.02, 20  # a longer file name alone lowers BM25 a little
_MAX_LITERAL_ROWS = 5000


class Source(Protocol):
    """All that search needs of an index. Filters are part of the store, so they act before any top-k."""

    def keyword(self, words: Sequence[str], count: int) -> dict[int, float]: ...
    def containing(self, literal: str) -> Iterator[tuple[int, str]]: ...
    def nearest(self, query: NDArray[np.float32], count: int, expansion: int | None) -> dict[int, float]: ...
    def fetch(self, ids: Iterable[int]) -> dict[int, Passage]: ...
    def copies(self, passage: Passage) -> dict[int, str]: ...


@dataclass(frozen=True)
class Retriever:
    """Each of the three stages can be left out."""

    store: Source
    by_keyword: bool
    embed: Callable[[str], NDArray[np.float32]] | None
    rerank: Callable[[str, Sequence[str]], list[float]] | None

    def search(self, text: str, count: int, effort: Effort, timeline: Timeline) -> list[Passage]:
        wanted, candidates = max(count, effort.depth if self.rerank else 0), max(CANDIDATES, count)
        while True:
            scores = self._candidates(text, candidates, effort, timeline)
            with timeline.stage("fetch", size=wanted):
                passages = list(islice(distinct(self.store, scores, wanted), wanted))
            # Copies may have taken all the places.
            if len(passages) == wanted or len(scores) < candidates or candidates >= _MAX_CANDIDATES:
                break
            candidates *= 8
        if self.rerank and passages and effort.depth:
            head = passages[: effort.depth]
            texts = [passage.labelled for passage in head]
            with timeline.stage("rerank", size=len(head)):
                logits = self.rerank(text, texts)
            # Measured from the lowest, so that no reranked passage falls below one that was not reranked.
            passages[: effort.depth] = [
                replace(passage, score=passage.score + RERANK_WEIGHT * (logit - min(logits)), relevance=logit)
                for passage, logit in zip(head, logits, strict=True)
            ]
        return sorted(passages, key=lambda passage: (-passage.score, passage.path, passage.id))[:count]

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
                for id_, match in self._exact(literal, count).items():
                    scores[id_] = scores.get(id_, 0) + bonus * match
        return best_first(scores)

    def _exact(self, literal: Literal, count: int) -> dict[int, float]:
        found, exact = {}, 0
        rows = chain.from_iterable(map(self.store.containing, literal.spellings))
        for id_, text in islice(rows, _MAX_LITERAL_ROWS):
            if match := literal.match(text):
                found[id_] = match
                exact += match == 1
                if exact == count:
                    break
        return found


def distinct(store: Source, scores: dict[int, float], at_once: int) -> Iterator[Passage]:
    """In the order of `scores`. Identical copies take one place, which goes to the best, then to the newest."""
    seen: set[int] = set()
    unseen = (id_ for id_ in scores if id_ not in seen)
    while ids := list(islice(unseen, at_once)):  # a remote store takes a round trip for each fetch
        fetched = store.fetch(ids)
        for id_ in (id_ for id_ in ids if id_ not in seen):
            passage, score = fetched[id_], scores[id_]
            copies = store.copies(passage)
            seen.update(copies)
            if equals := [other for other in copies if scores.get(other, -1) >= score - _EQUAL][:_MAX_EQUALS]:
                copies[id_] = passage.path
                rivals = sorted([passage, *store.fetch(equals).values()], key=lambda rival: rival.path)
                passage = max(rivals, key=lambda rival: (not rival.stale, rival.dated_by_author, rival.date))
            yield replace(passage, score=score, copies=tuple(sorted(set(copies.values()) - {passage.path})))
