"""An answer from the one best entry: a fact, a yes or no, or an explanation."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ragctl.answer.check.conflicts import differ_in_figures
from ragctl.answer.check.exact import numbers
from ragctl.answer.decision import Decision, Draft
from ragctl.answer.evidence import hop, versions
from ragctl.answer.evidence.excerpt import pieces_of
from ragctl.answer.evidence.gather import MAX_JUDGED, Candidate, Gatherer, by_probability
from ragctl.answer.judging import WithoutJudge
from ragctl.answer.question import is_foreign
from ragctl.answer.quick import explanation, fact, yes_no
from ragctl.contract.errors import UnreachableError
from ragctl.text.words import all_words

_SURE = 0.85  # chosen on look-ups at work; docs/benchmarks.md has where it is too low
_SECONDED_VERDICT = 0.7  # below it, the judge's yes or no is no better than a guess


def naming_the_unknown(gatherer: Gatherer, candidates: Sequence[Candidate]) -> Decision | None:
    """A decline, if the question has a flag, a path or a part number that is nowhere in the index."""
    unknown = [name.text for name in gatherer.question.exact_names if not gatherer.documents.has(name.text)]
    reason = f"{' and '.join(unknown)} {'are' if unknown[1:] else 'is'} in no document."
    return Decision.not_found(candidates, reason) if unknown else None


def is_sure(decision: Decision, threshold: float) -> bool:
    """Whether reading would add nothing. A yes or a no turns on words that the judge overlooks, so it is read."""
    draft = decision.accepted(max(_SURE, threshold))
    return draft is not None and not draft.verdict and _stands_alone(draft, decision)


def is_seconded(decision: Decision, reading: Decision, threshold: float) -> bool:
    """Whether it quotes an entry that a reading pointed to."""
    draft = decision.accepted(threshold)
    if draft is None or (draft.verdict and decision.confidence < _SECONDED_VERDICT):
        return False
    is_pointed_to = draft.excerpts[0].passage.key in {each.passage.key for each in reading.pointers}
    return is_pointed_to and _stands_alone(draft, decision)


def _stands_alone(draft: Draft, decision: Decision) -> bool:
    rivals = decision.candidates[:MAX_JUDGED]
    return not (decision.leads_on or any(_contests(other, draft) for other in rivals))


def _contests(other: Candidate, draft: Draft) -> bool:
    """Whether another document speaks of the quoted one, as an amendment does, or says the same with other figures."""
    quoted, passage = draft.excerpts[0].passage, other.passage
    if passage.path == quoted.path or versions.are_versions(quoted, passage):
        return False
    pairs = ((piece.text, own.text) for piece in pieces_of(passage) for own in draft.excerpts[0].pieces)
    return versions.speaks_of(passage, quoted) or any(differ_in_figures(*pair) for pair in pairs)


def decide(gatherer: Gatherer, candidates: Sequence[Candidate]) -> Decision:
    if not candidates:
        return Decision.not_found(candidates, "Nothing in the index matches.")
    if is_foreign(gatherer.question.text):
        return Decision(
            candidates, reason="A quick answer is for English only, and the question seems not to be."
        )
    linked = second_hop(gatherer, candidates)
    best = choose(gatherer, candidates, linked)
    meant, others = versions.settle(gatherer, best, candidates)
    draft = draft_from(gatherer, meant)
    if draft.verdict and not draft.features["margin"]:  # as with no judge
        return Decision(candidates, reason="The models cannot tell yes from no here.")
    # A newer version may be worded less like the question, though it is no less an answer for that.
    surest = draft if meant is best else draft_from(gatherer, best)
    confidence = max(d.confidence(gatherer.calibration) for d in (draft, surest))
    if isinstance(gatherer.judging, WithoutJudge):
        confidence = gatherer.calibration.probability("search", meant.features)
    rivals = ((other, draft_from(gatherer, other)) for other in others)
    # A mail may be quoted in each reply, and is listed once.
    disagreeing = {
        rival.text: rival.excerpts[0] for other, rival in rivals if _disagree(draft, rival, meant, other)
    }
    conflicts = tuple(disagreeing.values())
    leads_on = linked is not None and meant.bridge is None
    return Decision(candidates, confidence, draft, meant.bridge, conflicts, leads_on=leads_on)


def choose(gatherer: Gatherer, candidates: Sequence[Candidate], linked: Candidate | None) -> Candidate:
    if gatherer.question.is_yes_or_no:
        return candidates[0]  # the judge would prefer whichever entry says yes
    read = gatherer.judge_the_likeliest(candidates)
    if linked:
        read = by_probability([*read, *gatherer.screened([linked])])
    return gatherer.judged(read[0])


def second_hop(gatherer: Gatherer, candidates: Sequence[Candidate]) -> Candidate | None:
    if gatherer.hops > 1 and not gatherer.question.is_yes_or_no:
        with suppress(UnreachableError):  # the entries in hand are then all there is
            return _linked(gatherer, candidates)
    return None


def _linked(gatherer: Gatherer, candidates: Sequence[Candidate]) -> Candidate | None:
    question, documents = gatherer.question, gatherer.documents
    anchor, *_ = seen = [candidate.passage for candidate in candidates]
    if not (link := hop.follow(question, anchor, seen, documents, gatherer.timeline)):
        return None
    (relevance,) = documents.score(question.text, [f"{link.bridge.text} {link.passage.labelled}"])
    return gatherer.candidate(
        replace(link.passage, score=anchor.score, relevance=relevance), seen, link.bridge
    )


def draft_from(gatherer: Gatherer, candidate: Candidate) -> Draft:
    return (
        yes_no.draft(gatherer, candidate)
        or fact.draft(gatherer, candidate)
        or explanation.draft(gatherer, candidate)
    )


def _disagree(draft: Draft, rival: Draft, meant: Candidate, other: Candidate) -> bool:
    if draft.verdict:
        return draft.verdict != rival.verdict
    if meant.span and other.span:
        return all_words(meant.span) != all_words(other.span)
    return numbers(draft.text) != numbers(rival.text)
