"""How to, why, or a list: the one best entry, trimmed to the point. A procedure is never cut."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

from ragctl.answer.decision import Draft
from ragctl.answer.evidence.excerpt import Excerpt, Piece, pieces_of
from ragctl.answer.evidence.gather import Candidate, Gatherer
from ragctl.answer.evidence.trimming import ANY, opening, trimmed
from ragctl.answer.question import CUES
from ragctl.answer.tools import Documents
from ragctl.contract.blocks import Kind
from ragctl.contract.passages import Passage
from ragctl.text.spans import is_item

WORDS = 120
_MAX_CHUNKS = 12  # either way; a procedure that is longer still is cut
_LEAST_ITEM_WORDS = 6


def draft(gatherer: Gatherer, best: Candidate) -> Draft:
    passage, documents = best.passage, gatherer.documents
    excerpts = [trimmed(gatherer.question, passage, best.span, WORDS, fill=True)]
    wants_all = CUES["several"].search(gatherer.question.text) and _its_lists(excerpts[0])
    if excerpts[0].has_steps:
        excerpts = _with_every_step(excerpts[0], documents)
    elif wants_all and (items := _every_item(excerpts[0], documents)):
        excerpts = items
    elif excerpts[0].pieces[-1].end == len(passage.chunk.text):
        excerpts += _what_follows(gatherer, passage, WORDS - excerpts[0].words)
    shown = " ".join(excerpt.text for excerpt in excerpts)
    features = best.summary | {"excerpt_coverage": gatherer.question.coverage(f"{passage.label} {shown}")}
    return Draft("explanation", tuple(excerpts), features)


def _with_every_step(excerpt: Excerpt, documents: Documents) -> list[Excerpt]:
    passage = excerpt.passage
    whole = Excerpt.of(passage, [*excerpt.pieces, *_its_lists(excerpt)])
    if whole.words > WORDS:  # the steps leave room for nothing but their lead-in
        whole = _lists_alone(excerpt)
    return _continued(whole, documents)


def _every_item(excerpt: Excerpt, documents: Documents) -> list[Excerpt] | None:
    """A list that does not fit, with each of its items in brief: a list with some left out would mislead."""
    whole = _continued(_lists_alone(excerpt), documents)
    if sum(part.words for part in whole) <= WORDS:
        return whole
    heads = [[p for p in part.pieces if p.kind is not Kind.LIST or is_item(p.text)] for part in whole]
    share = WORDS // max(sum(map(len, heads)), 1) - 1  # a mark of what is left out follows each
    if share < _LEAST_ITEM_WORDS:
        return None
    return [
        replace(part, pieces=tuple(opening(piece, share) for piece in pieces))
        for part, pieces in zip(whole, heads, strict=True)
        if pieces
    ]


def _its_lists(excerpt: Excerpt) -> list[Piece]:
    lists = {piece.part for piece in excerpt.pieces if piece.kind is Kind.LIST}
    return [piece for piece in pieces_of(excerpt.passage) if piece.part in lists]


def _lists_alone(excerpt: Excerpt) -> Excerpt:
    items = _its_lists(excerpt)
    lead_in = [piece for piece in pieces_of(excerpt.passage) if piece.part + 1 == items[0].part][-1:]
    return Excerpt.of(excerpt.passage, lead_in + items)


def _continued(excerpt: Excerpt, documents: Documents) -> list[Excerpt]:
    """With the rest of a list that runs over into the chunks before and after."""
    whole = [excerpt]
    for step in (-1, 1):
        edge = excerpt
        for other in _neighbours(excerpt.passage, step, documents):
            first, second = (other, edge.passage)[::-step]
            if not (_kinds(first)[-1] is _kinds(second)[0] is Kind.LIST):
                break
            pieces = pieces_of(other)
            part = pieces[-1 if step < 0 else 0].part
            kept = [
                piece
                for piece in pieces
                if piece.part == part or (piece.part + 1 == part and piece.text.endswith(":"))
            ]
            edge = Excerpt.of(other, kept, named=False)
            whole.insert(0 if step < 0 else len(whole), edge)
    return whole


def _what_follows(gatherer: Gatherer, passage: Passage, room: int) -> Iterator[Excerpt]:
    """More under the same heading or term; or all the terms or rows that a lead-in introduces, each in brief."""
    following: Iterable[Passage] = _neighbours(passage, 1, gatherer.documents)
    if passage.chunk.text.endswith(":"):
        following = list(following)  # only a lead-in needs them all, and each one costs a query
        items = list(takewhile(lambda other: other.label != passage.label or other.chunk.record, following))
        if items and (share := room // len(items)) >= _LEAST_ITEM_WORDS:
            yield from (trimmed(ANY, item, "", share, fill=True) for item in items)
            return
    for other in takewhile(lambda other: other.label == passage.label, following):
        excerpt = Excerpt.of(other, pieces_of(other), named=False)
        if (room := room - excerpt.words) < 0 or (
            other.chunk.record and not passage.chunk.text.endswith(":")
        ):
            return
        yield excerpt


def _neighbours(passage: Passage, step: int, documents: Documents) -> Iterator[Passage]:
    """Within its section."""
    for _ in range(_MAX_CHUNKS):
        other = documents.neighbour(passage, step)
        if other is None or (other.chunk.heading, other.date) != (passage.chunk.heading, passage.date):
            return
        yield (passage := other)


def _kinds(passage: Passage) -> list[Kind]:
    return [part.kind for part in passage.chunk.parts]
