"""Whether an excerpt bears out a sentence that the generator wrote."""

from dataclasses import dataclass

from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.judging import Judging
from ragctl.answer.verify.exact import mismatches
from ragctl.contract.timeline import Timeline
from ragctl.text.words import all_words, stems

_OWN_WORDS = 0.2  # the share of a sentence's words that may be neither its source's nor the question's


@dataclass(frozen=True)
class Verifier:
    question: str
    judging: Judging
    timeline: Timeline

    def supports(self, excerpt: Excerpt, claim: str) -> bool:
        """The cheap and certain tests come first. A sentence that is the source's own needs no model's word."""
        source, label, said = excerpt.text, excerpt.passage.label, stems(claim)
        invented = said - stems(f"{label} {source} {self.question}")
        if not said or len(invented) > _OWN_WORDS * len(said) or mismatches(claim, source, label):
            return False
        if any(all_words(claim) == all_words(piece.text) for piece in excerpt.pieces):
            return True
        if _repeats(claim) and not _repeats(
            source
        ):  # the judge passes a sentence that goes round in a circle
            return False
        with self.timeline.stage("verify"):
            return self.judging.entails(f"{label}: {source}" if label else source, claim)


def _repeats(text: str) -> bool:
    """Whether it has the same three words in a row twice."""
    words = all_words(text)
    runs = list(zip(words, words[1:], words[2:], strict=False))
    return len(set(runs)) < len(runs)
