"""A chunk of a document, as it is stored and as search hands it on."""

from dataclasses import dataclass
from typing import NamedTuple

from ragctl.contract.blocks import Kind


class Part(NamedTuple):
    """Where one block, or a piece of one, sits in a chunk's text and in its file."""

    kind: Kind
    start: int
    end: int
    lines: tuple[int, int] | None


class Chunk(NamedTuple):
    text: str
    heading: str | None
    context: str  # what a reader would know on arriving here: the headings above, a table's header, a term
    page: int | None
    parts: tuple[Part, ...]

    @property
    def in_context(self) -> str:
        """What the embedder and the reranker read. It omits the file's name, so a rename costs nothing."""
        return f"{self.context}\n{self.text}" if self.context else self.text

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


class Effort(NamedTuple):
    """How hard one search tries."""

    expansion: int = 128  # USearch's `expansion_search`
    depth: int = 10  # how many candidates the reranker reads
