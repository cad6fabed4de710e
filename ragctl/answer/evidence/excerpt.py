"""The part of an entry that an answer shows or reads: some of its sentences, list items, lines or cells."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from ragctl.contract.blocks import Kind
from ragctl.contract.passages import Passage
from ragctl.contract.results import Citation
from ragctl.text import spans
from ragctl.text.highlight import to_citation

GAP = "…"
_PIECE_WORDS = 40  # past this, a list item or a block of code is cut finer
_SENTENCE_WORDS = 110  # text with no full stops, such as a log, is cut into lines past this
_CUTTERS = {
    Kind.PROSE: ((spans.sentences, _SENTENCE_WORDS), (spans.lines, _SENTENCE_WORDS)),
    Kind.LIST: (
        (spans.items, _PIECE_WORDS),
        (spans.nested_items, _PIECE_WORDS),
        (spans.sentences, _SENTENCE_WORDS),
    ),
    Kind.ROW: ((spans.lines, 0), (spans.cells, _PIECE_WORDS), (spans.sentences, _SENTENCE_WORDS)),
}
_STEP = re.compile(r"\s*\d+[.)]\s")
_ARGUMENTS = re.compile(r"[ =\[(].*")
_LEANS_BACK = re.compile(
    r"\W*(?:(?:however|also|then|later|thus|therefore|otherwise|instead|in \d{4}),? )?"
    r"(?:it|its|he|his|she|her|they|their|this|these|that|those|such|both|for example|the (?:former|latter))\b",
    re.IGNORECASE,
)


class Piece(NamedTuple):
    """The smallest stretch that is shown."""

    start: int
    end: int
    text: str
    kind: Kind
    part: int  # which block of the chunk it is in

    @property
    def words(self) -> int:
        return len(self.text.split())


@dataclass(frozen=True)
class Excerpt:
    passage: Passage
    pieces: tuple[Piece, ...]  # in the document's order
    named: bool = True  # whether it opens with the term that its entry describes

    @classmethod
    def of(cls, passage: Passage, pieces: Iterable[Piece], *, named: bool = True) -> "Excerpt":
        return cls(passage, tuple(sorted(set(pieces))), named)

    @property
    def text(self) -> str:
        """For reading: prose unwrapped, lists and code as they stand, and a mark where something was left out."""
        whole, shown = self.passage.chunk.text, ""
        for before, piece in zip([None, *self.pieces], self.pieces, strict=False):
            flows = piece.kind not in (Kind.LIST, Kind.CODE)
            if before is None:
                joint = ""
            elif whole[before.end : piece.start].strip():
                joint = " " if piece.kind is Kind.ROW else f" {GAP} " if flows else f"\n{GAP}\n"
            elif before.kind is Kind.TERM:
                joint = ": " if flows else ":\n"
            elif before.part != piece.part:
                joint = "\n"
            else:
                joint = whole[before.end : piece.start]
                joint = " " if piece.kind is Kind.PROSE else joint
            shown += joint + (" ".join(piece.text.split()) if flows else piece.text)
        term = term_of(self.passage) if self.named else ""
        lead = term + (":\n" if self.pieces[0].kind in (Kind.LIST, Kind.CODE) else ": ")
        return lead * bool(term) + shown.removesuffix(";")

    @property
    def words(self) -> int:
        return len(self.text.split())

    @property
    def is_prose(self) -> bool:
        return all(piece.kind is Kind.PROSE for piece in self.pieces)

    @property
    def has_steps(self) -> bool:
        return any(piece.kind is Kind.LIST and _STEP.match(piece.text) for piece in self.pieces)

    def joined(self, other: "Excerpt") -> "Excerpt | None":
        """Both as one, if they are items of a list with nothing between them."""
        if self == other:
            return self
        if any(piece.kind is not Kind.LIST for piece in self.pieces + other.pieces):
            return None
        start, end = (
            max(e.pieces[0].start for e in (self, other)),
            min(e.pieces[-1].end for e in (self, other)),
        )
        is_apart = self.passage.key != other.passage.key or self.passage.chunk.text[end:start].strip()
        return None if is_apart else Excerpt.of(self.passage, self.pieces + other.pieces, named=self.named)

    def citation(self, n: int) -> Citation:
        return to_citation(n, self.passage, (self.pieces[0].start, self.pieces[-1].end))


def pieces_of(passage: Passage) -> list[Piece]:
    """Those of the entry's body."""
    chunk = passage.chunk
    return [
        Piece(start, end, chunk.text[start:end], part.kind, number)
        for number, part in enumerate(chunk.parts)
        if number >= len(chunk.titles)
        for start, end in _cut(chunk.text, part.start, part.end, part.kind)
    ]


def term_of(passage: Passage) -> str:
    """The option or word that an entry describes. A FAQ's question is not repeated in its answer."""
    chunk = passage.chunk
    names = [chunk.text[part.start : part.end] for part in chunk.titles if part.kind is Kind.TERM]
    innermost = chunk.context.rpartition(" > ")[2]
    if not (chunk.titles or chunk.record or (chunk.heading or "").startswith(innermost[:200])):
        names = [innermost]
    term = ", ".join(line.strip() for name in names for line in name.splitlines()).removesuffix(":")
    return "" if term.endswith("?") else term


def names_of(passage: Passage) -> list[str]:
    """What a reader would look the entry up by: each form of its term, less arguments, or a row's first cell."""
    if record := passage.chunk.record:
        return [cell.text for cell in record.cells[:1] if cell.text]
    return [name for form in term_of(passage).split(", ") if (name := _ARGUMENTS.sub("", form))]


def with_what_it_needs(piece: Piece, pieces: Sequence[Piece]) -> list[Piece]:
    """A piece, then what it cannot be understood without, most needed first."""
    at = pieces.index(piece)
    before, after = pieces[:at], pieces[at + 1 :]
    needed = [piece]
    if piece.kind is Kind.ROW:
        needed += [other for other in before if other.part == piece.part][:1]
    if after and (piece.kind is Kind.TERM or piece.text.endswith(":")):
        needed += next(list(block) for _, block in groupby(after, lambda other: other.part))
    introduces = before and (before[-1].kind is Kind.TERM or piece.kind is Kind.CODE)
    if introduces or (before and leans_back(piece.text)):
        needed.append(before[-1])
    return needed


def leans_back(sentence: str) -> bool:
    return _LEANS_BACK.match(sentence) is not None


def _cut(text: str, start: int, end: int, kind: Kind, depth: int = 0) -> Iterator[spans.Span]:
    cutters = _CUTTERS.get(kind, ())
    if depth == len(cutters):
        is_long_code = kind is Kind.CODE and len(text[start:end].split()) > _PIECE_WORDS
        found = spans.lines(text[start:end]) if is_long_code else [(0, end - start)]
        yield from ((start + a, start + b) for a, b in found)
        return
    cutter, most = cutters[depth]
    for a, b in cutter(text[start:end]):
        if len(text[start + a : start + b].split()) > most:
            yield from _cut(text, start + a, start + b, kind, depth + 1)
        else:
            yield start + a, start + b
