"""Builds the answer that is shown, a statement at a time, and numbers its sources."""

from collections.abc import Sequence

from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.contract.results import Citation, Statement
from ragctl.text.guard import Guard


class Composer:
    def __init__(self, guard: Guard) -> None:
        self.statements: list[Statement] = []
        self._guard = guard
        self._cited: list[Excerpt] = []

    @property
    def text(self) -> str:
        return "".join(statement.text for statement in self.statements)

    @property
    def citations(self) -> list[Citation]:
        return [excerpt.citation(n) for n, excerpt in enumerate(self._cited, 1)]

    def say(self, text: str, sources: Sequence[Excerpt], *, quoted: bool = False) -> Statement:
        self._cited += [excerpt for excerpt in dict.fromkeys(sources) if excerpt not in self._cited]
        numbers = tuple(sorted({self._cited.index(excerpt) + 1 for excerpt in sources}))
        text = self._guard.redact(text.strip("\n") if quoted else text.strip())
        if self.statements:
            previous = self.statements[-1]
            runs_on = (
                previous.citations == numbers or not quoted
            ) and "\n" not in previous.text.strip() + text
            text = (" " if runs_on else "\n\n") + text
        self.statements.append(Statement(text, numbers, quoted))
        return self.statements[-1]
