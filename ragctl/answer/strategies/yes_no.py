"""Yes or no, with the sentence that decides it."""

from ragctl.answer.evidence.gather import Candidate, Gatherer, bounded
from ragctl.answer.evidence.trimming import trimmed
from ragctl.answer.strategies.draft import Draft

_WORDS = 58


def draft(gatherer: Gatherer, best: Candidate) -> Draft | None:
    question = gatherer.question
    if not question.is_yes_or_no:
        return None
    with gatherer.timeline.stage("judge", size=len(best.reading)):
        odds = gatherer.judging.yes_odds(question.punctuated, best.reading)
    excerpt = trimmed(question, best.passage, "", _WORDS, fill=True)
    features = best.features | {"margin": abs(bounded(odds)), "says_yes": float(odds > 0)}
    return Draft("yes_no", (excerpt,), features, verdict="Yes" if odds > 0 else "No")
