"""One question, from retrieval to a cited answer or an abstention."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import cast

from ragctl.answer.decision import BORROWED_MIN_CONFIDENCE, MIN_CONFIDENCE, Decision, Draft
from ragctl.answer.evidence.gather import Gatherer, weighed
from ragctl.answer.evidence.outage import Outage
from ragctl.answer.parts.deciding import Decided, Deciding
from ragctl.answer.parts.splitting import Part, split
from ragctl.answer.prefetch.performance import PerformanceModel
from ragctl.answer.prefetch.planning import Plan, plan
from ragctl.answer.strategies import decide
from ragctl.answer.tools import Documents, Tools
from ragctl.answer.writer import Writer
from ragctl.contract.errors import UnreachableError
from ragctl.contract.events import Notice, Stream
from ragctl.contract.requests import AskRequest, Retrieval
from ragctl.contract.results import AskResult, RetrievalRecord
from ragctl.contract.timeline import Timeline
from ragctl.text.highlight import to_hits

_NEAREST = 3
_MAX_PARTS = 8


class Asking:
    def __init__(self, request: AskRequest, tools: Tools, timeline: Timeline) -> None:
        self._request = request
        self._outage = Outage(tools.documents)
        self._tools = tools = replace(tools, documents=cast(Documents, self._outage))
        self._timeline = timeline
        self._costs = PerformanceModel.load(tools.fit_file)
        self._writer = Writer(request, tools, timeline)
        self._unanswered: list[str] = []

    def stream(self) -> Stream[AskResult]:
        request, tools, timeline = self._request, self._tools, self._timeline
        tools.documents.load(timeline)
        started = timeline.now()
        text, corrections = tools.documents.corrected(request.question)
        yield from (Notice(f"Read {typed} as {meant}.") for typed, meant in corrections.items())
        question = weighed(text, tools.documents)
        gatherer = Gatherer(
            question, tools.documents, tools.judging, tools.calibration, timeline, request.hops
        )
        parts = split(text, tools.documents.has)
        decision = yield from (self._in_parts(gatherer, parts) if parts else self._whole(gatherer, started))
        result = self._result(decision, corrections)
        yield from self._outage.notices()
        return result

    def _whole(self, gatherer: Gatherer, started: float) -> Stream[Decision]:
        request, tools, timeline, writer = self._request, self._tools, self._timeline, self._writer
        decision = decide(gatherer, gatherer.candidates())
        draft = decision.accepted(self._threshold)
        seconds = round(timeline.now() - started, 4)
        writer.retrievals.append(RetrievalRecord(0, seconds, seconds, len(decision.evidence) if draft else 0))
        chosen = self._plan(draft)
        if draft:
            yield from writer.write(gatherer.question, decision, draft, chosen, bare=request.extractive)
        stages, tokens = list(timeline.stages), writer.usage.completion_tokens
        # Times taken beside other answers would make the next lone one plan for a slower machine.
        if tools.is_alone() and self._costs.learn(stages, tokens, chosen.effort, tools.documents.vectors):
            self._costs.save(tools.fit_file)
        if not (draft and draft.is_long) and (seconds := timeline.now()) > request.budget:
            yield Notice(
                f"This took {seconds:.1f} s, over the budget of {request.budget:g} s; "
                "evidence is never cut below what an answer needs."
            )
        return decision

    def _in_parts(self, gatherer: Gatherer, parts: Sequence[Part]) -> Stream[Decision]:
        """Answers each part or names it as unanswered. The whole is as sure as the least sure of its answers."""
        if len(parts) > _MAX_PARTS:
            return Decision([], reason=f"The question has {len(parts)} parts. Ask {_MAX_PARTS} at most.")
        writer, answered, declined = self._writer, list[Decision](), list[Decision]()
        deciding = Deciding(gatherer, parts, self._request.retrieval, self._threshold)
        with closing(deciding.in_order(self._tools.pool, writer.lend_core)) as in_order:
            for part, question, decision, seconds, waited in _until_lost(in_order):
                draft = decision.accepted(self._threshold)
                new = set(decision.evidence if draft else ()) - set(writer.evidence)
                if self._request.retrieval is not Retrieval.ONCE or not writer.retrievals:
                    at_token = writer.usage.completion_tokens
                    writer.retrievals.append(RetrievalRecord(at_token, seconds, waited, len(new)))
                (answered if draft else declined).append(decision)
                if not draft:
                    self._unanswered.append(part.name)
                elif draft := draft.unsaid_in(writer.composer.text):
                    writer.composer.break_off("\n\n", part.label)
                    yield from writer.write(question, decision, draft, self._plan(draft), bare=False)
        not_reached = [part.name for part in parts[len(answered) + len(declined) :]]
        if not answered:
            return max(declined, key=lambda decision: decision.confidence)
        if self._unanswered:
            writer.composer.break_off("\n\n")
            yield writer.composer.say(f"The documents do not answer: {'; '.join(self._unanswered)}.", [])
        if not_reached:
            writer.composer.break_off("\n\n")
            yield writer.composer.say(f"The index was lost before: {'; '.join(not_reached)}.", [])
            self._unanswered += not_reached
        conflicts = dict.fromkeys(conflict for decision in answered for conflict in decision.conflicts)
        return replace(min(answered, key=lambda decision: decision.confidence), conflicts=tuple(conflicts))

    @property
    def _threshold(self) -> float:
        if self._request.min_confidence is not None:
            return self._request.min_confidence
        return BORROWED_MIN_CONFIDENCE if self._tools.calibration.is_borrowed else MIN_CONFIDENCE

    def _plan(self, draft: Draft | None) -> Plan:
        explaining = draft is not None and draft.kind == "explanation"
        return plan(
            self._request,
            self._costs,
            self._tools.documents.vectors,
            explaining=explaining,
            remote=self._tools.is_remote,
        )

    def _result(self, decision: Decision, corrections: dict[str, str]) -> AskResult:
        question, writer = self._request.question, self._writer
        result = replace(
            writer.composer.result(question, writer.evidence, self._timeline),
            usage=writer.usage,
            retrievals=writer.retrievals,
            confidence=round(decision.confidence, 2),
            corrections=corrections,
        )
        if result.abstained:
            self._outage.require_none()  # or exit 1 would say that the documents have no answer
            doubt = (
                f"The best answer has a confidence of {decision.confidence:.2f}, under {self._threshold:g}."
            )
            nearest = [candidate.passage for candidate in decision.candidates[:_NEAREST]]
            return replace(result, reason=decision.reason or doubt, nearest=to_hits(question, nearest))
        numbered = enumerate(decision.conflicts, len(result.citations) + 1)
        conflicts = [conflict.citation(n) for n, conflict in numbered]
        return replace(result, conflicts=conflicts, unanswered=self._unanswered)


def _until_lost(parts: Iterator[Decided]) -> Iterator[Decided]:
    """A loss fails the question only if no part has been answered."""
    has_answer = False
    try:
        for part in parts:
            has_answer |= part.decision.draft is not None
            yield part
    except UnreachableError:
        if not has_answer:
            raise
