"""The answer itself. Its opening is checked and judged before anything is shown, and the rest streams."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

from ragctl.answer.check.conflicts import disagreeing
from ragctl.answer.check.exact import numbers
from ragctl.answer.check.statements import Checked, checked
from ragctl.answer.check.support import Checker
from ragctl.answer.confidence import bounded
from ragctl.answer.decision import Claim, Decision, Draft
from ragctl.answer.evidence import showing
from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.evidence.late import LateSearch
from ragctl.answer.generator import ASIDE_TOKENS, Reply
from ragctl.answer.inquiry import Inquiry
from ragctl.answer.plan import ENGLISH
from ragctl.answer.prefetch.pipeline import Pipeline, Sentence
from ragctl.answer.prefetch.planning import retrieving
from ragctl.answer.question import Question
from ragctl.answer.read import grounds
from ragctl.contract.events import Stream
from ragctl.contract.passages import Passage
from ragctl.contract.requests import Retrieval
from ragctl.contract.results import Route
from ragctl.text.spans import is_item

_SECOND_THOUGHT = "Do the excerpts state this, about exactly what was asked?"
_LABELS = ("Document:", "Section:", "Question:", "Quote:", "Found:", "Calculate:", "Answer:")
_UNSUPPORTED = "What the generator wrote is not borne out by the sources."
_NO_ROOM = "--max-tokens ran out before the first sentence ended."
_CUT_SHORT = Claim("(Cut short: the source has more.)", (), gap="\n")

ROOM = ASIDE_TOKENS + len(_SECOND_THOUGHT)  # tokens, beside the answer's own
_OPENING_TOKENS = 48
_BREVITY = 1.5  # in logits; left alone, it goes on to advice that nobody asked for


class Read(NamedTuple):
    """Where a reading stands when its answer begins."""

    question: Question
    language: str
    hits: Sequence[Passage]  # of all the searches
    cut: Sequence[Passage]
    evidence_end: int  # in the transcript
    quotes: Sequence[Excerpt]
    found: float  # the log-odds that they settle the question


class Answering:
    def __init__(self, inquiry: Inquiry, reply: Reply, read: Read) -> None:
        self._inquiry = inquiry
        self._reply = reply
        self._read = read
        self._passages = [excerpt.passage for excerpt in inquiry.evidence]
        self._threshold = inquiry.threshold(inquiry.tools.reading_calibration)
        self._quoted = "\n".join(quote.text for quote in read.quotes)

    def stream(self) -> Stream[Decision]:
        start = len(self._reply.transcript.tokens)
        if decision := (yield from self._attempt(sums=0)):
            return decision
        self._reply.transcript.rewind(start)
        return (yield from self._attempt(sums=1)) or Decision([], reason=_UNSUPPORTED, route=Route.READ)

    def _attempt(self, sums: int) -> Stream[Decision | None]:
        """With at least that many calculations. None if it worked a number out in its head, and must show the sum."""
        inquiry, reply = self._inquiry, self._reply
        known = "\n".join([inquiry.question, *(passage.labelled for passage in self._passages)])
        made = grounds.calculations(reply, inquiry.question, self._quoted, known, at_least=sums)
        checker, pipeline = self._checker(made), self._pipeline()

        def check(sentence: Sentence) -> Checked:
            return checked(sentence.text, checker.knowing(pipeline.let_in))

        reply.add("Answer:")
        with closing(
            pipeline.sentences(reply.tokens(inquiry.request.max_tokens, brevity=_BREVITY))
        ) as written:
            sentences = _finished(written, reply)
            opening = list(map(check, _opening(sentences)))
            is_unshown_sum = any(each.fault == "number" and not each.claim for each in opening)
            if is_unshown_sum and numbers(self._quoted) and not (made or sums or pipeline.let_in):
                return None
            decision = self._judged(opening)
            if draft := decision.accepted(self._threshold):
                yield from self._say(draft.claims, map(check, sentences))
        inquiry.is_cut_short = reply.transcript.was_cut_short
        inquiry.evidence += pipeline.let_in
        inquiry.retrievals += pipeline.retrievals
        yield from pipeline.warnings()
        return decision

    def _judged(self, opening: Sequence[Checked]) -> Decision:
        if not (opening and opening[0].claim):
            has_run_out = self._reply.transcript.was_cut_short and not opening
            return Decision([], reason=_NO_ROOM if has_run_out else _UNSUPPORTED, route=Route.READ)
        claims = tuple(each.claim for each in opening if each.claim)
        sources = tuple(dict.fromkeys(source for claim in claims for source in claim.sources))
        with self._inquiry.timeline.stage("verify"):
            second_thought = self._reply.aside(_SECOND_THOUGHT)
        features = {"found": bounded(self._read.found), "second_thought": bounded(second_thought)}
        draft = Draft(Route.READ, sources, features, claims=claims)
        confidence = draft.confidence(self._inquiry.tools.reading_calibration)
        conflicts = disagreeing(sources, self._read.hits)
        decision = Decision([], confidence, draft, conflicts=conflicts, route=Route.READ)
        return replace(decision, reason=decision.doubt(self._threshold))

    def _say(self, opening: Sequence[Claim], later: Iterator[Checked]) -> Stream[None]:
        said = list(opening)
        yield from self._inquiry.say(opening)
        for claim in filter(None, (each.claim for each in later)):
            said.append(claim)
            yield from self._inquiry.say([claim])
        listed = {source.passage.key for claim in said if is_item(claim.text) for source in claim.sources}
        if self._reply.transcript.was_cut_short or any(passage.key in listed for passage in self._read.cut):
            yield from self._inquiry.say([_CUT_SHORT])

    def _checker(self, made: Sequence[grounds.Calculation]) -> Checker:
        read, quoted = self._read, [quote.passage for quote in self._read.quotes]
        theirs = showing.language_in(quoted) or showing.language_in(self._passages) or ENGLISH
        return Checker(
            list(showing.quotable(self._inquiry.evidence).values()),
            read.quotes,
            "\n".join([self._inquiry.question, *(f"{each.expression} = {each.result}" for each in made)]),
            is_translated=read.language != theirs,
            is_english=read.language == ENGLISH,
        )

    def _pipeline(self) -> Pipeline:
        inquiry, request, tools, read = self._inquiry, self._inquiry.request, self._inquiry.tools, self._read
        late = LateSearch(
            read.question,
            tools.documents if request.retrieval is Retrieval.SYNC else tools.background_search,
            least_relevance=max(hit.relevance or 0.0 for hit in read.hits),
            passed_over=frozenset(passage.id for passage in (*read.hits, *self._passages)),
        )
        how = retrieving(request, inquiry.costs, tools.documents.vectors, remote=tools.is_remote)
        return Pipeline(self._reply, read.evidence_end, how, late, tools.pool, inquiry.timeline)


def _finished(sentences: Iterator[Sentence], reply: Reply) -> Iterator[Sentence]:
    """Up to where it starts the form afresh, and less a sentence that the limit on tokens broke off."""
    for sentence in sentences:
        is_broken_off = reply.transcript.was_cut_short and not sentence.text.endswith((".", "!", "?"))
        if is_broken_off or sentence.text.lstrip().startswith(_LABELS):
            return
        yield sentence


def _opening(sentences: Iterator[Sentence]) -> Iterator[Sentence]:
    tokens = 0
    while tokens < _OPENING_TOKENS and (sentence := next(sentences, None)):
        tokens += len(sentence.tokens)
        yield sentence
