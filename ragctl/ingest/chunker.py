"""Groups a document's blocks into chunks that follow its structure and fit the embedder."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ragctl.contract.blocks import Block, Kind
from ragctl.contract.passages import Chunk, Part
from ragctl.text import spans
from ragctl.text.spans import Span

# A chunk this full ends at the next paragraph. Boundaries then fall in the same places after an edit
# further up, so the chunks below keep their vectors.
_FULL_ENOUGH = 0.35
# Headings and labels may take this share of a chunk; the outermost are dropped first.
_CONTEXT_SHARE = 0.2
# WordPiece reads any long word as one unknown token, so tokens alone would not bound a chunk's size.
_MAX_CHARS_A_TOKEN = 12
_MAX_HEADING_CHARS = 200
_BLOCKS_A_COUNT = 256
_ROUGH_TOKEN = re.compile(r"[A-Za-z]{1,6}|\d{1,2}|\S")

_Cutter = Callable[[str], list[Span]]
_CUTTERS: dict[Kind, tuple[_Cutter, ...]] = {
    Kind.CODE: (spans.lines, spans.words),
    Kind.LIST: (spans.items, spans.sentences, spans.lines, spans.words),
}
_PROSE_CUTTERS = (spans.sentences, spans.lines, spans.words)


class TokenCounter(NamedTuple):
    """Measures texts in an embedder's tokens."""

    count_tokens: Callable[[Sequence[str]], list[int]]
    limit: int


# For indexing by keyword with no embedder at hand. Files are chunked again when one arrives.
ROUGH_COUNTER = TokenCounter(lambda texts: [len(_ROUGH_TOKEN.findall(text)) for text in texts], 254)


class _Piece(NamedTuple):
    block: Block
    tokens: int
    heading: str | None
    context: str
    context_tokens: int


def chunk(blocks: Iterable[Block], counter: TokenCounter) -> Iterator[Chunk]:
    """Stream the chunks of a document. Every character but whitespace lands in exactly one."""
    outline, builder = _Outline(_CONTEXT_SHARE * counter.limit), _Builder(counter)
    remaining = iter(blocks)
    while batch := list(islice(remaining, _BLOCKS_A_COUNT)):
        for block, tokens in zip(batch, _measure([block.text for block in batch], counter), strict=True):
            if block.text.strip():
                yield from builder.add(outline.place(block, tokens))
    yield from builder.flush()


class _Outline:
    """Follows a document, to say what a reader knows on arriving at each block."""

    def __init__(self, allowance: float) -> None:
        self._allowance = allowance
        self._headings: list[_Piece] = []  # outermost first
        self._label: _Piece | None = None  # the header of the open Markdown table, or the term being defined

    def place(self, block: Block, tokens: int) -> _Piece:
        in_table = block.kind is Kind.ROW and block.text.lstrip().startswith("|")
        if block.kind is Kind.HEADING:
            self._headings = [above for above in self._headings if above.block.level < block.level]
        if block.kind in (Kind.HEADING, Kind.TERM) or (
            self._label and (self._label.block.kind is Kind.ROW) != in_table
        ):
            self._label = None
        context: list[str] = []
        cost = 0
        for above in reversed([*self._headings, *filter(None, [self._label])]):
            if cost + above.tokens + 1 <= self._allowance:
                context.insert(0, above.block.title or above.block.text)
                cost += above.tokens + 1
        heading = (
            block if block.kind is Kind.HEADING else self._headings[-1].block if self._headings else None
        )
        piece = _Piece(
            block, tokens, heading and heading.title[:_MAX_HEADING_CHARS], " > ".join(context), cost
        )
        if block.kind is Kind.HEADING:
            self._headings.append(piece)
        elif block.kind is Kind.TERM or (in_table and not self._label):
            self._label = piece
        return piece


class _Builder:
    def __init__(self, counter: TokenCounter) -> None:
        self._counter = counter
        self._open: list[_Piece] = []

    def add(self, piece: _Piece) -> Iterator[Chunk]:
        if self._open and self._ends_before(piece.block):
            yield from self.flush()
        if self._open and piece.tokens > self._room_for(piece):
            lead_in = self._take_lead_in()
            yield from self.flush()
            self._open = lead_in
        if piece.tokens <= self._room_for(piece):
            self._open.append(piece)
        else:
            yield from self._add_in_parts(piece)

    def flush(self) -> Iterator[Chunk]:
        if self._open:
            first, last = self._open[0], self._open[-1]
            text, parts = _join([piece.block for piece in self._open])
            self._open = []
            yield Chunk(text, last.heading, first.context, last.block.page, parts)

    def _ends_before(self, block: Block) -> bool:
        last = self._open[-1].block
        if block.page != last.page:
            return True
        if block.kind is Kind.HEADING:
            return last.kind is not Kind.HEADING or block.level <= last.level
        if _leads_in(last) or (block.kind in (Kind.LIST, Kind.CODE) and last.kind is Kind.PROSE):
            return False
        # A new term is a new subject, so even a short definition before it can stand alone.
        return _tokens(self._open) >= self._counter.limit * _FULL_ENOUGH / (
            3 if block.kind is Kind.TERM else 1
        )

    def _take_lead_in(self) -> list[_Piece]:
        """Remove the short blocks that end the open chunk and only introduce what comes next."""
        lead_in: list[_Piece] = []
        most = _FULL_ENOUGH * self._counter.limit
        while self._open and _leads_in(self._open[-1].block) and _tokens([*lead_in, self._open[-1]]) <= most:
            lead_in.insert(0, self._open.pop())
        return lead_in

    def _add_in_parts(self, piece: _Piece) -> Iterator[Chunk]:
        block, room = piece.block, self._counter.limit - max(p.context_tokens for p in [*self._open, piece])
        taken = _tokens(self._open)
        atoms = _atoms(block.text, 0, _CUTTERS.get(block.kind, _PROSE_CUTTERS), room - taken, self._counter)
        # Parts of even size: filling each to the brim would leave a scrap at the end.
        even = (taken + piece.tokens) / math.ceil((taken + piece.tokens) / (0.9 * room))
        line, counted = (block.lines or (0, 0))[0], 0
        for (start, end), tokens in _pack(block.text, atoms, taken, even, room):
            if counted:
                yield from self.flush()
            first = line + block.text.count("\n", counted, start)
            line, counted = first + block.text.count("\n", start, end), end
            lines = block.lines and (min(first, block.lines[1]), min(line, block.lines[1]))
            part = block._replace(text=block.text[start:end], lines=lines)
            self._open.append(piece._replace(block=part, tokens=tokens))

    def _room_for(self, piece: _Piece) -> int:
        return self._counter.limit - (self._open or [piece])[0].context_tokens - _tokens(self._open)


def _tokens(pieces: Sequence[_Piece]) -> int:
    return sum(piece.tokens for piece in pieces)


def _leads_in(block: Block) -> bool:
    return block.kind in (Kind.HEADING, Kind.TERM) or (block.kind is Kind.PROSE and block.text.endswith(":"))


def _measure(texts: Sequence[str], counter: TokenCounter) -> list[int]:
    """Token counts. A text that is plainly too long is not tokenized, which keeps memory flat."""
    longest = _MAX_CHARS_A_TOKEN * counter.limit
    counts = counter.count_tokens([text if len(text) <= longest else "" for text in texts])
    return [
        max(count, -(-len(text) // (_MAX_CHARS_A_TOKEN if len(text) <= longest else 4)))
        for text, count in zip(texts, counts, strict=True)
    ]


def _atoms(
    text: str, offset: int, cutters: Sequence[_Cutter], room: int, counter: TokenCounter
) -> Iterator[tuple[Span, int]]:
    """Cut `text` at the coarsest boundaries that give pieces of at most `room` tokens."""
    found = iter(cutters[0](text) if cutters else [(0, len(text) // 2), (len(text) // 2, len(text))])
    while batch := list(islice(found, _BLOCKS_A_COUNT)):
        for (start, end), tokens in zip(batch, _measure([text[a:b] for a, b in batch], counter), strict=True):
            if tokens > room and end - start > 1:
                yield from _atoms(text[start:end], offset + start, cutters[1:], room, counter)
            else:
                yield (offset + start, offset + end), tokens


def _pack(
    text: str, atoms: Iterator[tuple[Span, int]], taken: int, target: float, room: int
) -> Iterator[tuple[Span, int]]:
    """Merge neighbouring atoms into spans of about `target` tokens. The first shares its room with `taken`."""
    (start, end), size = next(atoms)
    for (next_start, next_end), tokens in atoms:
        # The counts of two halves of one word do not add up to the word's, so such halves are never rejoined.
        within_word = next_start == end and text[end - 1] not in "。！？"
        if taken + size + tokens > room or taken + size + tokens / 2 > target or within_word:
            yield (start, end), size
            start, size, taken = next_start, 0, 0
        end, size = next_end, size + tokens
    yield (start, end), size


def _join(blocks: Sequence[Block]) -> tuple[str, tuple[Part, ...]]:
    text, parts = "", list[Part]()
    for before, block in zip([None, *blocks], blocks, strict=False):
        if before and before.lines and block.lines:
            text += "\n" * min(max(block.lines[0] - before.lines[1], 1), 3)
        elif before:
            text += "\n" if before.kind is block.kind is Kind.ROW else "\n\n"
        parts.append(Part(block.kind, len(text), len(text) + len(block.text), block.lines))
        text += block.text
    return text, tuple(parts)
