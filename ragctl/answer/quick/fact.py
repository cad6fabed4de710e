"""A fact: the sentence or the row that has it."""

import math

from ragctl.answer.decision import Draft
from ragctl.answer.evidence.gather import Candidate, Gatherer
from ragctl.answer.evidence.trimming import share_of, trimmed
from ragctl.answer.question import CUES

_WORDS = 40
_SURE = 0.6  # below this probability the span alone is not offered, and the sentence is quoted


def brevity_features(gatherer: Gatherer, best: Candidate) -> dict[str, float]:
    """Whether a few words will do. A question in keywords has no cues, so what the judge found counts too."""
    cues = {name: float(bool(cue.search(gatherer.question.text))) for name, cue in CUES.items()}
    found = {name: best.features[name] for name in ("span", "is_row")}
    return cues | found | {"span_length": math.log1p(len(best.span.split()))}


def brevity(gatherer: Gatherer, best: Candidate) -> float:
    return gatherer.calibration.probability("brevity", brevity_features(gatherer, best))


def draft(gatherer: Gatherer, best: Candidate) -> Draft | None:
    if (brief := brevity(gatherer, best)) < 0.5:
        return None
    question = gatherer.question
    excerpt = trimmed(question, best.passage, best.span, _WORDS, fill=False)
    is_sure = (
        excerpt.is_prose
        and share_of(best.span, excerpt.text) == 1
        and min(brief, math.exp(best.features["span"])) >= _SURE
    )
    if not is_sure:
        excerpt = trimmed(question, best.passage, best.span, _WORDS, fill=True)
    features = best.summary | {"excerpt_coverage": question.coverage(f"{best.passage.label} {excerpt.text}")}
    return Draft("fact", (excerpt,), features, span=best.span if is_sure else "")
