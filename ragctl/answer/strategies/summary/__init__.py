"""A summary of the document, thread or section that the question names."""

from collections.abc import Sequence

from ragctl.answer.decision import Decision
from ragctl.answer.documents.naming import Name
from ragctl.answer.evidence.gather import Candidate, Gatherer
from ragctl.answer.strategies.summary.digest import WORDS, digest
from ragctl.answer.strategies.summary.request import wanted_by
from ragctl.answer.strategies.summary.subjects import Finder


def decide(gatherer: Gatherer, candidates: Sequence[Candidate]) -> Decision | None:
    wanted = wanted_by(gatherer.question.text)
    if wanted is None:
        return None
    name, words = Name.of(wanted.subject), wanted.words or WORDS
    if not (
        wanted.is_explicit or name.genres or wanted.is_of_a_committee
    ):  # "what happened at Hastings" names no document
        return None
    with gatherer.timeline.stage("summarise"):
        subject = Finder(wanted, name, words, gatherer, candidates).find()
        claims = digest(subject.sources, words)
    if claims:
        return Decision.claiming("summary", claims, subject.confidence, candidates)
    return Decision(candidates, reason=subject.reason) if subject.reason else None
