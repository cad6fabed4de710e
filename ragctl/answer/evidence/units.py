"""Cuts passages into units of evidence: the smallest stretches that still make sense alone."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, takewhile

from ragctl.contract.blocks import Kind
from ragctl.contract.passages import Chunk, Part, Passage
from ragctl.text import spans
from ragctl.text.spans import Span

_MAX_PIECES = 5
_SENTENCE_CHARS = 700  # text with no full stops, such as a log, is cut into lines past this
_LEANS_BACK = re.compile(
    r"\W*(?:(?:however|also|then|later|thus|therefore|otherwise|instead|in \d{4}),? )?"
    r"(?:it|its|he|his|she|her|they|their|this|these|that|those|such|both|for example|the (?:former|latter))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Unit:
    passage: Passage
    start: int  # where it starts once given its antecedent, term or lead-in
    core: int  # where its own words start
    end: int
    label: str  # the headings, term or table header that it stands under
    is_block: bool  # it has a list, code or table rows from `core` on, and is only ever shown whole
    term_end: int = 0  # where its term ends, if it starts with one
    score: float = 0.0  # the reranker's logit
    rank: float = 0.0  # that, with what its passage and label add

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
        if not terms and leans_back(body):  # "This hook ...": which one, only the heading or term above says
            terms = self.label.rpartition(" > ")[2]
        if self.is_block:
            return f"{terms}:\n{body}" if terms else body
        return f"{terms}: " * bool(terms) + "\n".join(
            " ".join(paragraph.split()) for paragraph in body.split("\n\n")
        )

    def overlaps(self, other: "Unit") -> bool:
        same_chunk = self.passage.id == other.passage.id
        return (
            same_chunk and self.core < other.end and other.core < self.end
        ) or self.own_text == other.own_text


def is_new(unit: Unit, known: Iterable[Unit]) -> bool:
    return not any(unit.overlaps(other) for other in known)


def units_of(passage: Passage, *, topics: bool) -> list[Unit]:
    """Sentences, rows, lists and code blocks; or with `topics`, all that stands under one heading or term."""
    chunk = passage.chunk
    units: list[Unit] = []
    labels = [chunk.context] if chunk.context else []
    term: Span | None = None  # the term whose definition we are in
    before: Part | None = None
    for part in _with_runs_joined(chunk.parts, Kind.TERM):
        is_block = part.kind is not Kind.PROSE
        opens_topic = before is None or before.kind in (Kind.HEADING, Kind.TERM)
        if part.kind is Kind.HEADING:
            labels.append(chunk.text[part.start : part.end].split("\n")[0].strip("#= "))
        elif part.kind is Kind.TERM:
            term = part.start, part.end
        elif topics and not opens_topic:
            topic = units.pop()
            core = part.start if is_block and not topic.is_block else topic.core
            units.append(replace(topic, core=core, end=part.end, is_block=topic.is_block or is_block))
        else:
            under = [chunk.text[slice(*term)]] if term and not opens_topic else _table_header(chunk, part)
            label = " > ".join(labels + under)
            whole = [(part.start, part.start, part.end)]
            for start, core, end in whole if topics or is_block else _with_antecedents(chunk.text, part):
                term_end = 0
                if term and opens_topic and core == part.start:
                    start, term_end = term
                elif part.kind in (Kind.LIST, Kind.CODE) and before and before.kind is Kind.PROSE:
                    start = units[-1].core
                units.append(Unit(passage, start, core, end, label, is_block, term_end))
        before = part
    return units


def whole_block(unit: Unit, neighbour: Callable[[Passage, int], Passage | None]) -> list[Unit]:
    """The unit, with the pieces before and after it of a list or code that was too long for one chunk."""
    pieces = [unit]
    if unit.text.endswith(":"):  # it introduces definitions, each a topic of its own
        passages = filter(None, [unit.passage, neighbour(unit.passage, 1)])
        topics = (topic for passage in passages for topic in units_of(passage, topics=True))
        following = (
            topic for topic in topics if (topic.passage.id, topic.start) >= (unit.passage.id, unit.end)
        )
        return [unit, *islice(takewhile(lambda topic: topic.term_end, following), _MAX_PIECES)]
    while len(pieces) < _MAX_PIECES and (after := _next_piece(pieces[-1], 1, neighbour)):
        pieces.append(after)
    while len(pieces) < _MAX_PIECES and (before := _next_piece(pieces[0], -1, neighbour)):
        pieces.insert(0, before)
    return pieces


def _next_piece(unit: Unit, step: int, neighbour: Callable[[Passage, int], Passage | None]) -> Unit | None:
    chunk = unit.passage.chunk
    near, far = (-1, 0) if step > 0 else (0, -1)
    edge = chunk.parts[near]
    if edge.kind not in (Kind.LIST, Kind.CODE) or not unit.core <= edge.start < unit.end:
        return None
    passage = neighbour(unit.passage, step)
    if passage is None or passage.chunk.parts[far].kind is not edge.kind:
        return None
    other = passage.chunk.parts[far]
    # A source file is all code, and there only adjacent lines are one block.
    if edge.kind is Kind.CODE and edge.lines and other.lines and other.lines[far] - edge.lines[near] != step:
        return None
    return units_of(passage, topics=True)[far]


def leans_back(sentence: str) -> bool:
    return _LEANS_BACK.match(sentence) is not None


def _with_antecedents(text: str, part: Part) -> Iterator[tuple[int, int, int]]:
    """(start, core, end) for each sentence of a paragraph."""
    found = _sentences(text, part)
    for number, (core, end) in enumerate(found):
        yield found[number - 1][0] if number and leans_back(text[core:end]) else core, core, end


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
    table = next(run for run in _with_runs_joined(chunk.parts, Kind.ROW) if run.end >= row.end)
    if table.start == row.start or (table.start == 0 and "|" in chunk.context):
        return []
    return [chunk.text[table.start : table.end].split("\n")[0]]


def _with_runs_joined(parts: tuple[Part, ...], kind: Kind) -> list[Part]:
    joined: list[Part] = []
    for part in parts:
        if joined and joined[-1].kind is part.kind is kind:
            joined[-1] = joined[-1]._replace(end=part.end)
        else:
            joined.append(part)
    return joined
