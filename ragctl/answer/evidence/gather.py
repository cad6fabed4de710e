"""Finds the entries that may answer a question, and has the judge read the likeliest."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ragctl.answer.confidence import Calibration, bounded
from ragctl.answer.evidence.excerpt import Excerpt, names_of
from ragctl.answer.judging import Assessment, Judging
from ragctl.answer.question import Question
from ragctl.answer.tools import Documents
from ragctl.contract.passages import Effort, Passage
from ragctl.contract.paths import pure_path
from ragctl.contract.timeline import Timeline
from ragctl.text.identifiers import identifiers_in
from ragctl.text.words import content_words, stems

EFFORT = Effort(depth=12)
MAX_JUDGED = 7
_AT_ONCE = 2  # each on a core of its own
_A_GOOD_READING = {"holds": 2.0}
_UNTELLING = (
    "coverage",
    "absent_words",
    "is_row",
    "refused",
)  # of whether the chosen entry's answer is right
_ENVELOPE = re.compile(r"From: .*; (?:To|Date): ")
_ABOUT_THE_ENVELOPE = re.compile(r"\b(?:sen[dt]|sender|wr[io]te|e?-?mail(?:ed)?|copied|cc)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    features: dict[str, float]
    probability: float  # that it holds the answer: by the search alone, until the judge has read it
    assessment: Assessment | None = None
    bridge: Excerpt | None = None  # the sentence of another entry that led to it

    @property
    def span(self) -> str:
        return self.assessment.span if self.assessment else ""

    @property
    def summary(self) -> dict[str, float]:
        """The features that still matter once it has been chosen."""
        return {name: value for name, value in self.features.items() if name not in _UNTELLING}

    @property
    def reading(self) -> str:
        """What the judge reads."""
        return f"{self.bridge.text} {self.passage.labelled}" if self.bridge else self.passage.labelled


def weighed(text: str, documents: Documents) -> Question:
    frequencies = documents.frequencies(list(dict.fromkeys(content_words(text))))
    rarity = {
        stem: -math.log(max(share, 1e-4) / 2) for word, share in frequencies.items() for stem in stems(word)
    }
    weights = {stem: value / sum(rarity.values()) for stem, value in rarity.items()}
    absent = {stem for word, share in frequencies.items() if not share for stem in stems(word)}
    return Question(text, weights, sum(weights[stem] for stem in sorted(absent)))


@dataclass(frozen=True)
class Gatherer:
    question: Question
    documents: Documents
    judging: Judging
    calibration: Calibration
    timeline: Timeline
    hops: int = 1

    def candidates(self) -> list[Candidate]:
        """The likeliest first."""
        passages = self.documents.search(self.question.text, EFFORT.depth, EFFORT, self.timeline)
        if not _ABOUT_THE_ENVELOPE.search(self.question.text):
            passages = list(map(_without_envelope, passages))
        return by_probability([self.candidate(passage, passages) for passage in passages])

    def candidate(
        self, passage: Passage, rivals: Sequence[Passage], bridge: Excerpt | None = None
    ) -> Candidate:
        question, relevance = self.question, passage.relevance or 0.0
        text = f"{bridge.text if bridge else ''}\n{passage.label}\n{passage.body}"
        others = (rival.score for rival in rivals if rival.key != passage.key)
        names = [name for name in names_of(passage) if not name.isalpha() or identifiers_in(name)]
        features = {
            "relevance": relevance,
            "score_behind": max(passage.score - max(rival.score for rival in rivals), -2),
            "score_ahead": min(max(passage.score - max(others, default=0), 0), 2),
            "coverage": question.coverage(text),
            "absent_words": question.absent,
            "any_absent": float(question.absent > 0),
            "lacks_identifier": float(not question.is_named_in(f"{text}\n{pure_path(passage.path).name}")),
            # The judge refuses what is not a question, so for keywords the search must count for more.
            "keywords": float(question.is_keywords),
            "defines_name": float(any(map(question.spells_out, names))),
            "length": math.log1p(len(passage.body.split())),
            "is_row": float(passage.chunk.record is not None),
        }
        return Candidate(passage, features, self.calibration.probability("search", features), bridge=bridge)

    def judged(self, candidate: Candidate) -> Candidate:
        if candidate.assessment:
            return candidate
        with self.timeline.stage("judge", size=len(candidate.reading)):
            assessment = self.judging.assess(self.question.punctuated, candidate.reading)
        features = {
            "judge": bounded(assessment.odds),
            "span": bounded(assessment.span_log_prob),
            "refused": float(assessment.odds < 0),
            "span_echoes": float(stems(assessment.span) <= self.question.weights.keys()),
        }
        read = self._read(candidate, assessment.holds)
        return replace(read, features=read.features | features, assessment=assessment)

    def screened(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """The judge says only whether each holds the answer, which takes half the work of finding it."""
        texts = [candidate.reading for candidate in candidates]
        with self.timeline.stage("judge", size=sum(map(len, texts))):
            odds = self.judging.holds_odds(self.question.punctuated, texts)
        return list(map(self._read, candidates, odds))

    def judge_the_likeliest(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """The judged ones, best first. Reading stops once the next is less likely than one that has been read."""
        first, *unread = candidates[:MAX_JUDGED]
        read = [self.judged(first)]
        while hopeful := [other for other in unread if self._hope(other) > read[0].probability][:_AT_ONCE]:
            unread = [other for other in unread if other not in hopeful]
            read = by_probability([*read, *self.screened(hopeful)])
        return read

    def _hope(self, candidate: Candidate) -> float:
        return self.calibration.probability("entry", candidate.features | _A_GOOD_READING)

    def _read(self, candidate: Candidate, holds: float) -> Candidate:
        features = candidate.features | {"holds": bounded(holds)}
        return replace(
            candidate, features=features, probability=self.calibration.probability("entry", features)
        )


def _without_envelope(passage: Passage) -> Passage:
    """A mail's From, To and Date line, which would answer every question about who or when."""
    chunk, at = passage.chunk, len(passage.chunk.titles)
    if at + 1 == len(chunk.parts) or not _ENVELOPE.match(passage.body):
        return passage
    return replace(passage, chunk=chunk._replace(parts=chunk.parts[:at] + chunk.parts[at + 1 :]))


def by_probability(candidates: Sequence[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -candidate.probability)
