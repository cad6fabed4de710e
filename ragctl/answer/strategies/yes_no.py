"""Yes or no, with the sentence that decides it."""

import re

from ragctl.answer.decision import Draft
from ragctl.answer.evidence.gather import Candidate, Gatherer, bounded
from ragctl.answer.evidence.trimming import trimmed

_WORDS = 58
_CAN_I = re.compile(r"\b(?:can|could) (?:i|we)\b|\bway to\b|\bpossible to\b", re.IGNORECASE)  # asks how, too


def draft(gatherer: Gatherer, best: Candidate) -> Draft | None:
    question = gatherer.question
    if not question.is_yes_or_no:
        return None
    with gatherer.timeline.stage("judge", size=len(best.reading)):
        odds = gatherer.judging.yes_odds(question.punctuated, best.reading)
    # The judge leans to yes, and says no of what a text is silent on. Two fits make up for that.
    yes = gatherer.calibration.probability("yes", {"odds": bounded(odds)})
    wants_the_way = yes > 0.5 and bool(_CAN_I.search(question.text))
    excerpt = trimmed(question, best.passage, "", _WORDS, fill=wants_the_way)
    on_topic = gatherer.calibration.probability("answerable", best.summary)
    features = {"odds": bounded(odds), "margin": abs(2 * yes - 1) if odds else 0.0, **best.features}
    kept = {name: features[name] for name in ("odds", "margin", "relevance", "score_ahead")}
    return Draft("yes_no", (excerpt,), kept, verdict="Yes" if yes > 0.5 else "No", premise=on_topic)
