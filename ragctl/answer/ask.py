"""One question, from its words to a cited answer or a decline. The cheapest route that is sure of it answers."""

from dataclasses import replace

from ragctl.answer import plan
from ragctl.answer.decision import Decision
from ragctl.answer.documents.fields.surveying import is_of_each
from ragctl.answer.evidence.gather import Candidate, Gatherer, weighed
from ragctl.answer.evidence.naming import files_named
from ragctl.answer.inquiry import Inquiry
from ragctl.answer.prefetch.planning import evidence_tokens
from ragctl.answer.quick import entry, quoting
from ragctl.answer.read.route import read
from ragctl.answer.tables.route import TableRoute
from ragctl.contract.events import Notice, Stream
from ragctl.contract.requests import Effort
from ragctl.contract.results import AskResult, RetrievalRecord, Route


def ask(inquiry: Inquiry) -> Stream[AskResult]:
    request, tools, timeline = inquiry.request, inquiry.tools, inquiry.timeline
    tools.documents.load(timeline)
    text = yield from _understood(inquiry)

    started = timeline.now()
    if paths := files_named(text, tools.documents):
        inquiry.outage.narrow(paths)
    question = weighed(text, tools.documents)
    gatherer = Gatherer(question, tools.documents, tools.judging, tools.calibration, timeline, request.hops)
    candidates = gatherer.candidates()
    seconds = round(timeline.now() - started, 4)
    inquiry.retrievals.append(RetrievalRecord(0, seconds, seconds, len(candidates)))

    decision = yield from _decided(inquiry, gatherer, candidates)
    if not inquiry.has_answered:  # the generator says its answer as it writes
        decision = yield from _quoted(inquiry, decision)
    result = inquiry.result(decision)
    yield from inquiry.outage.notices()
    if request.budget is not None and (seconds := timeline.now()) > request.budget:
        yield Notice(f"This took {seconds:.1f} s, over the budget of {request.budget:g} s.")
    return result


def _understood(inquiry: Inquiry) -> Stream[str]:
    """Standing alone, and with its slips mended. `refuse` holds for every form that it takes."""
    request, tools = inquiry.request, inquiry.tools
    if request.history and tools.generator:
        with inquiry.timeline.stage("follow_up"):
            inquiry.question = plan.standing_alone(request.question, request.history, tools.generator)
        tools.guard.admit(inquiry.question)
        if inquiry.question != request.question:
            yield Notice(f"Read as: {inquiry.question}")
    elif any(turn.role == "user" for turn in request.history):
        yield Notice(
            "Only the generator understands a follow-up, so this is asked as it stands.", warning=True
        )
    text, inquiry.corrections = tools.documents.corrected(inquiry.question)
    tools.guard.admit(text)
    yield from (Notice(f"Read {typed} as {meant}.") for typed, meant in inquiry.corrections.items())
    return text


def _decided(inquiry: Inquiry, gatherer: Gatherer, candidates: list[Candidate]) -> Stream[Decision]:
    """From the cheapest up: a plain query of a table, a sure quote, a query that the generator writes, a reading."""
    request, tools = inquiry.request, inquiry.tools
    room = evidence_tokens(request, inquiry.costs, inquiry.timeline.now()) if tools.generator else 0
    must_read = room and request.effort == Effort.READ
    tables = TableRoute(inquiry, gatherer.question.text, candidates)
    if settled := (not must_read and tables.plain()) or entry.naming_the_unknown(gatherer, candidates):
        return settled
    quick = Decision(candidates) if must_read else tables.instead_of_a_quote() or _quote(gatherer, candidates)
    threshold = inquiry.threshold(Route.QUICK)
    if entry.is_sure(quick, threshold):
        return quick
    if not room:
        if tools.generator:
            yield Notice(
                f"Reading does not fit the budget of {request.budget:g} s, so this is a quick answer."
            )
        return quick
    decision = (yield from tables.generated()) or (yield from read(inquiry, gatherer, candidates, room))
    if inquiry.has_answered or not entry.is_seconded(quick, decision, threshold):
        return decision
    yield Notice("Reading gave no sure answer, so this is a quick one from the passage that it pointed to.")
    return quick


def _quote(gatherer: Gatherer, candidates: list[Candidate]) -> Decision:
    if is_of_each(gatherer.question.text, [candidate.passage for candidate in candidates]):
        return Decision(candidates, reason="It is about several documents, and a quick answer quotes one.")
    return entry.decide(gatherer, candidates)


def _quoted(inquiry: Inquiry, decision: Decision) -> Stream[Decision]:
    threshold = inquiry.threshold(decision.route)
    if draft := decision.accepted(threshold):
        yield from inquiry.say(quoting.quoted(draft, decision.bridge, bare=inquiry.request.extractive))
    return replace(decision, reason=decision.reason or decision.doubt(threshold))
