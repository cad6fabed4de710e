"""Two or more things side by side, or what changed between two versions of a document."""

from collections.abc import Sequence

from ragctl.answer.decision import Claim, Decision
from ragctl.answer.evidence.gather import Candidate, Gatherer
from ragctl.answer.strategies.compare import changes
from ragctl.answer.strategies.compare.request import Asks, Comparison, comparison_in
from ragctl.answer.strategies.compare.sides import WORDS, Finding, Side, from_one_table, mentions
from ragctl.answer.strategies.compare.verdict import verdict


def decide(gatherer: Gatherer, candidates: Sequence[Candidate]) -> Decision | None:
    if decision := changes.decide(gatherer, candidates):
        return decision
    comparison = comparison_in(gatherer.question.text, gatherer.documents.has)
    if comparison is None or not candidates:
        return None
    # An entry that has every side may make the comparison itself, and is then the better answer.
    has_all = all(mentions(candidates[0].passage.labelled, name) for name in comparison.sides)
    sides = [Side.of(name, comparison, gatherer) for name in comparison.sides]
    if missing := [side.name for side in sides if not side.candidates]:
        return (
            None if has_all else Decision(candidates, reason=f"Nothing was found on {' or '.join(missing)}.")
        )
    findings = from_one_table(sides, comparison)
    if not findings:
        if has_all and not comparison.aspect and not all(side.own_entries for side in sides):
            return None
        words = WORDS // len(sides)
        findings = [f for side in sides if (f := side.answered(words, by_own_entry=not comparison.aspect))]
    if len(findings) < len(sides):
        return None
    said = verdict(comparison, findings)
    if has_all and not said and comparison.asks is Asks.WHETHER:
        return None
    confidence = min(finding.confidence for finding in findings)
    return Decision.claiming("comparison", _claims(said, findings), confidence, candidates)


def _claims(said: str, findings: Sequence[Finding]) -> list[Claim]:
    """The verdict, then a line for each side. A sentence that speaks of several is given once."""
    claims = [Claim(said, tuple(finding.excerpt for finding in findings))] * bool(said)
    for finding in {(f.excerpt, f.text): f for f in findings}.values():
        text = finding.text if mentions(finding.text, finding.side) else f"{finding.side}: {finding.text}"
        claims.append(Claim(text, (finding.excerpt,), quoted=text == finding.excerpt.text, gap="\n"))
    return claims
