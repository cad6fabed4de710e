"""Builds the answer that is shown, a statement at a time, and numbers its sources."""

from collections.abc import Sequence

from ragctl.answer.decision import Claim
from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.contract.results import AskResult, Citation, Statement, Usage
from ragctl.contract.timeline import Timeline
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

    def claim(self, claim: Claim) -> Statement:
        return self.say(claim.text, claim.sources, quoted=claim.quoted, gap=claim.gap)

    def say(self, text: str, sources: Sequence[Excerpt], *, quoted: bool = False, gap: str = "") -> Statement:
        numbers = tuple(sorted({self._number(excerpt) for excerpt in sources}))
        text = self._guard.redact(text.strip("\n") if quoted else text.strip())
        if self.statements:
            previous = self.statements[-1]
            runs_on = (
                previous.citations == numbers or not quoted
            ) and "\n" not in previous.text.strip() + text
            text = (gap or (" " if runs_on else "\n\n")) + text
        self.statements.append(Statement(text, numbers, quoted))
        return self.statements[-1]

    def _number(self, excerpt: Excerpt) -> int:
        """Steps that follow one another are one source."""
        for number, cited in enumerate(self._cited, 1):
            if joined := cited.joined(excerpt):
                self._cited[number - 1] = joined
                return number
        self._cited.append(excerpt)
        return len(self._cited)

    def result(self, question: str, evidence: Sequence[Excerpt], timeline: Timeline) -> AskResult:
        """What has been said so far. If that is nothing, it is an abstention."""
        timings = timeline.totals()
        first_token = max((stage.end_s for stage in timeline.stages if stage.name == "read"), default=None)
        return AskResult(
            question=question,
            answer=self.text or None,
            abstained=not self.statements,
            citations=self.citations,
            usage=Usage(),
            retrievals=[],
            timings={"first_token_s": first_token or timings["total_s"], **timings},
            statements=self.statements,
            evidence=[excerpt.citation(n) for n, excerpt in enumerate(evidence, 1)],
            nearest=[],
            timeline=timeline.merged(),
        )
