"""Groups a document's blocks into entries: a term with its description, a row, a list with its lead-in."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from ragctl.contract.blocks import Block, Kind
from ragctl.contract.passages import Chunk, Part
from ragctl.ingest.cutting import BATCH, TokenCounter, cut
from ragctl.ingest.outline import Outline, Placed

# Shares of the embedder's limit. A chunk this full ends at the next paragraph. Boundaries then fall in the
# same places after an edit further up, so the chunks below keep their vectors.
_FULL_ENOUGH = 0.35
_FULL_DESCRIPTION = 0.55  # a term's paragraphs belong together more than a section's do
_CONTEXT_SHARE = 0.25
_TITLES = (Kind.HEADING, Kind.TERM)


def chunk(blocks: Iterable[Block], counter: TokenCounter) -> Iterator[Chunk]:
    """Stream the chunks of a document. Every character but whitespace lands in exactly one."""
    outline = Outline(_CONTEXT_SHARE * counter.limit, lambda text: counter.measure([text])[0])
    builder = _Builder(counter)
    remaining = iter(blocks)
    while batch := list(islice(remaining, BATCH)):
        for block, tokens in zip(batch, counter.measure([block.text for block in batch]), strict=True):
            if block.kind is Kind.DATE:
                outline.date = block.text or None
            elif block.text.strip():
                yield from builder.add(outline.place(block, tokens))
    yield from builder.flush()


class _Builder:
    def __init__(self, counter: TokenCounter) -> None:
        self._counter = counter
        self._open: list[Placed] = []

    def add(self, piece: Placed) -> Iterator[Chunk]:
        if self._open and self._ends_before(piece):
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
            yield Chunk(
                text, last.heading, first.context, last.block.page, parts, last.date, last.block.record
            )

    def _ends_before(self, piece: Placed) -> bool:
        block, last = piece.block, self._open[-1].block
        if block.page != last.page or piece.date != self._open[-1].date or last.record:
            return True
        if block.kind is Kind.HEADING:
            return last.kind is not Kind.HEADING or block.level <= last.level
        if block.record:  # a row stands alone, and its caption comes with the context
            return bool(block.record.table.caption) or any(p.block.kind not in _TITLES for p in self._open)
        if last.kind is Kind.HEADING or (last.kind is Kind.TERM and block.depth >= last.depth):
            return False
        # How many terms the whole of the open chunk describes.
        depth = next(
            p.block.depth + (p.block.kind is Kind.TERM)
            for p in self._open
            if p.block.kind is not Kind.HEADING
        )
        if block.depth < depth or (block.kind is Kind.TERM and not depth):
            return True
        if _leads_in(last) or (block.kind in (Kind.LIST, Kind.CODE) and last.kind is Kind.PROSE):
            return False
        return _tokens(self._open) >= self._counter.limit * (_FULL_DESCRIPTION if depth else _FULL_ENOUGH)

    def _take_lead_in(self) -> list[Placed]:
        """Remove the short blocks that end the open chunk and only introduce what comes next."""
        lead_in: list[Placed] = []
        most = _FULL_ENOUGH * self._counter.limit
        while self._open and _leads_in(self._open[-1].block) and _tokens([*lead_in, self._open[-1]]) <= most:
            lead_in.insert(0, self._open.pop())
        return lead_in

    def _add_in_parts(self, piece: Placed) -> Iterator[Chunk]:
        block = piece.block
        if block.record:
            piece = self._under_its_first_cell(piece)
        room = self._counter.limit - max(p.context_tokens for p in [*self._open, piece])
        taken = _tokens(self._open)
        # Parts of even size: filling each to the brim would leave a scrap at the end.
        even = (taken + piece.tokens) / math.ceil((taken + piece.tokens) / (0.9 * room))
        line, counted = (block.lines or (0, 0))[0], 0
        for (start, end), tokens in cut(block, taken, even, room, self._counter):
            if counted:
                yield from self.flush()
            first = line + block.text.count("\n", counted, start)
            line, counted = first + block.text.count("\n", start, end), end
            lines = block.lines and (min(first, block.lines[1]), min(line, block.lines[1]))
            part = block._replace(text=block.text[start:end], lines=block.lines if block.record else lines)
            self._open.append(piece._replace(block=part, tokens=tokens))

    def _under_its_first_cell(self, row: Placed) -> Placed:
        """The later parts of a long row must still say whose values they are."""
        key = row.block.text.partition("; ")[0]
        tokens = self._counter.measure([key])[0] + 1
        if tokens > _CONTEXT_SHARE * self._counter.limit:
            return row
        context = f"{row.context} > {key}" if row.context else key
        return row._replace(context=context, context_tokens=row.context_tokens + tokens)

    def _room_for(self, piece: Placed) -> int:
        return self._counter.limit - (self._open or [piece])[0].context_tokens - _tokens(self._open)


def _tokens(pieces: Sequence[Placed]) -> int:
    return sum(piece.tokens for piece in pieces)


def _leads_in(block: Block) -> bool:
    return block.kind in _TITLES or (block.kind is Kind.PROSE and block.text.endswith(":"))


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
