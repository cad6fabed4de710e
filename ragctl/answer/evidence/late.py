"""Evidence that turns up while the answer is being written, by searching with its latest words."""

from dataclasses import dataclass

from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.evidence.trimming import trimmed
from ragctl.answer.question import Question
from ragctl.answer.tools import Search
from ragctl.contract.passages import Effort
from ragctl.contract.timeline import Timeline

_WORDS = 60  # new evidence makes the generator read the question and its own words again, so it must be short


@dataclass(frozen=True)
class LateSearch:
    question: Question
    search: Search
    least_relevance: float  # that of the evidence in hand
    passed_over: frozenset[int] = frozenset()  # entries that were considered before the answer began

    def find(self, window: str, known: frozenset[int], effort: Effort, timeline: Timeline) -> list[Excerpt]:
        """Best first. What turns up is scored by the question alone, and only what is new is scored at all."""
        question = self.question
        found = self.search.search(
            f"{question.text} {window}", effort.depth, effort._replace(depth=0), timeline
        )
        excerpts = [
            trimmed(question, passage, "", _WORDS, fill=False)
            for passage in found
            if passage.id not in known | self.passed_over and question.is_named_in(passage.labelled)
        ]
        with timeline.stage("select", size=len(excerpts)):
            scores = (
                self.search.score(question.text, [f"{e.passage.label}: {e.text}" for e in excerpts])
                if excerpts
                else []
            )
        ranked = sorted(zip(scores, excerpts, strict=True), key=lambda pair: -pair[0])
        return [excerpt for score, excerpt in ranked if score >= self.least_relevance]
