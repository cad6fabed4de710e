"""Two things side by side, or what changed between two versions of a document."""

from collections.abc import Sequence

from ragctl.answer.decision import Decision
from ragctl.answer.evidence.gather import Candidate, Gatherer


def decide(gatherer: Gatherer, candidates: Sequence[Candidate]) -> Decision | None:
    return None
