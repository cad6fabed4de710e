"""A document as a run of points: its sentences, list items and rows, each with the place where it stands."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from ragctl.answer.evidence.excerpt import Excerpt, Piece, leans_back, pieces_of, term_of
from ragctl.contract.blocks import Kind
from ragctl.contract.passages import Passage
from ragctl.text import spans
from ragctl.text.words import stems

ENVELOPE = re.compile(r"From: (?P<sender>.*?)(?: ?<.*?>)?; (?:To|Date|Sent): ")
_MARKER = re.compile(
    r"\s*(?:(?:[-*+•]|\d{1,3}[.)]|\d{1,2}(?:\.\d{1,2})+\.?(?= +[A-Z])|\([a-z]\))\s+(?:\[[ xX]\]\s+)?)?"
)
_IMPERSONAL = re.compile(r"It (?:is|was|has been) (?:\w+ )?\w+ed (?:to|that)\b")
_NUMBERING = re.compile(r"^(?:(?:chapter|section|part|appendix) \w{1,3}\b[.:]?|\d+(?:\.\d+)*[.)]?)\s+", re.I)
# A line that starts afresh, though the one before it has no full stop.
_FRESH_LINE = re.compile(r"\n(?=[ \t]*(?:[-*+•] |[A-Z][\w ]{1,24}: ))")


@dataclass(frozen=True)
class Point:
    passage: Passage
    piece: Piece

    @cached_property
    def text(self) -> str:
        return " ".join(self.piece.text.split())

    @cached_property
    def stems(self) -> set[str]:
        return stems(self.text)

    @property
    def words(self) -> int:
        return self.piece.words

    @property
    def is_row(self) -> bool:
        return self.piece.kind is Kind.ROW

    @property
    def leans_back(self) -> bool:
        """Whether it makes no sense without the point before it. "It was agreed to" does."""
        return leans_back(self.text) and not _IMPERSONAL.match(self.text)

    @property
    def excerpt(self) -> Excerpt:
        return Excerpt(self.passage, (self.piece,), named=False)

    @property
    def heading_excerpt(self) -> Excerpt:
        """The headings that its entry opens with, if there are any."""
        chunk = self.passage.chunk
        titles = [Piece(p.start, p.end, chunk.text[p.start : p.end], p.kind, 0) for p in chunk.titles]
        return Excerpt(self.passage, tuple(titles), named=False) if titles else self.excerpt

    @cached_property
    def headings(self) -> tuple[str, ...]:
        """From the outermost down to its own, without their numbers."""
        chunk = self.passage.chunk
        opened = [chunk.text[p.start : p.end] for p in chunk.titles if p.kind is Kind.HEADING]
        path = [" ".join(name.split()).strip("#=: ") for name in (*chunk.context.split(" > "), *opened)]
        own = (chunk.heading or "").strip("#=: ")
        end = path.index(own) + 1 if own in path else len(path) * bool(own)
        return tuple(_NUMBERING.sub("", name) for name in path[:end] if name)

    @property
    def topic(self) -> str:
        """The term or the heading that it stands under."""
        return term_of(self.passage) or "".join(self.headings[-1:])


def points_of(passages: Iterable[Passage]) -> Iterator[Point]:
    """Code is left out: no line of it stands alone."""
    for passage in passages:
        if passage.chunk.record:
            start = passage.chunk.parts[len(passage.chunk.titles)].start
            yield Point(passage, Piece(start, len(passage.chunk.text), passage.body, Kind.ROW, 0))
            continue
        for piece in pieces_of(passage):
            if piece.kind in (Kind.PROSE, Kind.LIST, Kind.ROW):
                yield from (Point(passage, sentence) for sentence in _sentences(piece))


def _sentences(piece: Piece) -> Iterator[Piece]:
    if piece.kind is Kind.ROW or ENVELOPE.match(piece.text):
        yield piece
        return
    cuts = [0, *(line.end() for line in _FRESH_LINE.finditer(piece.text)), len(piece.text)]
    for start, end in pairwise(cuts):
        marker = _MARKER.match(piece.text, start, end)
        at = marker.end() if marker else start
        for first, last in _joined(spans.sentences(piece.text[at:end])):
            text = piece.text[at + first : at + last]
            yield piece._replace(start=piece.start + at + first, end=piece.start + at + last, text=text)


def _joined(sentences: list[spans.Span]) -> list[spans.Span]:
    """A full stop with no space after it, as in "branch.<name>", ends nothing."""
    joined: list[spans.Span] = []
    for start, end in sentences:
        joined.append((joined.pop()[0] if joined and joined[-1][1] == start else start, end))
    return joined
