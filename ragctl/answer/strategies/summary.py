"""A summary of a document that the question names."""

from collections.abc import Sequence

from ragctl.answer.decision import Decision
from ragctl.answer.evidence.gather import Candidate, Gatherer


def decide(gatherer: Gatherer, candidates: Sequence[Candidate]) -> Decision | None:
    return None
