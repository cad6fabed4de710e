"""One reading: the evidence and the question go in, with what the evidence points to."""

from collections.abc import Sequence
from contextlib import suppress

from ragctl.answer.decision import Decision
from ragctl.answer.evidence import hop, showing
from ragctl.answer.evidence.widening import Evidence
from ragctl.answer.generator import Reply
from ragctl.answer.inquiry import Inquiry
from ragctl.answer.plan import Plan
from ragctl.answer.prefetch.pipeline import LATE_TOKENS
from ragctl.answer.prompts import READING
from ragctl.answer.question import Question
from ragctl.answer.read import briefing, grounds, signs
from ragctl.answer.read.answering import Answering
from ragctl.answer.read.standing import Read
from ragctl.contract.errors import UnreachableError
from ragctl.contract.events import Stream
from ragctl.contract.passages import Passage
from ragctl.contract.requests import Retrieval
from ragctl.contract.results import RetrievalRecord
from ragctl.host.interruptible import result_of

_LINKED_TOKENS = 300


def reading(
    inquiry: Inquiry,
    question: Question,
    plan: Plan,
    hits: Sequence[Passage],
    evidence: Evidence,
    *,
    is_brief: bool,
) -> Stream[Decision]:
    request, generator = inquiry.request, inquiry.generator
    inquiry.evidence = list(map(showing.whole, evidence.passages))
    shown, asked = showing.shown(inquiry.evidence), briefing.message(inquiry.question, plan)
    may_come_late = request.interval is not None or request.staleness is not None
    room = generator.count(shown + asked) + _LINKED_TOKENS + LATE_TOKENS * may_come_late
    with generator.replying(READING, room + grounds.ROOM + signs.ROOM + request.max_tokens) as reply:
        with inquiry.timeline.stage("read"):
            reply.add(shown)
            if request.retrieval is not Retrieval.ONCE and request.hops > 1:
                _add_what_it_points_to(inquiry, question, hits, reply)
        read = Read(question, plan, hits, evidence.cut, is_brief, len(reply.transcript.tokens))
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
