"""Turns passages into hits, citations and entries, with the words that matter marked."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any

from ragctl.contract.blocks import Kind
from ragctl.contract.browsing import Entry
from ragctl.contract.handles import file_id, passage_id
from ragctl.contract.passages import Chunk, Passage
from ragctl.contract.results import Citation, Hit
from ragctl.text import spans
from ragctl.text.spans import Span
from ragctl.text.words import all_words, stems

_CUTTERS = {Kind.CODE: spans.lines, Kind.LIST: spans.items, Kind.ROW: spans.lines}
_TOKEN = re.compile(r"\w+(?:[-.,:/]\w+)*")  # a figure or an identifier is marked whole or not at all


def to_hits(query: str, passages: Sequence[Passage]) -> list[Hit]:
    return [
        _to_hit(rank, passage, best_sentence(query, passage.chunk))
        for rank, passage in enumerate(passages, 1)
    ]


def to_citation(n: int, passage: Passage, quoted: Span) -> Citation:
    return Citation(
        n=n,
        quote=passage.chunk.text[slice(*quoted)],
        id=passage_id(passage, *quoted),
        **_file_of(passage),
        **_place_of(passage, quoted),
    )


def to_entry(passage: Passage, highlight: Span | None) -> Entry:
    chunk, record = passage.chunk, passage.chunk.record
    return Entry(
        id=passage_id(passage, *highlight or (0, 0)),
        text=chunk.text,
        highlight=highlight,
        cells=tuple(zip(record.table.columns, (cell.text for cell in record.cells), strict=False))
        if record
        else (),
        **_place_of(passage, (0, len(chunk.text))),
    )


def shared_runs(answer: str, quote: str) -> tuple[Span, ...]:
    """Where `quote` has the words of `answer`, each run of them once. Nothing, if that is all of it."""
    tokens = list(_TOKEN.finditer(quote))
    said, written = [_root(word) for word in _TOKEN.findall(answer)], [_root(token[0]) for token in tokens]
    matcher, marked = SequenceMatcher(None, said, written, autojunk=False), set[int]()
    # The longest run first, then what is left of the answer on either side. Rewording may have changed the order.
    stretches = [(0, len(said))]
    while stretches:
        first, last = stretches.pop()
        at, place, size = matcher.find_longest_match(first, last)
        if size:
            stretches += [(first, at), (at + size, last)]
            if any(stems(token[0]) for token in tokens[place : place + size]):
                marked.update(range(place, place + size))
    if len(marked) == len(tokens):
        return ()
    starts = [tokens[at].start() for at in sorted(marked) if at - 1 not in marked]
    ends = [tokens[at].end() for at in sorted(marked) if at + 1 not in marked]
    return tuple(zip(starts, ends, strict=True))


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


def _to_hit(rank: int, passage: Passage, highlight: Span) -> Hit:
    return Hit(
        rank=rank,
        score=round(passage.score, 4),
        text=passage.chunk.text,
        highlight=highlight,
        label=passage.label,
        copies=passage.copies,
        id=passage_id(passage, *highlight),
        **_file_of(passage),
        **_place_of(passage, (0, len(passage.chunk.text))),
    )


def _file_of(passage: Passage) -> dict[str, Any]:
    return {
        "path": passage.path,
        "file_id": file_id(passage.path),
        "collection": passage.collection,
        "stale": passage.stale,
    }


def _place_of(passage: Passage, shown: Span) -> dict[str, Any]:
    chunk, (start, end) = passage.chunk, shown
    return {
        "lines": chunk.lines_of(start, end),
        "page": chunk.page,
        "heading": chunk.heading,
        "date": passage.date and passage.date[:10],
        "sheet": chunk.record and chunk.record.table.sheet,
        "rows": chunk.record and chunk.record.rows,
        "blocks": tuple(
            (part.kind.value, max(part.start, start) - start, min(part.end, end) - start)
            for part in chunk.parts
            if part.start < end and start < part.end
        ),
    }


def _root(word: str) -> str:
    return next(iter(stems(word)), word.lower()) if word.isalpha() and word.isascii() else word.lower()
