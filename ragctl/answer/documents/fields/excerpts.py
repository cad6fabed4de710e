"""Chooses what the generator reads of one document: all of a short one, and a long one's best sentences."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from ragctl.answer.evidence.excerpt import GAP, Excerpt, Piece, pieces_of
from ragctl.answer.tools import Search
from ragctl.contract.blocks import Kind
from ragctl.contract.fields import Field
from ragctl.contract.passages import Effort, Passage
from ragctl.contract.timeline import Timeline

READING_TOKENS = 1000
_OPENING_TOKENS = 150  # it says what the document is, of when, and between whom
_FIELD_TOKENS = 150
_EFFORT, _ENTRIES = Effort(depth=8), 3
_CHARS_A_TOKEN = 8  # at the very most


class Line(NamedTuple):
    """A title, a sentence, an item or a row. They sort in the document's order."""

    entry: int
    number: int  # in its entry
    piece: Piece


class Reading(NamedTuple):
    fields: list[Field]
    lines: set[Line]


@dataclass(frozen=True)
class Skimmer:
    entries: Sequence[Passage]  # of the document, in order
    search: Search  # within it
    tokens: Callable[[str], int]
    timeline: Timeline

    def readings(self, fields: Sequence[Field], query_for: Callable[[Field], str]) -> list[Reading]:
        """Fields share one for as long as their sentences fit into it."""
        if sum(len(entry.chunk.text) for entry in self.entries) <= _CHARS_A_TOKEN * READING_TOKENS:
            whole = {line for at in range(len(self.entries)) for line in self._lines(at)}
            if self._size(whole) <= READING_TOKENS:
                return [Reading(list(fields), whole)]
        first_lines = (line for at in range(len(self.entries)) for line in self._lines(at))
        opening, readings = self._as_many_as_fit(first_lines, _OPENING_TOKENS), list[Reading]()
        for field in fields:
            lines = opening | self._as_many_as_fit(self._ranked(query_for(field), opening), _FIELD_TOKENS)
            shared = min(readings, key=lambda reading: self._size(lines - reading.lines), default=None)
            if shared is None or self._size(lines | shared.lines) > READING_TOKENS:
                readings.append(shared := Reading([], set()))
            shared.fields.append(field)
            shared.lines.update(lines)
        return readings

    def excerpts(self, lines: Iterable[Line]) -> list[Excerpt]:
        """One for each unbroken run."""
        runs = groupby(enumerate(sorted(lines)), lambda each: (each[1].entry, each[1].number - each[0]))
        return [
            Excerpt(self.entries[entry], tuple(line.piece for _, line in run), named=False)
            for (entry, _), run in runs
        ]

    def _ranked(self, query: str, known: set[Line]) -> Iterator[Line]:
        places = {entry.id: at for at, entry in enumerate(self.entries)}
        hits = self.search.search(query, _ENTRIES, _EFFORT, self.timeline)
        lines = [line for hit in hits if hit.id in places for line in self._lines(places[hit.id])]
        titles = {line.entry: line for line in lines if line.piece.kind in (Kind.HEADING, Kind.TERM)}
        lines = [line for line in lines if line is not titles.get(line.entry)]
        with self.timeline.stage("rerank", size=len(lines)):
            texts = [f"{self.entries[line.entry].chunk.heading or ''} {line.piece.text}" for line in lines]
            scores = self.search.score(query, texts) if texts else []
        for _, line in sorted(zip(scores, lines, strict=True), reverse=True):
            yield from (each for each in (line, titles.get(line.entry)) if each and each not in known)

    def _as_many_as_fit(self, lines: Iterable[Line], room: int) -> set[Line]:
        """With the one that fills the room."""
        taken: set[Line] = set()
        for line in lines:
            taken.add(line)
            if self._size(taken) >= room:
                break
        return taken

    def _lines(self, at: int) -> list[Line]:
        return [Line(at, number, piece) for number, piece in enumerate(all_pieces(self.entries[at]))]

    def _size(self, lines: Iterable[Line]) -> int:
        return self.tokens("\n".join(" ".join(line.piece.text.split()) for line in lines))


def all_pieces(entry: Passage) -> list[Piece]:
    """With its titles, since a name is often one. A cell means little without its row."""
    chunk, whole = entry.chunk, {Kind.ROW, *(part.kind for part in entry.chunk.titles)}
    parts = enumerate(chunk.parts)
    kept = [
        Piece(p.start, p.end, chunk.text[p.start : p.end], p.kind, at) for at, p in parts if p.kind in whole
    ]
    return sorted(kept + [piece for piece in pieces_of(entry) if piece.kind not in whole])


def shown(excerpts: Sequence[Excerpt]) -> str:
    """The document's own text and nothing else, so that whatever is copied from it can be quoted."""
    lines: list[str] = []
    reached = None
    for excerpt in excerpts:
        entry, start, end = excerpt.passage, excerpt.pieces[0].start, excerpt.pieces[-1].end
        if reached and (reached != entry.id - 1 or entry.chunk.text[:start].strip()):
            lines.append(GAP)
        lines += filter(None, (" ".join(line.split()) for line in entry.chunk.text[start:end].split("\n")))
        reached = -1 if entry.chunk.text[end:].strip() else entry.id
    return "".join(f"{line}\n" for line in lines)
