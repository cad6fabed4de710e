"""The kinds of answer. Each strategy is one file, and the first that takes a question answers it."""

from ragctl.answer.strategies import explanation, fact, yes_no
from ragctl.answer.strategies.draft import Draft, Strategy

STRATEGIES: tuple[Strategy, ...] = (yes_no.draft, fact.draft, explanation.draft)

__all__ = ["STRATEGIES", "Draft"]
