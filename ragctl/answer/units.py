"""Cuts passages into units of evidence: the smallest stretches that still make sense alone."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ragctl.contract.blocks import Kind
from ragctl.contract.passages import Chunk, Part, Passage
from ragctl.text import spans
from ragctl.text.spans import Span

_PARAGRAPH_CHARS = 600  # a longer paragraph is offered to an explanation a few sentences at a time
_MAX_PIECES = 5
_SENTENCE_CHARS = 700  # text with no full stops, such as a log, is cut into lines past this
_LEANS_BACK = re.compile(
    r"\W*(?:(?:however|also|then|later|thus|therefore|otherwise|instead|in \d{4}),? )?"
    r"(?:it|its|he|his|she|her|they|their|this|these|that|those|such|both|the (?:former|latter))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Unit:
    passage: Passage
    start: int  # where it starts once given its antecedent, term or lead-in
    core: int  # where its own words start
    end: int
    label: str  # the headings, term or table header that it stands under
    is_block: bool  # its own words are a list, code or table rows, which are only ever shown whole
    term_end: int = 0  # where its term ends, if it starts with one
    score: float = 0.0

    @property
    def text(self) -> str:
        return self.passage.chunk.text[self.start : self.end]

    @property
    def own_text(self) -> str:
        return self.passage.chunk.text[self.core : self.end]

    @property
    def lead_in(self) -> str:
        return self.passage.chunk.text[self.start : self.core]

    @property
    def labelled(self) -> str:
        return f"{self.label}: {self.text}" if self.label else self.text

    @property
    def compact(self) -> str:
        """Its text for reading: terms on one line before their definition, and prose unwrapped."""
        whole = self.passage.chunk.text
        body = whole[max(self.start, self.term_end) : self.end].strip("\n")
        terms = ", ".join(filter(None, whole[self.start : self.term_end].splitlines()))
        if self.is_block:
            return f"{terms}:\n{body}" if terms else body
        return f"{terms}: " * bool(terms) + " ".join(body.split())

    def overlaps(self, other: "Unit") -> bool:
        same_chunk = self.passage.id == other.passage.id
        return (
            same_chunk and self.core < other.end and other.core < self.end
        ) or self.own_text == other.own_text


def is_new(unit: Unit, known: Iterable[Unit]) -> bool:
    return not any(unit.overlaps(other) for other in known)


def units_of(passage: Passage, *, paragraphs: bool) -> list[Unit]:
    """Sentences, or with `paragraphs` whole paragraphs and tables. Lists and code are always whole."""
    chunk = passage.chunk
    units: list[Unit] = []
    labels = [chunk.context] if chunk.context else []
    term: Span | None = None  # the term whose definition we are in
    before: Part | None = None
    for part in _with_runs_joined(chunk.parts, {Kind.TERM, Kind.ROW} if paragraphs else {Kind.TERM}):
        if part.kind is Kind.HEADING:
            labels.append(chunk.text[part.start : part.end].split("\n")[0].strip("#= "))
        elif part.kind is Kind.TERM:
            term = part.start, part.end
        else:
            follows_term = before is not None and before.kind is Kind.TERM
            under = [chunk.text[slice(*term)]] if term and not follows_term else _table_header(chunk, part)
            label = " > ".join(labels + under)
            for start, core, end in _stretches(chunk, part, paragraphs):
                if core == part.start and term and follows_term:
                    start = term[0]
                elif part.kind in (Kind.LIST, Kind.CODE) and before and before.kind is Kind.PROSE:
                    start = units.pop().start if paragraphs else units[-1].core
                term_end = term[1] if term and start == term[0] else 0
                units.append(Unit(passage, start, core, end, label, part.kind is not Kind.PROSE, term_end))
        before = part
    return units


def whole_block(unit: Unit, neighbour: Callable[[Passage, int], Passage | None]) -> list[Unit]:
    """The unit, with the pieces before and after it of a list or code that was too long for one chunk."""
    pieces = [unit]
    while len(pieces) < _MAX_PIECES and (after := _next_piece(pieces[-1], 1, neighbour)):
        pieces.append(after)
    while len(pieces) < _MAX_PIECES and (before := _next_piece(pieces[0], -1, neighbour)):
        pieces.insert(0, before)
    return pieces


def _next_piece(unit: Unit, step: int, neighbour: Callable[[Passage, int], Passage | None]) -> Unit | None:
    chunk = unit.passage.chunk
    near, far = (-1, 0) if step > 0 else (0, -1)
    edge = chunk.parts[near]
    if edge.kind not in (Kind.LIST, Kind.CODE) or edge.start != unit.core:
        return None
    passage = neighbour(unit.passage, step)
    if passage is None or passage.chunk.parts[far].kind is not edge.kind:
        return None
    other = passage.chunk.parts[far]
    # A source file is all code, and there only adjacent lines are one block.
    if edge.kind is Kind.CODE and edge.lines and other.lines and other.lines[far] - edge.lines[near] != step:
        return None
    return units_of(passage, paragraphs=True)[far]


def leans_back(sentence: str) -> bool:
    return _LEANS_BACK.match(sentence) is not None


def _stretches(chunk: Chunk, part: Part, paragraphs: bool) -> Iterator[tuple[int, int, int]]:
    """(start, core, end) for each unit of one part."""
    if part.kind is not Kind.PROSE:
        yield part.start, part.start, part.end
        return
    found = _sentences(chunk.text, part)
    first = 0
    while first < len(found):
        last = first
        while (
            paragraphs and last + 1 < len(found) and found[last + 1][1] - found[first][0] <= _PARAGRAPH_CHARS
        ):
            last += 1
        needs_antecedent = first > 0 and leans_back(chunk.text[slice(*found[first])])
        yield found[first - 1 if needs_antecedent else first][0], found[first][0], found[last][1]
        first = last + 1


def _sentences(text: str, part: Part) -> list[Span]:
    found = []
    for start, end in spans.sentences(text[part.start : part.end]):
        start, end = part.start + start, part.start + end
        pieces = spans.lines(text[start:end]) if end - start > _SENTENCE_CHARS else [(0, end - start)]
        found += [(start + a, start + b) for a, b in pieces]
    return found


def _table_header(chunk: Chunk, row: Part) -> list[str]:
    """A Markdown row means little without the first row of its table, unless the context already has it."""
    if row.kind is not Kind.ROW or not chunk.text[row.start : row.end].lstrip().startswith("|"):
        return []
    table = next(run for run in _with_runs_joined(chunk.parts, {Kind.ROW}) if run.end >= row.end)
    if table.start == row.start or (table.start == 0 and "|" in chunk.context):
        return []
    return [chunk.text[table.start : table.end].split("\n")[0]]


def _with_runs_joined(parts: tuple[Part, ...], kinds: set[Kind]) -> list[Part]:
    joined: list[Part] = []
    for part in parts:
        if joined and part.kind in kinds and joined[-1].kind is part.kind:
            joined[-1] = joined[-1]._replace(end=part.end)
        else:
            joined.append(part)
    return joined
