"""Turns passages into hits, each with its best sentence marked."""

from collections import Counter
from collections.abc import Sequence

from ragctl.contract.blocks import Kind
from ragctl.contract.passages import Chunk, Passage
from ragctl.contract.results import Hit
from ragctl.text import spans
from ragctl.text.spans import Span
from ragctl.text.words import all_words, stems

_CUTTERS = {Kind.CODE: spans.lines, Kind.LIST: spans.items, Kind.ROW: spans.lines}


def to_hits(query: str, passages: Sequence[Passage]) -> list[Hit]:
    return [
        Hit(
            rank=rank,
            score=round(passage.score, 4),
            path=passage.path,
            text=passage.chunk.text,
            lines=passage.chunk.lines_of(0, len(passage.chunk.text)),
            page=passage.chunk.page,
            heading=passage.chunk.heading,
            stale=passage.stale,
            highlight=best_sentence(query, passage.chunk),
            label=passage.label,
            date=passage.date and passage.date[:10],
            sheet=passage.chunk.record and passage.chunk.record.table.sheet,
            rows=passage.chunk.record and passage.chunk.record.rows,
            copies=passage.copies,
        )
        for rank, passage in enumerate(passages, 1)
    ]


def best_sentence(query: str, chunk: Chunk) -> Span:
    """The sentence that shares most with the query. A word counts for less the more sentences have it."""
    parts = [part for part in chunk.parts if part.kind is not Kind.HEADING] or chunk.parts
    candidates = [
        (part.start + start, part.start + end)
        for part in parts
        for start, end in _CUTTERS.get(part.kind, spans.sentences)(chunk.text[part.start : part.end])
    ]
    wanted = stems(query) or set(all_words(query))
    shared = {
        (a, b): wanted & (stems(chunk.text[a:b]) | set(all_words(chunk.text[a:b]))) for a, b in candidates
    }
    spread = Counter(word for words in shared.values() for word in words)
    literal = query.strip('"` ')
    return max(
        candidates,
        key=lambda span: (
            literal in chunk.text[slice(*span)],
            round(sum(1 / spread[w] for w in shared[span]), 6),
        ),
    )
