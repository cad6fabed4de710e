"""Yes or no, with the sentence that decides it."""

import re

from ragctl.answer.confidence import bounded
from ragctl.answer.decision import Draft
from ragctl.answer.evidence.gather import Candidate, Gatherer
from ragctl.answer.evidence.trimming import trimmed
from ragctl.answer.question import Question

WORDS = 58
_CAN_I = re.compile(r"\b(?:can|could) (?:i|we)\b|\bway to\b|\bpossible to\b", re.IGNORECASE)
LEANINGS = ("odds", "shown", "holds")
# Whether an entry speaks to the question at all. The judge has no say, as it takes a no for a silence.
TOPIC = ("relevance", "coverage", "absent_words", "lacks_identifier")


def asks_how_too(question: Question) -> bool:
    return _CAN_I.search(question.text) is not None


def draft(gatherer: Gatherer, best: Candidate) -> Draft | None:
    question, passage, calibration = gatherer.question, best.passage, gatherer.calibration
    if not question.is_yes_or_no:
        return None
    deciding = trimmed(question, passage, "", WORDS, fill=passage.chunk.record is not None)
    with gatherer.timeline.stage("judge", size=len(best.reading)):
        texts = best.reading, f"{passage.label}: {deciding.text}"
        whole, shown = gatherer.judging.yes_odds(question.punctuated, texts)
        (holds,) = gatherer.judging.holds_odds(question.punctuated, texts[:1])
    # The judge leans to yes, and says no of what a text is silent on. Two fits make up for that.
    leanings = dict(zip(LEANINGS, map(bounded, (whole, shown, holds)), strict=True))
    yes = calibration.probability("yes", leanings)
    on_topic = calibration.probability("answerable", {name: best.features[name] for name in TOPIC})
    wants_the_way = yes > 0.5 and asks_how_too(question)
    excerpt = trimmed(question, passage, "", WORDS, fill=True) if wants_the_way else deciding
    margin = abs(2 * yes - 1) if whole else 0.0
    features = {**leanings, "margin": margin, "relevance": best.features["relevance"]}
    return Draft("yes_no", (excerpt,), features, verdict="Yes" if yes > 0.5 else "No", premise=on_topic)
