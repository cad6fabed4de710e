"""The answer itself. Its opening is checked and judged before anything is shown, and the rest streams."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain

from ragctl.answer.check.conflicts import disagreeing
from ragctl.answer.check.statements import Checked, checked
from ragctl.answer.decision import Claim, Decision, Draft
from ragctl.answer.evidence.late import LateSearch
from ragctl.answer.generator import Reply
from ragctl.answer.inquiry import Inquiry
from ragctl.answer.plan import Task
from ragctl.answer.prefetch.pipeline import Pipeline, Sentence
from ragctl.answer.prefetch.planning import retrieving
from ragctl.answer.read import briefing, signs, telling
from ragctl.answer.read.grounds import Grounds
from ragctl.answer.read.standing import Read
from ragctl.contract.events import Stream
from ragctl.contract.requests import Retrieval
from ragctl.contract.results import Route

_NOT_SAID = "The passages that were read do not say."
_UNSUPPORTED = "What the generator wrote is not borne out by the sources."
_NO_ROOM = "--max-tokens ran out before the first sentence ended."

_OPENING_TOKENS = 48
_BREVITY = 1.0  # in logits; left alone, it goes on to advice that nobody asked for
_OWN_CITATION = re.compile(r' *\{"document_id": "\d+"\}')  # Granite's names all of the evidence at once
_OWN_APPENDIX = '{"id": "'  # opens Granite's list of those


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
        leaning = signs.leaning(reply) if self._read.plan.task is Task.WHETHER else 0.0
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
            may_quote = not (checker.is_translated or grounds.calculations)
            section = telling.section_for(inquiry, self._read, texts) if may_quote else None
            procedure = telling.procedure(inquiry, self._read, section, texts) if section else []
            decision = self._judged("".join(texts).strip(), checks, procedure, leaning)
            draft = decision.accepted(self._threshold)
            if draft and procedure:
                yield from inquiry.say(procedure)
            elif draft:
                checker = replace(checker, quotes=checker.quotes or draft.excerpts[:1])
                later = (checked(each.text, checker.knowing(pipeline.let_in)) for each in sentences)
                yield from telling.told(inquiry, self._read, reply, chain(checks, later), section)
        inquiry.is_cut_short = reply.transcript.was_cut_short
        inquiry.evidence += pipeline.let_in
        inquiry.retrievals += pipeline.retrievals
        if not inquiry.outage.is_lost:  # which has a warning of its own
            yield from pipeline.warnings()
        return decision

    def _ask(self) -> None:
        reply = self._reply
        reply.transcript.rewind(self._read.evidence_end)
        reply.end_documents()
        reply.add(briefing.message(self._inquiry.question, self._read.plan, self._grounds.calculations))
        reply.begin()

    def _judged(
        self, text: str, checks: Sequence[Checked], procedure: Sequence[Claim], leaning: float
    ) -> Decision:
        """A `procedure` is shown in place of the text, so it is what the signs are taken of."""
        inquiry, plan, hits = self._inquiry, self._read.plan, self._read.hits
        if not checks:
            has_run_out = self._reply.transcript.was_cut_short
            return Decision([], reason=_NO_ROOM if has_run_out else _UNSUPPORTED, route=Route.READ)
        claims = tuple(procedure or (each.claim for each in checks if each.claim))
        sources = tuple(dict.fromkeys(source for claim in claims for source in claim.sources))
        with inquiry.timeline.stage("verify"):
            thoughts = signs.of_the_reply(self._reply)
        if signs.is_a_decline(thoughts):
            return Decision.not_found([], _NOT_SAID, Route.READ)
        # No quote is the answer to a sum, or to a question in parts.
        is_in_one_place = plan.task is not Task.CALCULATION and len(plan.searches) <= 1
        pointers = (*sources, *(source for each in checks for source in each.drawn_on)) * is_in_one_place
        if procedure:
            # Steps with a name that was not read are from memory, and the section only resembles them.
            is_cited = any(each.claim and each.claim.sources for each in checks)
            is_sound = is_cited and all(each.fault != "name" for each in checks)
        else:  # what leads up to a result is no answer without it
            is_ended = checks[-1].claim or plan.task is not Task.CALCULATION
            is_sound = bool(checks[0].claim and is_ended)
        if not (is_sound and sources) or signs.contradicts_itself(
            inquiry.question, text, inquiry.tools.judging
        ):
            return Decision([], reason=_UNSUPPORTED, route=Route.READ, pointers=pointers)
        with inquiry.timeline.stage("verify"):
            is_calculated = self._grounds.is_used_in(text)
            features = signs.of_the_verdict(inquiry, self._read, text, sources, leaning) or {
                **thoughts,
                **signs.of_the_plan(plan),
                **signs.of_the_sources(inquiry, self._read, sources, is_calculated=is_calculated),
            }
        draft = Draft(Route.READ, sources, features, claims=claims)
        confidence = draft.confidence(inquiry.tools.reading_calibration)
        conflicts = disagreeing(sources, hits)
        decision = Decision([], confidence, draft, conflicts=conflicts, route=Route.READ, pointers=pointers)
        return replace(decision, reason=decision.doubt(self._threshold))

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
        if sentence.text.lstrip().startswith(_OWN_APPENDIX):
            return
        if reply.transcript.was_cut_short and not sentence.text.endswith((".", "!", "?")):
            return
        if (text := _OWN_CITATION.sub("", sentence.text)).strip(". \n"):
            yield sentence._replace(text=text)


def _opening(sentences: Iterator[Sentence]) -> Iterator[Sentence]:
    tokens = 0
    while tokens < _OPENING_TOKENS and (sentence := next(sentences, None)):
        tokens += 0 if sentence.text.endswith(":") else len(sentence.tokens)  # a lead-in says nothing yet
        yield sentence
