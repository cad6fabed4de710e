"""For `--retrieval once`: one search for the whole question stands in for the searches of its parts."""

from dataclasses import dataclass, replace
from typing import Any, cast

from ragctl.answer.evidence.gather import EFFORT, Gatherer, weighed
from ragctl.answer.tools import Documents
from ragctl.contract.passages import Effort, Passage
from ragctl.contract.timeline import Timeline

_LOGIT_WORTH = 0.15  # in a passage's score, as search counts it


def with_one_search(gatherer: Gatherer, parts: int) -> Gatherer:
    """It fetches as many entries as the parts' own searches would, and each part reranks and judges as many."""
    documents, text = gatherer.documents, gatherer.question.text
    found = documents.search(text, parts * EFFORT.depth, EFFORT._replace(depth=0), gatherer.timeline)
    return replace(gatherer, documents=cast(Documents, _AlreadyFound(documents, found)))


@dataclass(frozen=True)
class _AlreadyFound:
    documents: Documents
    found: list[Passage]

    def search(self, text: str, count: int, effort: Effort, timeline: Timeline) -> list[Passage]:
        question = weighed(text, self.documents)
        passages = _best_first([replace(p, score=question.coverage(p.labelled)) for p in self.found])[:count]
        if not (effort.depth and passages):
            return passages
        with timeline.stage("rerank", size=len(passages)):
            logits = self.documents.score(text, [passage.labelled for passage in passages])
        scored = zip(passages, logits, strict=True)
        return _best_first(
            [replace(p, score=p.score + _LOGIT_WORTH * logit, relevance=logit) for p, logit in scored]
        )

    def __getattr__(self, name: str) -> Any:
        return getattr(self.documents, name)


def _best_first(passages: list[Passage]) -> list[Passage]:
    return sorted(passages, key=lambda passage: -passage.score)
