"""One question while it is being answered: what has been said and read so far, and the result that comes of it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import cast

from ragctl.answer.composer import Composer
from ragctl.answer.decision import THRESHOLDS, Claim, Decision
from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.evidence.outage import Outage
from ragctl.answer.generator import Generator
from ragctl.answer.prefetch.performance import PerformanceModel
from ragctl.answer.tools import Documents, Tools
from ragctl.contract.passages import Effort
from ragctl.contract.requests import AskRequest
from ragctl.contract.results import AskResult, ComputedTable, RetrievalRecord, Route, Statement, Usage
from ragctl.contract.timeline import Timeline
from ragctl.text.guard import MARK
from ragctl.text.highlight import to_hits

_NEAREST = 3


class Inquiry:
    def __init__(self, request: AskRequest, tools: Tools, timeline: Timeline) -> None:
        self.request = request
        self.outage = Outage(tools.documents)
        self.tools = replace(tools, documents=cast(Documents, self.outage))
        self.timeline = timeline
        self.costs = PerformanceModel.load(tools.fit_file)
        self.question = request.question  # once it stands alone, that
        self.corrections: dict[str, str] = {}
        self.evidence: list[Excerpt] = []
        self.retrievals: list[RetrievalRecord] = []
        self.unanswered: list[str] = []
        self.is_cut_short = False  # by the limit on tokens
        self._composer = Composer(tools.guard)

    @property
    def generator(self) -> Generator:
        assert self.tools.generator, "only the quick route goes without"
        return self.tools.generator

    @property
    def has_answered(self) -> bool:
        return bool(self._composer.statements)

    def threshold(self, route: Route) -> float:
        if self.request.min_confidence is not None:
            return self.request.min_confidence
        calibration = self.tools.calibration if route is Route.QUICK else self.tools.reading_calibration
        return THRESHOLDS[route][calibration.is_borrowed]

    def say(self, claims: Iterable[Claim]) -> Iterator[Statement]:
        return map(self._composer.claim, claims)

    def result(self, decision: Decision) -> AskResult:
        tools, evidence = self.tools, list(dict.fromkeys(self.evidence or decision.evidence))
        result = replace(
            self._composer.result(self.question, evidence, self.timeline),
            usage=tools.generator.usage if tools.generator else Usage(),
            retrievals=self.retrievals,
            confidence=round(decision.confidence, 2),
            corrections=self.corrections,
            route=decision.route,
            cut_short=self.is_cut_short,
            features={name: round(x, 3) for name, x in decision.draft.features.items()}
            if decision.draft
            else {},
        )
        self._learn(result.usage)
        if result.abstained:
            self.outage.require_none()  # or exit 1 would say that the documents have no answer
            nearest = to_hits(
                self.question, [candidate.passage for candidate in decision.candidates[:_NEAREST]]
            )
            return replace(result, reason=decision.reason, reason_code=decision.decline, nearest=nearest)
        numbered = enumerate(decision.conflicts, len(result.citations) + 1)
        conflicts = [conflict.citation(n) for n, conflict in numbered]
        table = decision.draft.table if decision.draft else None
        return replace(
            result, conflicts=conflicts, unanswered=self.unanswered, table=table and self._redacted(table)
        )

    def _redacted(self, table: ComputedTable) -> ComputedTable:
        """A sum, or the stored value behind a cell, may match a pattern that no cell's text did."""
        guard = self.tools.guard
        if not guard.redacts:
            return table
        rows = [[MARK if guard.secrets(str(value)) else value for value in row] for row in table.rows]
        return replace(table, rows=rows, sql=guard.redact(table.sql))

    def _learn(self, usage: Usage) -> None:
        """Times taken beside other answers would make the next lone one plan for a slower machine."""
        tools, stages = self.tools, list(self.timeline.stages)
        if tools.is_alone() and self.costs.learn(
            stages, usage.completion_tokens, Effort(), tools.documents.vectors
        ):
            self.costs.save(tools.fit_file)
