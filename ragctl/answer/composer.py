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
        self._gap = self._label = ""

    @property
    def text(self) -> str:
        return "".join(statement.text for statement in self.statements)

    @property
    def citations(self) -> list[Citation]:
        return [excerpt.citation(n) for n, excerpt in enumerate(self._cited, 1)]

    def break_off(self, gap: str, label: str = "") -> None:
        """The next statement comes after `gap`, and opens with `label`."""
        self._gap, self._label = gap, label

    def claim(self, claim: Claim) -> Statement:
        self._gap = self._gap or claim.gap
        return self.say(claim.text, claim.sources, quoted=claim.quoted)

    def say(self, text: str, sources: Sequence[Excerpt], *, quoted: bool = False) -> Statement:
        self._cited += [excerpt for excerpt in dict.fromkeys(sources) if excerpt not in self._cited]
        numbers = tuple(sorted({self._cited.index(excerpt) + 1 for excerpt in sources}))
        text = self._guard.redact(self._label + (text.strip("\n") if quoted else text.strip()))
        if self.statements:
            previous = self.statements[-1]
            runs_on = (
                previous.citations == numbers or not quoted
            ) and "\n" not in previous.text.strip() + text
            text = (self._gap or (" " if runs_on else "\n\n")) + text
        self._gap = self._label = ""
        self.statements.append(Statement(text, numbers, quoted))
        return self.statements[-1]

    def result(self, question: str, evidence: Sequence[Excerpt], timeline: Timeline) -> AskResult:
        """What has been said so far. If that is nothing, it is an abstention."""
        timings = timeline.totals()
        first_token = next((stage.end_s for stage in timeline.stages if stage.name == "prefill"), None)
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
