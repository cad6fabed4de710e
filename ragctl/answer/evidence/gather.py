"""Finds the few sentences that answer a question, and judges whether they do."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ragctl.answer.evidence import hop
from ragctl.answer.evidence.units import Unit, is_new, units_of
from ragctl.answer.tools import Read, Search
from ragctl.contract.passages import Effort, Passage
from ragctl.contract.timeline import Timeline
from ragctl.text.words import stems

# Scores below are in the reranker's logits. docs/answers.md says how they were chosen.
# A manual says nearly the same thing in many places, so an explanation looks deeper.
_EFFORT, _EXPLAINING_EFFORT = Effort(depth=8), Effort(depth=20)
_HOPELESS = -7.0  # a best passage under this is not worth cutting up
_PASSAGES, _PASSAGE_MARGIN = 5, 6.0
_MAX_UNITS = 20
_SEARCH_WEIGHT, _EXPLAINING_SEARCH_WEIGHT, _LABEL_WEIGHT = 2.0, 5.0, 4.0
_UNITS_READ, _READ_MARGIN = 4, 5.0
_COVERAGE_WEIGHT = 6.0
_READER_WEIGHT, _USUAL_READER_LOGIT = 0.15, 12.0
_LIKELY = 0.3
_CONVINCING = 2.5


class Finding(NamedTuple):
    """The words that the span reader takes for the answer."""

    unit: Unit
    text: str
    logit: float
    probability: float

    @property
    def likely_span(self) -> str | None:
        """A doubtful span is wrong more often than right, so it points to its unit and no further."""
        return self.text if self.probability >= _LIKELY else None


class Gathered(NamedTuple):
    passages: list[Passage]
    units: list[Unit]  # best first; empty if the documents do not answer the question
    finding: Finding | None = None
    bridge: tuple[Unit, ...] = ()  # what the second hop found, with the unit that led to it


@dataclass(frozen=True)
class Gatherer:
    question: str
    explaining: bool
    search: Search

    def gather(self, load_reader: Callable[[], Read] | None, hops: int, timeline: Timeline) -> Gathered:
        effort = _EXPLAINING_EFFORT if self.explaining else _EFFORT
        passages = self.search.search(self.question, effort.depth, effort, timeline)
        units = self._ranked(self._units_of(self._promising(passages)), _MAX_UNITS, timeline)
        if not units:
            return Gathered(passages, [])
        confidence = self._confidence(passages, units)
        if confidence + _READER_WEIGHT * _USUAL_READER_LOGIT < _CONVINCING:
            return Gathered(passages, [])
        bridge: tuple[Unit, ...] = ()
        if hops > 1 and not self.explaining and hop.open_words(self.question, units[0]):
            with timeline.stage("hop"):
                bridge = self._second_hop(units[0], passages, timeline)
        finding = self._find(load_reader(), units, bridge, timeline) if load_reader else None
        if finding:
            confidence += _READER_WEIGHT * (finding.logit - _USUAL_READER_LOGIT)
        return Gathered(passages, units if confidence >= _CONVINCING else [], finding, bridge)

    def more(self, window: str, known: Sequence[Unit], effort: Effort, timeline: Timeline) -> list[Unit]:
        """Search with the answer's latest words too, but judge what turns up by the question alone."""
        passages = self.search.search(f"{self.question} {window}", effort.depth, effort, timeline)
        units = [unit for unit in self._units_of(passages) if is_new(unit, known)]
        return sorted(self._ranked(units, effort.depth, timeline), key=lambda unit: -unit.score)

    def _promising(self, passages: Sequence[Passage]) -> list[Passage]:
        floor = max(_HOPELESS, max(map(_relevance, passages), default=0) - _PASSAGE_MARGIN)
        return [passage for passage in passages[:_PASSAGES] if _relevance(passage) > floor]

    def _standing(self, unit: Unit) -> float:
        """What a unit gains from its passage's place in the search, and a topic from a fitting heading."""
        found = min(unit.passage.score, 4)  # an exact match scores far above the rest
        if not self.explaining:
            return _SEARCH_WEIGHT * found
        wanted = stems(self.question)
        return _EXPLAINING_SEARCH_WEIGHT * found + _LABEL_WEIGHT * len(wanted & stems(unit.label)) / max(
            len(wanted), 1
        )

    def _units_of(self, passages: Sequence[Passage]) -> list[Unit]:
        return [unit for passage in passages for unit in units_of(passage, topics=self.explaining)]

    def _ranked(self, units: Sequence[Unit], most: int, timeline: Timeline) -> list[Unit]:
        """The reranker reads only the `most` units that share most words with the question."""
        wanted = stems(self.question)
        units = sorted(units, key=lambda unit: -len(wanted & stems(unit.text)))[:most]
        with timeline.stage("select", size=len(units)):
            scores = self.search.score(self.question, [unit.labelled for unit in units])
        scored = (
            replace(unit, score=score, rank=score + self._standing(unit))
            for unit, score in zip(units, scores, strict=True)
        )
        return sorted(scored, key=lambda unit: unit.rank, reverse=True)

    def _second_hop(self, anchor: Unit, seen: Sequence[Passage], timeline: Timeline) -> tuple[Unit, ...]:
        found = hop.follow(self.question, anchor, seen, self.search, timeline)
        reached = self._ranked(self._units_of([found]), _MAX_UNITS, timeline) if found else []
        return (anchor, reached[0]) if reached else ()

    def _confidence(self, passages: Sequence[Passage], units: Sequence[Unit]) -> float:
        """The reranker can be charmed by a passage on a like subject, so the question's own words count too."""
        wanted = stems(self.question)
        covered = max(len(wanted & stems(passage.chunk.in_context)) for passage in passages[:_PASSAGES])
        relevance = (max(map(_relevance, passages)) + max(unit.score for unit in units)) / 2
        return relevance + _COVERAGE_WEIGHT * covered / max(len(wanted), 1)

    def _find(
        self, read: Read, units: Sequence[Unit], bridge: Sequence[Unit], timeline: Timeline
    ) -> Finding | None:
        """Each unit is read alone: read together, a wrong one lends its words to the right one."""
        close = [unit for unit in units[:_UNITS_READ] if unit.rank > units[0].rank - _READ_MARGIN]
        candidates = close + [unit for unit in bridge if unit not in close]
        with timeline.stage("read", size=sum(len(unit.labelled) for unit in candidates)):
            findings = [finding for unit in candidates if (finding := self._read(read, unit))]
        return max(findings, key=lambda finding: finding.logit + finding.unit.rank, default=None)

    def _read(self, read: Read, unit: Unit) -> Finding | None:
        """The label tells the reader what the unit is about, but the answer must be in the unit's own words."""
        for context in dict.fromkeys([unit.labelled, unit.text]):
            span = read(self.question, context)
            if span and span.start >= len(context) - len(unit.text):
                return Finding(unit, context[span.start : span.end], span.logit, span.probability)
        return None


def _relevance(passage: Passage) -> float:
    return _HOPELESS if passage.relevance is None else passage.relevance
