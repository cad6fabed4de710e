"""Turns the performance model's costs into choices: how much evidence to read, and how to retrieve meanwhile."""

from typing import NamedTuple

from ragctl.answer.prefetch.performance import REFERENCE, PerformanceModel
from ragctl.answer.prefetch.schedule import Schedule
from ragctl.contract.passages import Effort
from ragctl.contract.requests import AskRequest, Retrieval

# Choices come in coarse steps, so that a small drift in the fit leaves the answers as they were.
_EFFORTS = (Effort(32, 2), Effort(64, 3), Effort(128, 5), Effort(256, 8), Effort(512, 12))
_INTERVALS = (32, 48, 64, 96)
EVIDENCE_TOKENS = (250, 500, 750, 1000)
_OTHER_TOKENS = 110  # that a reading takes in beside its evidence: the question twice, and two asides
_WRITTEN_TOKENS = 90  # the plan and a short answer
_CONTEXT = 1500
_HEADROOM = 0.75  # of the time that a retrieval has to hide in


class Retrieving(NamedTuple):
    """How to search while the answer is written."""

    schedule: Schedule | None
    effort: Effort


def evidence_tokens(request: AskRequest, costs: PerformanceModel, spent: float) -> int:
    """The most that fits what is left of the budget, which may be none. With no budget, no timing has a say."""
    if request.context_tokens or request.budget is None:
        return request.context_tokens or EVIDENCE_TOKENS[-1]
    left = request.budget - spent
    return max((tokens for tokens in EVIDENCE_TOKENS if reading_seconds(tokens, costs) <= left), default=0)


def reading_seconds(evidence: int, costs: PerformanceModel, *, written: int = _WRITTEN_TOKENS) -> float:
    slice_tokens = REFERENCE["prefill"].typical
    reading = (evidence + _OTHER_TOKENS) / slice_tokens * costs.predict("prefill", slice_tokens)
    return reading + written * costs.predict("decode", _CONTEXT)


def retrieving(
    request: AskRequest, costs: PerformanceModel, vectors: int, *, remote: bool = False
) -> Retrieving:
    if request.retrieval is Retrieval.ONCE or (request.interval is None and request.staleness is None):
        return Retrieving(None, _EFFORTS[0])
    if request.interval and (request.context_tokens or not remote):
        costs = PerformanceModel()  # with the interval fixed, nothing measured may change the text
    interval = request.interval or next(
        (tokens for tokens in _INTERVALS if _hides(_EFFORTS[0], tokens, costs, vectors)), _INTERVALS[-1]
    )
    staleness = interval if request.staleness is None else request.staleness
    # Sync is given the effort that pipelining would have, so that the two differ in overlap alone.
    hidden = [
        effort for effort in _EFFORTS if _hides(effort, min(staleness or interval, interval), costs, vectors)
    ]
    schedule = Schedule(interval, 0 if request.retrieval is Retrieval.SYNC else staleness)
    return Retrieving(schedule, hidden[-1] if hidden else _EFFORTS[0])


def _hides(effort: Effort, tokens: int, costs: PerformanceModel, vectors: int) -> bool:
    beside_decoding = costs.predict("overlap", costs.predict_retrieval(effort, vectors))
    return beside_decoding <= _HEADROOM * tokens * costs.predict("decode", _CONTEXT)
