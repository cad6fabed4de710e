"""Finds the sentences that a written statement rests on, and says whether they bear it out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ragctl.answer.check import exact
from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.text.words import stems

_MOST_SOURCES = 4
_LEAST_GAIN = 2  # words that a further sentence must account for
_OWN_WORDS = 0.5  # the share of a statement's words that may be neither the evidence's nor the question's
_NEAR_COPY = 0.8
VERDICT = re.compile(r"\W*(yes|no)[.,] ", re.IGNORECASE)
_OPENING = re.compile(r"^\W*?(?:\d{1,2}[.)] |(?:yes|no)[.,] )", re.IGNORECASE)


class Support(NamedTuple):
    sources: list[Excerpt]
    fault: str = ""  # what is wrong with the statement: number, unit, name, turned or invented
    copied: Excerpt | None = None  # the sentence that it all but repeats


@dataclass(frozen=True)
class Checker:
    sentences: Sequence[Excerpt]  # all that were read
    quotes: Sequence[Excerpt]  # those that the generator pointed at
    given: str  # the question, and what was calculated
    is_translated: bool = False  # then only numbers and identifiers can be compared
    is_english: bool = True  # or capitals tell no name

    def knowing(self, more: Sequence[Excerpt]) -> "Checker":
        return replace(self, sentences=[*self.sentences, *more])

    def support(self, statement: str) -> Support:
        text = _OPENING.sub("", statement.strip())
        sources, numbers = self._sources(text), exact.numbers(text)
        if self.quotes and is_echo(statement, sources, self.given):
            with_its_numbers = (
                s for s in sources if s not in self.quotes and numbers & exact.numbers(s.text)
            )
            sources = [*self.quotes, *with_its_numbers]
        # One that has another source's number too says more than this one, however like it its words are.
        borrowed = numbers & exact.numbers(" ".join(source.text for source in sources))
        whole = (source for source in sources if borrowed <= exact.numbers(source.text))
        copied = next((source for source in whole if _is_near_copy(text, source.text)), None)
        return Support(sources, self._fault(text, sources, copied), copied)

    def _sources(self, text: str) -> list[Excerpt]:
        """Greedily, by how much of the statement each accounts for. Of equals, one that was pointed at."""
        sources: list[Excerpt] = []
        wanted, terms = _terms(text), {sentence: _terms(sentence.text) for sentence in self.sentences}
        shared = {sentence: len(wanted & its_terms) for sentence, its_terms in terms.items()}
        numbers, askers, left = exact.numbers(text), exact.numbers(self.given), self.sentences
        while left and not (self.is_translated and self.quotes) and len(sources) < _MOST_SOURCES:
            best = max(left, key=lambda s: len(wanted & terms[s]) + 0.5 * (s in self.quotes))
            gain = wanted & terms[best]
            is_in_context = best in self.quotes or shared[best] >= _LEAST_GAIN
            brings_a_number = is_in_context and gain & numbers - askers
            # The asker's 9 days are in any sentence about 9:30 on some day.
            if len(gain - askers) < min(_LEAST_GAIN, len(_terms(text) - askers) or 1) and not brings_a_number:
                break
            sources.append(best)
            wanted -= gain
            if gain & numbers:  # the same words around other figures are someone else's rule
                left = [s for s in left if not exact.amounts(s.text) or terms[s] & numbers]
        # Words run out before figures do, as in a list of ports.
        for number in sorted(numbers - askers) if sources else ():
            holders = [s for s in left if number in terms[s] and shared[s] >= _LEAST_GAIN]
            if holders and not any(number in terms[source] for source in sources):
                sources.append(max(holders, key=lambda s: shared[s]))
        unplaced = numbers - exact.numbers(" ".join(source.text for source in sources))
        pointed = [quote for quote in self.quotes if not sources or unplaced & exact.numbers(quote.text)]
        # With no words to go by, a number is looked for beside the sentence that was pointed at.
        lacking = unplaced - askers - exact.numbers(" ".join(quote.text for quote in pointed))
        beside = (s for s in self.sentences if any(s.passage is quote.passage for quote in pointed))
        lending = [s for s in beside if self.is_translated and lacking & exact.numbers(s.text)][:1]
        return list(dict.fromkeys(sources + pointed + lending))

    def _fault(self, text: str, sources: Sequence[Excerpt], copied: Excerpt | None) -> str:
        cited = "\n".join(source.text for source in sources)
        labels = "\n".join(f"{s.passage.label} {s.passage.date or ''}" for s in sources)
        known = "\n".join([self.given, *{s.passage.labelled for s in self.sentences}])
        stated = exact.numbers(f"{cited}\n{self.given}", loosely=True)
        # The 2 of "Step 2" is no ground for "2 minutes".
        if (
            exact.numbers(text)
            - stated
            - (exact.numbers(labels) - exact.amounts(text))
            - exact.amounts(labels)
        ):
            return "number"
        if not self.is_translated and exact.unknown_months(text, known):
            return "number"
        if exact.unknown_names(text, known, by_capitals=self.is_english and not self.is_translated):
            return "name"
        if self.is_translated:
            return ""
        if exact.has_other_units(text, f"{cited}\n{self.given}"):
            return "unit"
        if copied and exact.is_turned(text, copied.text):
            return "turned"
        return "invented" if len(stems(text) - stems(known)) > max(_OWN_WORDS * len(stems(text)), 2) else ""


def is_echo(statement: str, sources: Sequence[Excerpt], question: str) -> bool:
    """A yes or no that only says the question again. Its words then lead to any sentence on the subject."""
    if not VERDICT.match(f"{statement} "):
        return False
    taken = (_terms(statement) - _terms(question)) & _terms(" ".join(source.text for source in sources))
    return len(taken) < _LEAST_GAIN


def _terms(text: str) -> set[str]:
    return exact.words_alone(text) | exact.numbers(text)


def _is_near_copy(text: str, sentence: str) -> bool:
    said, source = (_terms(exact.unturned(each)) for each in (text, _OPENING.sub("", sentence)))
    return bool(said) and len(said & source) >= _NEAR_COPY * max(len(said), len(source))
