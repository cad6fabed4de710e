"""One reading: the evidence and the question go in, and the generator says whether they settle it."""

from collections.abc import Sequence
from contextlib import suppress

from ragctl.answer.decision import Decision
from ragctl.answer.evidence import hop, showing
from ragctl.answer.evidence.widening import Evidence
from ragctl.answer.generator import Reply
from ragctl.answer.inquiry import Inquiry
from ragctl.answer.plan import ENGLISH, Plan
from ragctl.answer.prefetch.pipeline import LATE_TOKENS
from ragctl.answer.prompts import prompt
from ragctl.answer.question import Question
from ragctl.answer.read import answering, grounds
from ragctl.answer.read.answering import Answering, Read
from ragctl.contract.errors import UnreachableError
from ragctl.contract.events import Stream
from ragctl.contract.passages import Passage
from ragctl.contract.requests import Retrieval
from ragctl.contract.results import RetrievalRecord, Route
from ragctl.host.interruptible import result_of

READING = prompt(__package__, "prompt.txt")

_HOPELESS = 0.5  # log-odds that the answer is there; below them it goes on to say that it is not
_LINKED_TOKENS = 300


def reading(
    inquiry: Inquiry, question: Question, plan: Plan, hits: Sequence[Passage], evidence: Evidence
) -> Stream[Decision]:
    request, generator = inquiry.request, inquiry.generator
    inquiry.evidence = list(map(showing.whole, evidence.passages))
    # Without the gist in English, it doubts that English text settles a question in another language.
    gist = f"({'; '.join(plan.searches)}) " if plan.language != ENGLISH and plan.searches else ""
    shown, asked = showing.shown(inquiry.evidence), f"\nQuestion: {gist}{' '.join(inquiry.question.split())}"
    may_come_late = request.interval is not None or request.staleness is not None
    room = generator.count(shown + asked) + _LINKED_TOKENS + LATE_TOKENS * may_come_late
    with generator.replying(READING, room + grounds.ROOM + answering.ROOM + request.max_tokens) as reply:
        with inquiry.timeline.stage("read"):
            reply.add(shown)
            if request.retrieval is not Retrieval.ONCE and request.hops > 1:
                _add_what_it_points_to(inquiry, question, hits, reply)
            evidence_end = len(reply.transcript.tokens)
            reply.add(asked)
            reply.begin()
            quotes = grounds.quotes(reply, showing.quotable(inquiry.evidence))
        if not quotes or (found := grounds.found_odds(reply)) < _HOPELESS:
            return Decision.not_found([], "The passages that were read do not say.", Route.READ)
        read = Read(question, plan.language, hits, evidence.cut, evidence_end, quotes, found)
        return (yield from Answering(inquiry, reply, read).stream())


def _add_what_it_points_to(
    inquiry: Inquiry, question: Question, hits: Sequence[Passage], reply: Reply
) -> None:
    """PipeRAG's overlap: the best passage is looked up further while the generator reads it."""
    timeline, anchor = inquiry.timeline, max(hits, key=lambda hit: hit.relevance or 0.0)

    def follow() -> tuple[hop.Link | None, float]:
        link, started = None, timeline.now()
        with suppress(UnreachableError):  # the entries in hand are then all there is
            link = hop.follow(question, anchor, hits, inquiry.tools.documents, timeline)
        return link, timeline.now() - started

    following = inquiry.tools.pool.submit(follow)
    if inquiry.request.retrieval is Retrieval.PIPELINED:
        reply.transcript.catch_up()
    asked = timeline.now()
    link, seconds = result_of(following)
    waited, known = timeline.now() - asked, len(inquiry.evidence)
    if link and link.passage.key not in {excerpt.passage.key for excerpt in inquiry.evidence}:
        linked = showing.whole(link.passage)
        if len(more := reply.chat.encode(f"\n{showing.shown([linked])}")) <= _LINKED_TOKENS:
            inquiry.evidence.append(linked)
            reply.transcript.add(more)
    added = len(inquiry.evidence) - known
    inquiry.retrievals.append(RetrievalRecord(0, round(seconds, 4), round(waited, 4), added))
