"""Finds what the documents say of each side: its own entry, or the answer to a question about it alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from ragctl.answer.documents.naming import Name
from ragctl.answer.documents.points import points_of
from ragctl.answer.evidence.excerpt import Excerpt, term_of
from ragctl.answer.evidence.gather import Candidate, Gatherer
from ragctl.answer.evidence.trimming import trimmed
from ragctl.answer.question import Question
from ragctl.answer.strategies import entry
from ragctl.answer.strategies.compare.request import Comparison
from ragctl.answer.strategies.compare.scales import UNIT, Amount, amount_in
from ragctl.contract.passages import Passage
from ragctl.text.identifiers import Literal, identifiers_in
from ragctl.text.words import all_words, stems

WORDS = 110  # for all the sides together
_ANY = Question("", {})


class Finding(NamedTuple):
    side: str
    text: str
    sources: tuple[Excerpt, ...]
    confidence: float
    amount: Amount | None = None


@dataclass(frozen=True)
class Side:
    name: str
    comparison: Comparison
    gatherer: Gatherer  # of a question about this side alone
    candidates: list[Candidate]  # those that mention it

    @classmethod
    def of(cls, name: str, comparison: Comparison, whole: Gatherer) -> "Side":
        gatherer = replace(whole.about(comparison.question_about(name)), hops=1)
        found = [
            c
            for c in gatherer.candidates()
            if mentions(c.passage.labelled, name) or _is_dated(c.passage, name)
        ]
        return cls(name, comparison, gatherer, found)

    @cached_property
    def own_entries(self) -> list[Candidate]:
        """Those that it heads; or else those of a document or a chapter that is about it and no other side."""
        headed = [
            c for c in self.candidates if any(names(title, self.name) for title in self._titles(c.passage))
        ]
        if headed and not self.comparison.aspect:
            return headed
        return [c for c in self.candidates if c in headed or is_about(c.passage, self.name, self.comparison)]

    def answered(self, words: int, *, by_own_entry: bool) -> Finding | None:
        candidates = self.own_entries if by_own_entry else self.candidates
        decision = entry.decide(self.gatherer, candidates)
        if not decision.draft:
            return None
        passage, question = decision.draft.excerpts[0].passage, self.gatherer.question
        if not self.comparison.aspect:
            excerpt = trimmed(_ANY if by_own_entry else question, passage, "", words, fill=True)
            return Finding(self.name, excerpt.text, (excerpt,), decision.confidence)
        span = next((self.gatherer.judged(c).span for c in candidates if c.passage.key == passage.key), "")
        excerpt = trimmed(question, passage, span, words, fill=not self.comparison.scale and by_own_entry)
        # The judge may leave out a unit or a word such as "million", so the source's own spelling is read.
        written = re.search(rf"[-−$€£¥]*(?<![\d.,]){re.escape(span)}(?![.,]?\d){UNIT}", excerpt.text)
        amount = amount_in(written[0]) if written and span and not passage.chunk.record else None
        return Finding(self.name, excerpt.text, (excerpt,), decision.confidence, amount)

    def _titles(self, passage: Passage) -> list[str]:
        term = term_of(passage)
        terms = re.split(r", | \[| |=", term) if identifiers_in(self.name) else [term]
        return terms + [point.topic for point in points_of([passage])][:1]


def mentions(text: str, name: str) -> bool:
    if identifiers := identifiers_in(name):
        least = 1 if name.startswith("-") else 0.5  # -L is not -l
        return all(Literal(each, decisive=False).match(text) >= least for each in identifiers)
    return (stems(name) or set(all_words(name))) <= stems(text) | set(all_words(text))


def names(title: str, name: str) -> bool:
    """Whether it is the name and little else."""
    return mentions(title, name) and len(stems(title) - stems(name)) <= 1


def is_about(passage: Passage, name: str, comparison: Comparison) -> bool:
    """Whether its file, its headings or its date give this side and no other."""
    given = [side for side in comparison.sides if mentions(passage.label, side) or _is_dated(passage, side)]
    return given == [name]


def has_every_side(text: str, sides: Sequence[str]) -> bool:
    """People word a side loosely, so half of what tells it from the others will do."""
    said, common = stems(text), set.intersection(*map(stems, sides))

    def has(side: str) -> bool:
        own = stems(side) - common
        return mentions(text, side) or (not identifiers_in(side) and 0 < len(own) <= 2 * len(own & said))

    return all(map(has, sides))


def _is_dated(passage: Passage, side: str) -> bool:
    """Whether the side is little but a date, such as "the March meeting", and the document's."""
    name = Name.of(side)
    return name.is_dated and name.keys <= stems(passage.label) and name.fits(passage)
