"""Says which side wins, if the amounts that were found can be compared."""

import re
from collections.abc import Sequence

from ragctl.answer.strategies.compare.request import Asks, Comparison
from ragctl.answer.strategies.compare.sides import Finding

_OPENS_WITH_A_VERB = re.compile(r"(?:is|was|has|had|came|\w+s) ")


def verdict(comparison: Comparison, findings: Sequence[Finding]) -> str:
    """Empty where it cannot be told, which leaves the reader with the evidence."""
    amounts = [finding.amount for finding in findings if finding.amount]
    values = [amount.value for amount in amounts]
    if len(amounts) < len(findings) or len({amount.measure for amount in amounts}) > 1:
        return ""
    if len(set(values)) == 1 and len({f.sources[0].passage.key for f in findings}) == 1:
        return ""  # one sentence has both sides, and the judge took the same figure for each
    if comparison.asks is Asks.HOW_MUCH and len(amounts) == 2:
        return f"The difference is {amounts[0]._replace(value=abs(values[0] - values[1]))}."
    direction = comparison.scale.direction_for(amounts[0], findings[0].text) if comparison.scale else 0
    if not direction:
        return ""
    best = max(direction * value for value in values)
    winners = [f.side for f, value in zip(findings, values, strict=True) if direction * value == best]
    if comparison.asks is Asks.WHETHER:
        return "Yes." if winners == [findings[0].side] else "No."
    if winners[1:]:
        return f"{' and '.join(winners)} are equal."
    predicate = f" {comparison.predicate}" if _OPENS_WITH_A_VERB.match(comparison.predicate) else ""
    return f"{winners[0]}{predicate}."
