"""How well the performance model predicts an answer's time, on a free machine and with a core taken."""

import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from statistics import median

from ragctl.answer.prefetch.performance import PerformanceModel
from ragctl.bench.report import Value
from ragctl.contract.events import Progress, Stream, drain
from ragctl.contract.passages import Effort
from ragctl.contract.requests import AskRequest, Retrieval
from ragctl.service import Service
from ragctl.store.scope import Scope

_LEARNING = 3  # answers after a change of conditions
_SPINNER = "import time\nend = time.monotonic() + 600\nwhile time.monotonic() < end: pass"


def run(service: Service, questions: Sequence[str]) -> Stream[list[dict[str, Value]]]:
    """Each answer is predicted from the ones before it, knowing only the sizes of its stages."""
    costs = PerformanceModel()
    half = len(questions) // 2
    vectors = (yield from service.searcher(Scope())).vectors

    def timings(questions: Sequence[str]) -> Stream[list[tuple[float, float]]]:
        pairs = []
        for number, question in enumerate(questions):
            yield Progress("predicting", number, len(questions), "questions")
            result = drain(service.run(AskRequest(question, retrieval=Retrieval.ONCE)))
            tokens = result.usage.completion_tokens
            seen = costs.observations(result.timeline, tokens, Effort(), vectors)
            times = [tokens if stage == "decode" else 1 for stage, _, _ in seen]
            predicted = sum(
                n * costs.predict(stage, size) for n, (stage, size, _) in zip(times, seen, strict=True)
            )
            pairs.append((predicted, result.timings["total_s"]))
            costs.observe(seen)
        return pairs

    free = yield from timings(questions[:half])
    with _core_taken():
        loaded = yield from timings(questions[half:])
    phases = {
        "free, learning": free[:_LEARNING],
        "free": free[_LEARNING:],
        "a core taken, learning": loaded[:_LEARNING],
        "a core taken": loaded[_LEARNING:],
    }
    return [
        {
            "machine": name,
            "answers": len(pairs),
            "predicted_s": median(predicted for predicted, _ in pairs),
            "actual_s": median(actual for _, actual in pairs),
            "median_error": median(abs(predicted - actual) / actual for predicted, actual in pairs),
        }
        for name, pairs in phases.items()
        if pairs
    ]


@contextmanager
def _core_taken() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", _SPINNER]) as spinner:
        try:
            yield
        finally:
            spinner.kill()
