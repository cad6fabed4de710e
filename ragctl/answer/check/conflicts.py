"""Finds where another version of a cited document gives other numbers."""

from collections.abc import Sequence

from ragctl.answer.check.exact import numbers, words_alone
from ragctl.answer.evidence.excerpt import Excerpt, pieces_of
from ragctl.answer.evidence.versions import are_versions
from ragctl.contract.passages import Passage

_SAME_SENTENCE = 0.6  # the share of their words that two sentences have in common, numbers aside


def disagreeing(sources: Sequence[Excerpt], found: Sequence[Passage]) -> tuple[Excerpt, ...]:
    """The sentences of `found` that are those of `sources` but for a number, unless they are cited too."""
    cited = {source.text for source in sources}
    others = (
        Excerpt(passage, (piece,), named=False)
        for source in sources
        for passage in found
        if are_versions(source.passage, passage)
        for piece in pieces_of(passage)
        if differ_in_figures(piece.text, source.text)
    )
    return tuple({other.text: other for other in others if other.text not in cited}.values())


def differ_in_figures(one: str, other: str) -> bool:
    first, second = words_alone(one), words_alone(other)
    return numbers(one) != numbers(other) and len(first & second) > _SAME_SENTENCE * max(
        len(first), len(second)
    )
