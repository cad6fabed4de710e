"""A chunk of a document, as it is stored and as search hands it on."""

import os
import re
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from ragctl.contract.blocks import Kind, Record, RowRole
from ragctl.contract.paths import separator_of

_NAME_WORD = re.compile(r"[^\W_]+")


class Part(NamedTuple):
    """Where one block, or a piece of one, sits in a chunk's text and in its file."""

    kind: Kind
    start: int
    end: int
    lines: tuple[int, int] | None


class Chunk(NamedTuple):
    """An entry: what the author meant to be read together. One too long for the embedder takes several."""

    text: str
    heading: str | None
    context: str  # what a reader would know on arriving here: the headings and terms above, a table's caption
    page: int | None
    parts: tuple[Part, ...]
    date: str | None = None  # where it has one apart from its file's, as a message in a mailbox does
    record: Record | None = None

    @property
    def in_context(self) -> str:
        """What the embedder reads. It omits the file's name, so a rename costs nothing."""
        return f"{self.context}\n{self.text}" if self.context else self.text

    @property
    def titles(self) -> tuple[Part, ...]:
        """The headings and terms that it opens with, unless it has nothing else."""
        return tuple(takewhile(lambda part: part.kind in (Kind.HEADING, Kind.TERM), self.parts[:-1]))

    def lines_of(self, start: int, end: int) -> tuple[int, int] | None:
        """The file's lines that hold `text[start:end]`."""
        first, last = self._line_at(start), self._line_at(end - 1)
        return (first, last) if first and last else None

    def _line_at(self, offset: int) -> int | None:
        part = next((part for part in self.parts if offset < part.end), self.parts[-1])
        if part.lines is None:
            return None
        if offset >= part.end - 1:
            return part.lines[1]
        return min(part.lines[0] + self.text.count("\n", part.start, offset), part.lines[1])


@dataclass(frozen=True)
class Passage:
    id: int
    path: str
    chunk: Chunk
    stale: bool
    score: float = 0.0  # orders the passages of one search; means nothing across searches
    relevance: float | None = None  # the reranker's logit, which is comparable across searches
    date: str | None = None  # in ISO 8601, with the time if it is known
    dated_by_author: bool = False  # and not by the file system, which a copy resets
    copies: tuple[str, ...] = ()  # the other files that have this very chunk
    collection: str | None = None  # None for an index outside the home

    @property
    def key(self) -> tuple[str | None, int]:
        """What tells it from every other. An `id` is unique only within its collection."""
        return self.collection, self.id

    @property
    def is_hidden(self) -> bool:
        """A row that its workbook does not show. It can be searched for, but answers leave it out."""
        return bool(self.chunk.record and self.chunk.record.role is RowRole.HIDDEN)

    @property
    def label(self) -> str:
        """Where it stands: its file's name, then its title, headings and term."""
        chunk = self.chunk
        titles = (" ".join(chunk.text[part.start : part.end].split()).strip("#=: ") for part in chunk.titles)
        place = " > ".join(filter(None, [chunk.context, *titles]))
        name = (
            os.path.splitext(self.path.rpartition(separator_of(self.path))[2])[0]
            .encode(errors="replace")
            .decode()
        )
        said = set(_NAME_WORD.findall(place.lower()))
        words = _NAME_WORD.findall(name.lower())
        adds = not said.issuperset(words) and not all(map(str.isdigit, words))
        return " > ".join(filter(None, [name * adds, place]))

    @property
    def body(self) -> str:
        """Its text, less what the label has."""
        return self.chunk.text[self.chunk.parts[len(self.chunk.titles)].start :]

    @property
    def labelled(self) -> str:
        return f"{self.label}: {self.body}" if self.label else self.body


class Effort(NamedTuple):
    """How hard one search tries."""

    expansion: int = 128  # USearch's `expansion_search`
    depth: int = 10  # how many candidates the reranker reads
