"""Two or more things side by side. `changes` does the same for two versions of a document."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import geometric_mean

from ragctl.answer.decision import MIN_CONFIDENCE, Claim, Decision
from ragctl.answer.evidence.gather import Candidate, Gatherer
from ragctl.answer.evidence.trimming import trimmed
from ragctl.answer.strategies import entry
from ragctl.answer.strategies.compare import fields
from ragctl.answer.strategies.compare.request import Asks, Comparison, comparison_in
from ragctl.answer.strategies.compare.sides import WORDS, Finding, Side, has_every_side, mentions
from ragctl.answer.strategies.compare.verdict import verdict


def by_fields(gatherer: Gatherer, candidates: Sequence[Candidate]) -> Decision | None:
    """Where each side has a row, a column or a list of properties. No model has a say."""
    comparison = comparison_in(gatherer.question.text, gatherer.documents.has)
    if not (comparison and (findings := fields.findings(comparison, gatherer))):
        return None
    return Decision.claiming("comparison", _claims(comparison, findings), fields.SURE, candidates)


def by_entries(gatherer: Gatherer, candidates: Sequence[Candidate]) -> Decision | None:
    """Each side is asked about by itself. An entry that has them all may make the comparison better."""
    comparison = comparison_in(gatherer.question.text, gatherer.documents.has)
    if comparison is None or not candidates:
        return None
    has_all = has_every_side(candidates[0].passage.labelled, comparison.sides)
    sides = [Side.of(name, comparison, gatherer) for name in comparison.sides]
    if missing := [side.name for side in sides if not side.candidates]:
        declined = Decision(candidates, reason=f"Nothing was found on {' or '.join(missing)}.")
        return _from_one_entry(gatherer, candidates) if has_all else declined
    have_their_own = all(side.own_entries for side in sides)
    if has_all and not comparison.aspect and not have_their_own:
        return _from_one_entry(gatherer, candidates)
    found = (side.answered(WORDS // len(sides), by_own_entry=have_their_own) for side in sides)
    findings = [finding for finding in found if finding]
    if len(findings) < len(sides):
        return None
    # Two entries that are each named for a side vouch for one another.
    confidences = [max(finding.confidence, 1e-3) for finding in findings]
    confidence = geometric_mean(confidences) if have_their_own else min(confidences)
    needs_a_reading = comparison.asks is Asks.WHETHER and not verdict(comparison, findings)
    if has_all and (needs_a_reading or (confidence < MIN_CONFIDENCE and not comparison.scale)):
        return _from_one_entry(gatherer, candidates)
    return Decision.claiming("comparison", _claims(comparison, findings), confidence, candidates)


def _from_one_entry(gatherer: Gatherer, candidates: Sequence[Candidate]) -> Decision:
    """As any question is answered, but never cut down to a fact, which would be of one side only."""
    decision = entry.decide(gatherer, candidates)
    if not (decision.draft and decision.draft.kind == "fact"):
        return decision
    excerpt = trimmed(gatherer.question, decision.draft.excerpts[0].passage, "", WORDS, fill=True)
    return replace(decision, draft=replace(decision.draft, kind="comparison", excerpts=(excerpt,), span=""))


def _claims(comparison: Comparison, findings: Sequence[Finding]) -> list[Claim]:
    """The verdict, then a line for each side. A sentence that speaks of several is given once."""
    said = verdict(comparison, findings)
    claims = [Claim(said, tuple(source for f in findings for source in f.sources))] * bool(said)
    lines: dict[str, Claim] = {}
    for finding in findings:
        text = finding.text if mentions(finding.text, finding.side) else f"{finding.side}: {finding.text}"
        lines.setdefault(text, Claim(text, finding.sources, quoted=text == finding.sources[0].text, gap="\n"))
    return [*claims, *lines.values()]
