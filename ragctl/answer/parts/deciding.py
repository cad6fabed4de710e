"""Decides the parts of a question in order. `Retrieval` says when the search for each is made."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor, Future
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ragctl.answer.conversation import resolved
from ragctl.answer.decision import Decision
from ragctl.answer.evidence.gather import Gatherer
from ragctl.answer.evidence.trimming import trimmed
from ragctl.answer.parts.once import with_one_search
from ragctl.answer.parts.splitting import Part
from ragctl.answer.question import Question
from ragctl.answer.strategies import decide, explanation
from ragctl.contract.events import drain
from ragctl.contract.requests import Retrieval, Turn
from ragctl.contract.timeline import Timeline
from ragctl.host.interruptible import result_of

_LEAST_WORDS = 35  # of a part's answer, however many parts there are


class Decided(NamedTuple):
    part: Part
    question: Question
    decision: Decision
    seconds: float  # that finding and judging took
    waited: float  # for how much of that the writing stood still


@dataclass
class Deciding:
    gatherer: Gatherer  # of the whole question
    parts: Sequence[Part]
    retrieval: Retrieval
    threshold: float
    _done: list[Decided] = field(default_factory=list)

    def in_order(
        self, pool: Executor, borrow_core: Callable[[], AbstractContextManager[object]]
    ) -> Generator[Decided, None, None]:
        """When pipelined, the next part is under way while the caller has this one. The result is the same."""
        timeline = self.gatherer.timeline
        if self.retrieval is not Retrieval.PIPELINED:
            yield from (self._decide_next(timeline) for _ in self.parts)
            return
        branch = timeline.branch()

        def prefetch() -> Decided:
            with borrow_core(), branch.stage("prefetch"):
                return self._decide_next(branch)

        try:
            decided = self._decide_next(timeline)
            for _ in self.parts[1:]:
                ahead: Future[Decided] = pool.submit(prefetch)
                yield decided
                asked = timeline.now()
                with timeline.stage("wait"):
                    decided = result_of(ahead)._replace(waited=round(timeline.now() - asked, 4))
            yield decided
        finally:
            branch.cancel()

    def _decide_next(self, timeline: Timeline) -> Decided:
        part, started = self.parts[len(self._done)], timeline.now()
        if self.retrieval is Retrieval.ONCE and not self._done:
            self.gatherer = with_one_search(self.gatherer, len(self.parts))
        gatherer = replace(self.gatherer, timeline=timeline).about(self._standalone(part, timeline))
        decision = self._within_its_share(gatherer.question, decide(gatherer, gatherer.candidates()))
        seconds = round(timeline.now() - started, 4)
        self._done.append(Decided(part, gatherer.question, decision, seconds, waited=seconds))
        return self._done[-1]

    def _standalone(self, part: Part, timeline: Timeline) -> str:
        """A later clause is a follow-up to those before it."""
        if part.is_aspect or not self._done:
            return part.question
        history = [
            turn
            for done in self._done
            for turn in (Turn("user", done.question.text), Turn("assistant", self._answer_to(done)))
        ]
        documents, judging = self.gatherer.documents, self.gatherer.judging
        return drain(resolved(part.question, history, documents, judging, timeline))

    def _answer_to(self, done: Decided) -> str:
        draft = done.decision.accepted(self.threshold)
        return draft.text if draft else ""

    def _within_its_share(self, question: Question, decision: Decision) -> Decision:
        """Together the parts are about as long as one explanation. Steps are still never cut."""
        left = explanation.WORDS - sum(len(f"{d.part.label}{self._answer_to(d)}".split()) for d in self._done)
        share = max(
            left // (len(self.parts) - len(self._done)) - len(self.parts[len(self._done)].label.split()),
            _LEAST_WORDS,
        )
        draft = decision.draft
        if not draft or draft.kind != "explanation" or draft.has_steps or len(draft.text.split()) <= share:
            return decision
        passage = draft.excerpts[0].passage
        sentence = trimmed(
            question, passage, "", explanation.WORDS, fill=False
        )  # it is not cut for the share
        brief = trimmed(question, passage, "", max(share, min(sentence.words, 2 * share)), fill=True)
        return replace(decision, draft=replace(draft, excerpts=(brief,)))
