"""Chooses among the readings of a follow-up, by fitted weights on their wording, the index and the judge."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

from ragctl.answer.conversation.contrasts import counterparts, with_pair_named
from ragctl.answer.conversation.grammar import Part, Sentence
from ragctl.answer.conversation.proposals import may_mean_answer, proposals
from ragctl.answer.conversation.reading import Exchange, Reading, features
from ragctl.answer.judging import Judging
from ragctl.answer.tools import Search
from ragctl.contract.passages import Effort
from ragctl.contract.timeline import Timeline
from ragctl.text.identifiers import identifiers_in
from ragctl.text.words import stems

WEIGHTS_FILE = files("ragctl.answer.conversation") / "weights.json"
Weights = Mapping[str, float]

_PASSAGES = 5
_MOST_SEARCHED = 4
_MOST_JUDGED = 6
_TOO_FAR_BEHIND = 4.0  # in log-odds; the judge seldom makes up as much


@cache
def fitted() -> dict[str, Weights]:
    """The weights for "wording" alone, and for the "judged" readings."""
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))


@dataclass(frozen=True)
class Resolver:
    documents: Search
    judging: Judging
    timeline: Timeline

    def read(self, message: str, last: Exchange) -> str:
        finalists = self.finalists(message, last, self.readings(message, last), fitted()["wording"])
        return best_first(finalists, fitted()["judged"])[0].text

    def readings(self, message: str, last: Exchange) -> list[Reading]:
        named = with_pair_named(message, last, self._found_with)
        return proposals(named, self._narrowed(last) if may_mean_answer(named) else last)

    def finalists(
        self, message: str, last: Exchange, readings: Sequence[Reading], weights: Weights
    ) -> list[Reading]:
        """The likeliest by their wording, with what the index or the judge makes of each."""
        ranked = best_first(readings, weights)
        if len(ranked) == 1:
            return ranked
        as_typed = [reading for reading in ranked if not reading.borrows]
        rewritten = [reading for reading in ranked if reading.borrows]
        if any(reading.added for reading in rewritten):
            return self._searched(message, as_typed, rewritten[:_MOST_SEARCHED])
        least = score(ranked[0], weights) - _TOO_FAR_BEHIND
        close = [reading for reading in rewritten[:_MOST_JUDGED] if score(reading, weights) >= least]
        if len(close) + len(as_typed) == 1:
            return close + as_typed
        with self.timeline.stage("resolve"):
            odds = self.judging.restating(f"{last.question.text} {message}", [r.text for r in close])
        judged = [
            r.with_features({"judge": (own - max(odds)) / 4}) for r, own in zip(close, odds, strict=True)
        ]
        return [*judged, *(self._as_new_subject(reading, last) for reading in as_typed)]

    def _as_new_subject(self, fragment: Reading, last: Exchange) -> Reading:
        """A fragment changes the subject if the documents speak of it, but not with the last question's words."""
        own = Sentence(fragment.text).stems
        found = self._found_with(f"{last.question.text} {fragment.text}") + self._found_with(fragment.text)
        having = [passage for passage in found if _share(own, passage) == 1]
        together = max((_share(last.question.stems - own, passage) for passage in having), default=0)
        return fragment.with_features(features("alone", found=bool(having), together=2 * together))

    def _searched(self, message: str, as_typed: list[Reading], completed: Sequence[Reading]) -> list[Reading]:
        """A subject belongs to a question if some passage has both, and none suits the question better."""
        own = Sentence(message).stems
        found = self._found_with(message)
        alone = max((_share(own, passage) for passage in found), default=0)
        best = [passage for passage in found if _share(own, passage) == alone]

        def searched(reading: Reading) -> Reading:
            subject = Sentence(reading.added).stems
            passages = [
                passage for passage in self._found_with(reading.text) if _share(subject, passage) == 1
            ]
            together = max((_share(own, passage) for passage in passages), default=0)
            has_rival = together >= alone and bool(counterparts(identifiers_in(reading.added), best))
            fit = features(
                "omission",
                rival=2 * has_rival,
                together=2 * together,
                apart=2 * max(alone - together, 0),
                never=not together,
                needless=len(best) == 1 and not has_rival,
                settles=together >= alone and any(_share(subject, passage) < 1 for passage in best),
            )
            return reading.with_features(fit)

        return [*as_typed, *map(searched, completed)]

    def _narrowed(self, last: Exchange) -> Exchange:
        """A quoted row or paragraph has many names, and a pronoun is about the one that was asked for."""
        asks_for_name = any(
            span.words[0].plain in ("who", "which") for span in last.question.having(Part.ASKING)
        )
        if not asks_for_name or len(last.answer.phrases) < 3:
            return last
        with self.timeline.stage("resolve"):
            span = self.judging.assess(last.question.text, last.answer.text).span
        return replace(last, answer=Sentence(span)) if span and span in last.answer.text else last

    def _found_with(self, text: str) -> list[str]:
        passages = self.documents.search(text, _PASSAGES, Effort(depth=0), self.timeline)
        return [passage.labelled for passage in passages]


def score(reading: Reading, weights: Weights) -> float:
    return sum(weights.get(name, 0) * value for name, value in reading.features.items())


def best_first(readings: Sequence[Reading], weights: Weights) -> list[Reading]:
    return sorted(readings, key=lambda reading: -score(reading, weights))


def _share(wanted: set[str], passage: str) -> float:
    return len(wanted & stems(passage)) / max(len(wanted), 1)
