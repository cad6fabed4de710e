"""From a question that the quick route left, to the generator's answer: plan, search again, widen, and read."""

from collections.abc import Sequence
from dataclasses import replace

from ragctl.answer.decision import Claim, Decision
from ragctl.answer.documents import changes, choosing, summary
from ragctl.answer.documents.fields import survey
from ragctl.answer.evidence.gather import Candidate, Gatherer, weighed
from ragctl.answer.evidence.showing import language_in
from ragctl.answer.evidence.versions import file_name
from ragctl.answer.evidence.widening import widened
from ragctl.answer.inquiry import Inquiry
from ragctl.answer.plan import ENGLISH, Plan, Task, planned
from ragctl.answer.prefetch.planning import EVIDENCE_TOKENS
from ragctl.answer.question import Question
from ragctl.answer.quick import fact
from ragctl.answer.read.reading import reading
from ragctl.answer.read.searching import searched
from ragctl.contract.events import Interim, Notice, Stream
from ragctl.contract.passages import Passage
from ragctl.contract.results import Route
from ragctl.text.highlight import to_hits

# The reranker's floor is -11.5, and it gives that to some passages that do answer. So the words count too.
_UNRELATED_RELEVANCE, _UNRELATED_COVERAGE = -9.0, 0.2
_SURELY_BRIEF = 0.5


def read(
    inquiry: Inquiry, gatherer: Gatherer, candidates: Sequence[Candidate], room: int
) -> Stream[Decision]:
    """`room` is for the evidence, in tokens."""
    tools, timeline, generator = inquiry.tools, inquiry.timeline, inquiry.generator
    if nearest := [candidate.passage for candidate in candidates[:3]]:
        shown = tuple(to_hits(inquiry.question, nearest))
        yield Interim(f"Reading. The nearest passages: {_places(nearest)}", nearest=shown)
    with timeline.stage("plan"):
        plan = _by_its_form(planned(inquiry.question, generator), gatherer.question)
    for search in plan.searches:
        tools.guard.admit(search)
    found = searched(gatherer.question.text, plan, tools.documents, generator, timeline)
    searches = [hits for hits in found.values() if hits]
    if decision := (yield from _of_whole_documents(inquiry, plan, searches)):
        return replace(decision, candidates=candidates)
    related = {text: _relates(weighed(text, tools.documents), hits) for text, hits in found.items()}
    if not any(related.values()):
        return Decision.not_found(candidates, "Nothing in them relates to it.", Route.READ)

    if room < EVIDENCE_TOKENS[-1] and not inquiry.request.context_tokens:
        yield Notice(
            f"To keep the budget, {room} tokens of evidence are read, and not {EVIDENCE_TOKENS[-1]}."
        )
    with timeline.stage("widen"):
        evidence = widened(searches, tools.documents, room, generator.count)
    if len(plan.searches) <= 1 and (unread := _unread_names(gatherer.question, evidence.passages)):
        return Decision.not_found(candidates, f"No passage on it has {' or '.join(unread)}.", Route.READ)
    hits = [hit for hits in searches for hit in hits]
    is_brief = plan.task is Task.EXPLANATION and (plan.language != ENGLISH or _is_brief(gatherer, candidates))
    decision = yield from reading(inquiry, gatherer.question, plan, hits, evidence, is_brief=is_brief)
    missing = [search for search in plan.searches if not related[search]]
    # The parts are searched for in English, so in other documents their hits tell nothing.
    is_telling = language_in(evidence.passages) in (None, ENGLISH)
    if inquiry.has_answered and is_telling and 0 < len(missing) < len(plan.searches):
        inquiry.unanswered = missing
        yield from inquiry.say([Claim(f"Nothing was found on: {'; '.join(missing)}.", (), gap="\n\n")])
    return replace(decision, candidates=candidates)


def _by_its_form(plan: Plan, question: Question) -> Plan:
    """The generator misses one yes-or-no question in four, and takes "Where can I" for one."""
    if plan.language != ENGLISH:  # "Was" opens German ones too
        return plan
    if plan.task in (Task.EXPLANATION, Task.FACT) and question.is_yes_or_no:
        return plan._replace(task=Task.WHETHER)
    return plan._replace(task=Task.EXPLANATION) if plan.task is Task.WHETHER and question.is_open else plan


def _of_whole_documents(
    inquiry: Inquiry, plan: Plan, searches: Sequence[Sequence[Passage]]
) -> Stream[Decision | None]:
    if (inquiry.request.min_confidence or 0) > choosing.CONFIDENCE:
        return None
    if plan.task in (Task.SUMMARY, Task.CHANGES) and (documents := choosing.meant(inquiry, plan, searches)):
        whole = summary.of_named if plan.task is Task.SUMMARY else changes.between
        return (yield from whole(inquiry, plan, documents))
    return (yield from survey.of_all(inquiry, plan, [hit for hits in searches for hit in hits]))


def _is_brief(gatherer: Gatherer, candidates: Sequence[Candidate]) -> bool:
    """The plan takes many a "where" and "who" for a wish to have something explained. For English only."""
    return any(fact.brevity(gatherer, gatherer.judged(best)) > _SURELY_BRIEF for best in candidates[:1])


def _relates(question: Question, hits: Sequence[Passage]) -> bool:
    return any(
        (hit.relevance or 0) > _UNRELATED_RELEVANCE or question.coverage(hit.labelled) > _UNRELATED_COVERAGE
        for hit in hits[:3]
    )


def _unread_names(question: Question, evidence: Sequence[Passage]) -> list[str]:
    """Asked of a flag or a code that it is not shown, the generator explains another under that name."""
    text = "\n".join(f"{passage.path}\n{passage.labelled}" for passage in evidence)
    return [name.text for name in question.exact_names if not name.match(text)]


def _places(passages: Sequence[Passage]) -> str:
    def place(passage: Passage) -> str:
        chunk = passage.chunk
        lines = chunk.lines_of(0, len(chunk.text))
        where = f":{lines[0]}" if lines else f", page {chunk.page}" if chunk.page else ""
        return file_name(passage) + where + f" ({chunk.heading})" * bool(chunk.heading)

    return "; ".join(map(place, passages))
