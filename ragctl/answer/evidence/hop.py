"""The second hop: where the best passage leaves part of the question open, search again from what it names."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from ragctl.answer.evidence.units import Unit
from ragctl.answer.tools import Search
from ragctl.contract.passages import Effort, Passage
from ragctl.contract.timeline import Timeline
from ragctl.text.words import all_words, content_words, stems

_OPEN_WORDS = 2
_CANDIDATES = 12
_RERANKED = 4
_NAMED_BONUS = 6.0  # in the reranker's logits
_WORTH_READING = -1.0
_NAME = re.compile(r"(?<!\w)[^\W\d_a-z]\w*")
_QUALIFIER = re.compile(r"\s*\(.*\)\s*$")


def open_words(question: str, anchor: Unit) -> list[str]:
    """The question's words that the anchor's passage lacks, or none if too few are left to search by."""
    covered = stems(anchor.passage.chunk.in_context)
    words = [word for word in content_words(question) if not stems(word) <= covered]
    return words if len(words) >= _OPEN_WORDS else []


def follow(
    question: str, anchor: Unit, seen: Sequence[Passage], search: Search, timeline: Timeline
) -> Passage | None:
    """The passage that best completes `anchor`, if any does."""
    asked = set(all_words(question))
    names = [name for name in _NAME.findall(anchor.text) if name.lower() not in asked and content_words(name)]
    query = " ".join(dict.fromkeys([*open_words(question, anchor), *names]))
    found = search.search(query, _CANDIDATES, Effort(depth=0), timeline) if query else []
    mentions = f" {' '.join(all_words(f'{question} {anchor.passage.chunk.text}'))} "

    def is_named(passage: Passage) -> bool:
        """A section that the question or the anchor calls by its heading is a cross-reference."""
        heading = _QUALIFIER.sub("", passage.chunk.heading or "")
        return bool(content_words(heading)) and f" {' '.join(all_words(heading))} " in mentions

    here = anchor.passage.path, anchor.passage.chunk.heading
    # The two searches take turns, so that neither fills all the places.
    merged = (passage for pair in zip_longest(seen, found) for passage in pair if passage)
    elsewhere = {passage.id: passage for passage in merged if (passage.path, passage.chunk.heading) != here}
    candidates = sorted(elsewhere.values(), key=is_named, reverse=True)[:_RERANKED]
    if not candidates:
        return None
    query = f"{question} {' '.join(names)}"
    logits = search.score(query, [passage.chunk.in_context for passage in candidates])
    scored = zip(logits, candidates, strict=True)
    logit, best = max(scored, key=lambda pair: pair[0] + _NAMED_BONUS * is_named(pair[1]))
    if logit + _NAMED_BONUS * is_named(best) < _WORTH_READING:
        return None
    return replace(best, score=0)  # a score from another search would not compare
