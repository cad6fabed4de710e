"""The answer itself. Its opening is checked and judged before anything is shown, and the rest streams."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from ragctl.answer.check.conflicts import disagreeing
from ragctl.answer.check.statements import Checked, checked
from ragctl.answer.decision import Claim, Decision, Draft
from ragctl.answer.evidence.late import LateSearch
from ragctl.answer.generator import Reply
from ragctl.answer.inquiry import Inquiry
from ragctl.answer.plan import Plan, Task
from ragctl.answer.prefetch.pipeline import Pipeline, Sentence
from ragctl.answer.prefetch.planning import retrieving
from ragctl.answer.question import Question
from ragctl.answer.read import briefing, signs, stages
from ragctl.answer.read.grounds import Grounds
from ragctl.answer.read.quoting import Section
from ragctl.contract.events import Stream
from ragctl.contract.passages import Passage
from ragctl.contract.requests import Retrieval
from ragctl.contract.results import Route
from ragctl.text.spans import is_item

_NOT_SAID = "The passages that were read do not say."
_UNSUPPORTED = "What the generator wrote is not borne out by the sources."
_NO_ROOM = "--max-tokens ran out before the first sentence ended."
_CUT_SHORT = Claim("(Cut short: the source has more.)", (), gap="\n")

_OPENING_TOKENS = 48
_BREVITY = 1.0  # in logits; left alone, it goes on to advice that nobody asked for
_OWN_CITATION = re.compile(r' *\{"document_id": "\d+"\}')  # Granite's names all of the evidence at once


class Read(NamedTuple):
    """Where a reading stands when the evidence is in."""

    question: Question
    plan: Plan
    hits: Sequence[Passage]  # of all the searches
    cut: Sequence[Passage]
    is_brief: bool  # a few words will do
    evidence_end: int  # in the transcript


class Answering:
    def __init__(self, inquiry: Inquiry, reply: Reply, read: Read) -> None:
        self._inquiry = inquiry
        self._reply = reply
        self._read = read
        self._threshold = inquiry.threshold(Route.READ)
        self._grounds = Grounds(inquiry, reply, read.plan)

    def stream(self) -> Stream[Decision]:
        decision = (yield from self._attempt()) or (yield from self._attempt())
        assert decision, "code calculates only once"
        return decision

    def _attempt(self) -> Stream[Decision | None]:
        """None if it worked a number out wrongly. It is then asked again, and given code's result."""
        inquiry, reply, grounds, pipeline = self._inquiry, self._reply, self._grounds, self._pipeline()
        self._ask()
        tokens = reply.tokens(
            inquiry.request.max_tokens, bias=dict.fromkeys(reply.chat.stop_tokens, _BREVITY)
        )
        with closing(pipeline.sentences(tokens)) as written:
            sentences = _finished(written, reply)
            ends_with_the_result = self._read.plan.task is Task.CALCULATION
            texts = [each.text for each in (sentences if ends_with_the_result else _opening(sentences))]
            texts[:1] = (
                signs.with_its_reasons_verdict(inquiry.question, t, inquiry.tools.judging) for t in texts[:1]
            )
            checker = grounds.calculate(texts, grounds.checker(texts, pipeline.let_in))
            if checker is None:
                return None
            checks = [checked(text, checker) for text in texts]
            decision = self._judged("".join(texts).strip(), checks)
            if draft := decision.accepted(self._threshold):
                checker = replace(checker, quotes=checker.quotes or draft.excerpts[:1])
                later = (checked(each.text, checker.knowing(pipeline.let_in)) for each in sentences)
                section = None if checker.is_translated or grounds.calculations else self._section(texts)
                yield from self._tell(texts, chain(checks, later), section)
        inquiry.is_cut_short = reply.transcript.was_cut_short
        inquiry.evidence += pipeline.let_in
        inquiry.retrievals += pipeline.retrievals
        yield from pipeline.warnings()
        return decision

    def _ask(self) -> None:
        reply = self._reply
        reply.transcript.rewind(self._read.evidence_end)
        reply.end_documents()
        reply.add(briefing.message(self._inquiry.question, self._read.plan, self._grounds.calculations))
        reply.begin()

    def _judged(self, text: str, checks: Sequence[Checked]) -> Decision:
        inquiry = self._inquiry
        if not checks:
            has_run_out = self._reply.transcript.was_cut_short
            return Decision([], reason=_NO_ROOM if has_run_out else _UNSUPPORTED, route=Route.READ)
        claims = tuple(each.claim for each in checks if each.claim)
        sources = tuple(dict.fromkeys(source for claim in claims for source in claim.sources))
        with inquiry.timeline.stage("verify"):
            is_calculated = self._grounds.is_used_in(text)
            features = signs.of(
                self._reply, inquiry.question, sources, inquiry.tools.judging, is_calculated=is_calculated
            )
        if signs.is_a_decline(features):
            return Decision.not_found([], _NOT_SAID, Route.READ)
        # What leads up to a result is no answer without it.
        is_sound = (
            checks[0].claim and sources and (checks[-1].claim or self._read.plan.task is not Task.CALCULATION)
        )
        if not is_sound or signs.contradicts_itself(inquiry.question, text, inquiry.tools.judging):
            return Decision([], reason=_UNSUPPORTED, route=Route.READ)
        draft = Draft(Route.READ, sources, features, claims=claims)
        confidence = draft.confidence(inquiry.tools.reading_calibration)
        conflicts = disagreeing(sources, self._read.hits)
        decision = Decision([], confidence, draft, conflicts=conflicts, route=Route.READ)
        return replace(decision, reason=decision.doubt(self._threshold))

    def _section(self, written: Sequence[str]) -> Section | None:
        """For a question that one place answers at some length."""
        read, passages = self._read, [excerpt.passage for excerpt in self._inquiry.evidence]
        if read.plan.task not in (Task.STEPS, Task.EXPLANATION) or len(read.plan.searches) > 1:
            return None
        section = Section(read.question, " ".join(written), passages, read.hits)
        return None if section.entry.chunk.record else section

    def _tell(
        self, opening: Sequence[str], checks: Iterator[Checked], section: Section | None
    ) -> Stream[None]:
        """A procedure in its source's words. Anything else in the generator's, with what the source adds."""
        is_a_procedure = self._read.plan.task is Task.STEPS
        if section and is_a_procedure and section.is_a_mere_step:
            steps, is_whole = stages.outline(section.entry, self._inquiry.tools.documents)
            yield from self._inquiry.say(steps if is_whole else [*steps, _CUT_SHORT])
        elif section and is_a_procedure and any(is_item(text.strip()) for text in opening):
            yield from self._say(Checked(claim) for claim in section.procedure())
        else:
            said = yield from self._say(checks)
            is_done = self._read.is_brief or self._reply.transcript.was_cut_short
            if section and not (is_done or section.is_a_mere_step):
                yield from self._inquiry.say(section.rest(said))

    def _say(self, checks: Iterator[Checked]) -> Stream[list[Claim]]:
        said, has_a_hole = list[Claim](), False
        for claim, _ in checks:
            has_a_hole |= not claim and self._read.plan.task is Task.STEPS
            if claim:
                said.append(claim)
                yield from self._inquiry.say([claim])
        with_items = (claim for claim in said if any(map(is_item, claim.text.split("\n"))))
        listed = {source.passage.key for claim in with_items for source in claim.sources}
        runs_on = any(passage.key in listed for passage in self._read.cut)
        if self._reply.transcript.was_cut_short or has_a_hole or runs_on:
            yield from self._inquiry.say([_CUT_SHORT])
        return said

    def _pipeline(self) -> Pipeline:
        inquiry, request, tools, read = self._inquiry, self._inquiry.request, self._inquiry.tools, self._read
        shown = (excerpt.passage for excerpt in inquiry.evidence)
        late = LateSearch(
            read.question,
            tools.documents if request.retrieval is Retrieval.SYNC else tools.background_search,
            least_relevance=max(hit.relevance or 0.0 for hit in read.hits),
            passed_over=frozenset(passage.id for passage in (*read.hits, *shown)),
        )
        how = retrieving(request, inquiry.costs, tools.documents.vectors, remote=tools.is_remote)
        return Pipeline(self._reply, read.evidence_end, how, late, tools.pool, inquiry.timeline)


def _finished(sentences: Iterator[Sentence], reply: Reply) -> Iterator[Sentence]:
    """Less the generator's own citations, and a sentence that the limit on tokens broke off."""
    for sentence in sentences:
        if reply.transcript.was_cut_short and not sentence.text.endswith((".", "!", "?")):
            return
        if (text := _OWN_CITATION.sub("", sentence.text)).strip(". \n"):
            yield sentence._replace(text=text)


def _opening(sentences: Iterator[Sentence]) -> Iterator[Sentence]:
    tokens = 0
    while tokens < _OPENING_TOKENS and (sentence := next(sentences, None)):
        tokens += len(sentence.tokens)
        yield sentence
