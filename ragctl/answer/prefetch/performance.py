"""The performance model: what each stage costs on this machine, learnt from the answers that it gives."""

import json
import math
import os
import secrets
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from ragctl.contract.passages import Effort
from ragctl.contract.results import Stage


class Line(NamedTuple):
    """Seconds as a function of a stage's size."""

    fixed: float
    per_unit: float
    typical: float  # a usual size

    def at(self, size: float) -> float:
        return self.fixed + self.per_unit * size


# Rough costs of the default models on two small cores. They give a line its shape until runs have measured
# it, and they are all that is consulted when explicit flags ask for repeatable output.
REFERENCE = {
    "prefill": Line(0.1, 0.028, 100),  # by tokens read
    "decode": Line(0.12, 2e-5, 1500),  # a token, by the length of its context
    "open": Line(0.001, 0.0, 1),  # a snapshot; with a remote index, the round trips that precede a search
    "fetch": Line(0.002, 0.0002, 8),  # by passages
    "keyword": Line(0.003, 0.0, 1),
    "embed": Line(0.003, 3e-5, 100),  # by the query's characters
    "vector": Line(0.002, 1e-6, 1500),  # by expansion x log2(vectors)
    "rerank": Line(0.01, 0.022, 8),  # by passages
    "select": Line(0.005, 0.006, 12),  # by excerpts scored
    "judge": Line(0.08, 0.0004, 500),  # by the characters of an entry
    "overlap": Line(0.0, 2.2, 0.2),  # a retrieval beside decoding, by what it would take alone
}
_KEPT = 24  # observations a stage
_RECENT = 3  # those that set a line's level; the older ones only give its slope
_DRIFT = 0.15
_TOKENS_TO_TIME = 4
_QUERY_CHARS = 250

Observation = tuple[float, float]  # size, seconds


class PerformanceModel:
    def __init__(self, observations: Mapping[str, list[Observation]] | None = None) -> None:
        self._observations = dict(observations or {})

    def predict(self, stage: str, size: float) -> float:
        return _fit(REFERENCE[stage], self._observations.get(stage, [])).at(size)

    def predict_retrieval(self, effort: Effort, vectors: int) -> float:
        """One retrieval with the cores to itself, through to scored excerpts."""
        return (
            self.predict("open", 0)
            + self.predict("keyword", 0)
            + self.predict("embed", _QUERY_CHARS)
            + self.predict("vector", search_size(effort.expansion, vectors))
            + self.predict("fetch", effort.depth)
            + self.predict("select", effort.depth)
        )

    def learn(self, stages: Sequence[Stage], tokens: int, effort: Effort, vectors: int) -> bool:
        """Take in one answer's timeline, and say whether the fit moved."""
        return self.observe(self.observations(stages, tokens, effort, vectors))

    def observations(
        self, stages: Sequence[Stage], tokens: int, effort: Effort, vectors: int
    ) -> list[tuple[str, float, float]]:
        """(stage, size, seconds) for each stage of an answer of `tokens` tokens that has a cost line."""
        steps = [stage for stage in stages if stage.name == "decode"]
        found = []
        if steps and tokens >= _TOKENS_TO_TIME:
            # By token and not by step: a step that verifies a draft yields several.
            seconds = sum(step.end_s - step.start_s for step in steps)
            found.append(("decode", fmean(step.size for step in steps), seconds / tokens))
        for stage in stages:
            seconds = stage.end_s - stage.start_s
            if stage.name == "prefetch":
                found.append(("overlap", self.predict_retrieval(effort, vectors), seconds))
            elif stage.name in REFERENCE and stage.name != "decode" and not _is_beside(stage, stages):
                size = search_size(stage.size, vectors) if stage.name == "vector" else stage.size
                found.append((stage.name, size, seconds))
        return found

    def observe(self, observations: Iterable[tuple[str, float, float]]) -> bool:
        """Take in (stage, size, seconds), and say whether the fit moved. One that still predicts well stays."""
        moved = False
        for stage, size, seconds in observations:
            kept = self._observations.get(stage, [])
            if len(kept) < 2 * _RECENT or abs(self.predict(stage, size) - seconds) > _DRIFT * seconds:
                self._observations[stage] = [*kept, (size, seconds)][-_KEPT:]
                moved = True
        return moved

    @classmethod
    def load(cls, path: Path) -> "PerformanceModel":
        """The stored fit. A missing or damaged one only means learning again."""
        try:
            stored = json.loads(path.read_bytes())
            observations = {
                stage: [(float(x), float(y)) for x, y in stored.get(stage, [])] for stage in REFERENCE
            }
        except (OSError, ValueError, TypeError, AttributeError):
            return cls()
        usable = all(
            0 <= value < math.inf for pairs in observations.values() for pair in pairs for value in pair
        )
        return cls(observations if usable else None)

    def save(self, path: Path) -> None:
        unfinished = path.with_suffix(f".{secrets.token_hex(4)}")
        with suppress(OSError):  # a read-only home must not fail an answer
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                unfinished.write_text(json.dumps(self._observations))
                os.replace(unfinished, path)
            finally:
                unfinished.unlink(missing_ok=True)


def _is_beside(stage: Stage, stages: Sequence[Stage]) -> bool:
    """A stage that shared the cores with a retrieval says little of what it costs alone."""
    return any(s.name == "prefetch" and s.start_s <= stage.start_s < s.end_s for s in stages)


def search_size(expansion: float, vectors: int) -> float:
    """A graph search visits about `expansion` nodes on each of its log(n) levels."""
    return expansion * math.log2(vectors + 2)


def _fit(reference: Line, observations: list[Observation]) -> Line:
    """Medians throughout, so that one stalled run does not bend the line."""
    if not observations:
        return reference
    slopes = [
        (y2 - y1) / (x2 - x1)
        for x1, y1 in observations
        for x2, y2 in observations
        if x2 - x1 > reference.typical / 3
    ]
    shape = reference
    if len(slopes) >= _KEPT:
        slope = max(median(slopes), 0)
        shape = Line(max(median(y - slope * x for x, y in observations), 1e-4), slope, reference.typical)
    level = median(y / max(shape.at(x), 1e-6) for x, y in observations[-_RECENT:])
    return Line(shape.fixed * level, shape.per_unit * level, reference.typical)
