"""An answer from the one best entry: a fact, a yes or no, or an explanation."""

from collections.abc import Sequence
from contextlib import suppress

from ragctl.answer.decision import Decision, Draft
from ragctl.answer.evidence import hop, versions
from ragctl.answer.evidence.gather import Candidate, Gatherer, by_probability
from ragctl.answer.strategies import explanation, fact, yes_no
from ragctl.answer.verify.exact import figures
from ragctl.contract.errors import UnreachableError
from ragctl.text.identifiers import is_exact_name
from ragctl.text.words import all_words


def decide(gatherer: Gatherer, candidates: Sequence[Candidate]) -> Decision:
    question = gatherer.question
    names = [name.text for name in question.identifiers if is_exact_name(name.text)]
    if unknown := [name for name in names if not gatherer.documents.has(name)]:
        return Decision(
            candidates, reason=f"{' and '.join(unknown)} {'are' if unknown[1:] else 'is'} in no document."
        )
    if not candidates:
        return Decision(candidates, reason="Nothing in the index matches.")
    best = choose(gatherer, candidates)
    meant, others = versions.settle(gatherer, best, candidates)
    draft = draft_from(gatherer, meant)
    if draft.verdict and not draft.features["margin"]:  # as with a span reader, which has no opinion
        return Decision(candidates, reason="The models cannot tell yes from no here.")
    # A newer version may be worded less like the question, though it is no less an answer for that.
    surest = draft if meant is best else draft_from(gatherer, best)
    confidence = max(d.confidence(gatherer.calibration) for d in (draft, surest))
    rivals = ((other, draft_from(gatherer, other)) for other in others)
    # A mail may be quoted in each reply, and is listed once.
    disagreeing = {
        rival.text: rival.excerpts[0] for other, rival in rivals if _disagree(draft, rival, meant, other)
    }
    conflicts = tuple(disagreeing.values())
    return Decision(candidates, confidence, draft, meant.bridge, conflicts)


def choose(gatherer: Gatherer, candidates: Sequence[Candidate]) -> Candidate:
    if gatherer.question.is_yes_or_no:
        return candidates[0]  # the judge would prefer whichever entry says yes
    read = gatherer.judge_the_likeliest(candidates)
    with suppress(UnreachableError):  # the entries in hand are then all there is
        if gatherer.hops > 1 and (linked := hop.follow(gatherer, candidates)):
            read = by_probability([*read, *gatherer.screened([linked])])
    return gatherer.judged(read[0])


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
    return figures(draft.text) != figures(rival.text)
