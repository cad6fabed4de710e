"""The kinds of answer. The first strategy that takes a question decides it, and no generator has a say."""

from collections.abc import Callable, Sequence

from ragctl.answer.decision import Decision
from ragctl.answer.evidence.gather import Candidate, Gatherer
from ragctl.answer.question import is_foreign
from ragctl.answer.strategies import compare, entry, summary, table
from ragctl.answer.strategies.compare import changes

# None leaves the question to the next strategy.
Strategy = Callable[[Gatherer, Sequence[Candidate]], Decision | None]

STRATEGIES: tuple[Strategy, ...] = (
    summary.decide,
    changes.decide,
    compare.by_fields,
    table.decide,  # it counts, where a side has many rows
    compare.by_entries,
    entry.decide,
)


def decide(gatherer: Gatherer, candidates: Sequence[Candidate]) -> Decision:
    if is_foreign(gatherer.question.text):
        return Decision(candidates, reason="The models read only English, and the question seems not to be.")
    return next(decision for strategy in STRATEGIES if (decision := strategy(gatherer, candidates)))
