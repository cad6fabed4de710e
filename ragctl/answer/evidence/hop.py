"""The second hop: where the best entry leaves the question open, look up something that it names."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ragctl.answer.evidence.excerpt import Excerpt, pieces_of
from ragctl.answer.evidence.gather import Candidate, Gatherer
from ragctl.contract.passages import Effort, Passage
from ragctl.text.words import all_words, content_words, stems

_OPEN_WORDS = 2
_CANDIDATES = 12
_QUALIFIER = re.compile(r"\s*\(.*\)\s*$")


def follow(gatherer: Gatherer, candidates: Sequence[Candidate]) -> Candidate | None:
    """The entry that the best one calls by its heading and that adds most, with the sentence that does so."""
    question, anchor = gatherer.question, candidates[0].passage
    covered = stems(anchor.labelled)
    open_words = [word for word in content_words(question.text) if not stems(word) <= covered]
    if len(open_words) < _OPEN_WORDS:
        return None
    seen = [candidate.passage for candidate in candidates]
    names = [word for word in anchor.body.split() if word[0].isupper()]
    with gatherer.timeline.stage("hop"):
        query = " ".join(dict.fromkeys(open_words + names))
        found = gatherer.documents.search(query, _CANDIDATES, Effort(depth=0), gatherer.timeline)
        links = [(bridge, passage) for passage in seen + found if (bridge := _mention(anchor, passage))]
        if not links:
            return None
        bridge, linked = max(links, key=lambda link: question.coverage(f"{link[0].text} {link[1].labelled}"))
        if question.coverage(f"{anchor.labelled} {linked.labelled}") <= question.coverage(anchor.labelled):
            return None
        (relevance,) = gatherer.documents.score(question.text, [f"{bridge.text} {linked.labelled}"])
    return gatherer.candidate(replace(linked, score=anchor.score, relevance=relevance), seen, bridge)


def _mention(anchor: Passage, other: Passage) -> Excerpt | None:
    """The sentence of `anchor` that has the heading of `other`, as a name."""
    heading = _QUALIFIER.sub("", other.chunk.heading or "")
    if not content_words(heading) or set(all_words(heading)) <= set(all_words(anchor.label)):
        return None
    name = re.compile(rf"(?<!\w){re.escape(heading)}(?!\w)")
    return next((Excerpt.of(anchor, [piece]) for piece in pieces_of(anchor) if name.search(piece.text)), None)
