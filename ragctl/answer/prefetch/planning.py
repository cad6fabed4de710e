"""Turns the performance model's costs into choices: how much evidence to read, and how to retrieve meanwhile."""

from typing import NamedTuple

from ragctl.answer.prefetch.performance import PerformanceModel
from ragctl.answer.prefetch.schedule import Schedule
from ragctl.contract.passages import Effort
from ragctl.contract.requests import AskRequest, Retrieval

# Choices come in coarse steps, so that a small drift in the fit leaves the answers as they were.
_EFFORTS = (Effort(32, 2), Effort(64, 3), Effort(128, 5), Effort(256, 8), Effort(512, 12))
_INTERVALS = (32, 48, 64, 96)
# The first step is what a right answer needs, and no budget cuts below it.
_SHORT_EVIDENCE = (128, 192, 256)
_EXPLANATION_EVIDENCE = (384, 448, 512)
_SHORT_ANSWER_TOKENS = 24
_CONTEXT = 300
_HEADROOM = 0.75  # of the time that a retrieval has to hide in


class Plan(NamedTuple):
    evidence_tokens: int
    schedule: Schedule | None
    effort: Effort  # of the retrievals during the answer


def plan(
    request: AskRequest, costs: PerformanceModel, vectors: int, *, explaining: bool, remote: bool = False
) -> Plan:
    evidence = request.context_tokens or _evidence_tokens(request, costs, vectors, explaining)
    if request.retrieval is Retrieval.ONCE or (request.interval is None and request.staleness is None):
        return Plan(evidence, None, _EFFORTS[0])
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
    return Plan(evidence, schedule, hidden[-1] if hidden else _EFFORTS[0])


def _hides(effort: Effort, tokens: int, costs: PerformanceModel, vectors: int) -> bool:
    beside_decoding = costs.predict("overlap", costs.predict_retrieval(effort, vectors))
    return beside_decoding <= _HEADROOM * tokens * costs.predict("decode", _CONTEXT)


def _evidence_tokens(request: AskRequest, costs: PerformanceModel, vectors: int, explaining: bool) -> int:
    steps = _EXPLANATION_EVIDENCE if explaining else _SHORT_EVIDENCE
    question_tokens = len(request.question) / 4 + 16
    others = (
        costs.predict_retrieval(Effort(), vectors)
        + costs.predict("rerank", Effort().depth)
        + costs.predict("judge", 4 * steps[0])
        + _SHORT_ANSWER_TOKENS * costs.predict("decode", _CONTEXT)
    )
    affordable = (
        tokens
        for tokens in steps
        if others + costs.predict("prefill", tokens + question_tokens) <= request.budget
    )
    return max(affordable, default=steps[0])
