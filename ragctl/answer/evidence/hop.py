"""The second hop: where an entry leaves the question open, look up something that it names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ragctl.answer.evidence.excerpt import Excerpt, pieces_of
from ragctl.answer.question import Question
from ragctl.answer.tools import Search
from ragctl.contract.passages import Effort, Passage
from ragctl.contract.timeline import Timeline
from ragctl.text.words import all_words, content_words, stems

_OPEN_WORDS = 2
_CANDIDATES = 12
_QUALIFIER = re.compile(r"\s*\(.*\)\s*$")


class Link(NamedTuple):
    bridge: Excerpt  # the sentence that names it
    passage: Passage


def follow(
    question: Question, anchor: Passage, seen: Sequence[Passage], search: Search, timeline: Timeline
) -> Link | None:
    """The entry that `anchor` calls by its heading and that adds most. It may be one of those `seen` already."""
    covered = stems(anchor.labelled)
    open_words = [word for word in content_words(question.text) if not stems(word) <= covered]
    if len(open_words) < _OPEN_WORDS:
        return None
    names = [word for word in anchor.body.split() if word[0].isupper()]
    with timeline.stage("hop"):
        query = " ".join(dict.fromkeys(open_words + names))
        found = search.search(query, _CANDIDATES, Effort(depth=0), timeline)
    links = [Link(bridge, passage) for passage in [*seen, *found] if (bridge := _mention(anchor, passage))]
    best = max(links, key=lambda link: question.coverage(f"{link[0].text} {link[1].labelled}"), default=None)
    together = question.coverage(f"{anchor.labelled} {best.passage.labelled}") if best else 0
    return best if together > question.coverage(anchor.labelled) else None


def _mention(anchor: Passage, other: Passage) -> Excerpt | None:
    """The sentence of `anchor` that has the heading of `other`, as a name."""
    heading = _QUALIFIER.sub("", other.chunk.heading or "")
    if not content_words(heading) or set(all_words(heading)) <= set(all_words(anchor.label)):
        return None
    name = re.compile(rf"(?<!\w){re.escape(heading)}(?!\w)")
    return next((Excerpt.of(anchor, [piece]) for piece in pieces_of(anchor) if name.search(piece.text)), None)
