"""Groups a document's blocks into chunks that follow its structure and fit the embedder."""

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
# Headings and a table's header may take this share of a chunk; the outermost are dropped first.
_CONTEXT_SHARE = 0.2
# WordPiece reads any long word as one unknown token, so tokens alone would not bound a chunk's size.
_MAX_CHARS_A_TOKEN = 12
_BLOCKS_A_COUNT = 256
_ROUGH_TOKEN = re.compile(r"[A-Za-z]{1,6}|\d{1,2}|\S")

_Cutter = Callable[[str], list[Span]]
_CUTTERS: dict[Kind, tuple[_Cutter, ...]] = {
    Kind.CODE: (spans.lines, spans.words),
    Kind.LIST: (spans.items, spans.sentences, spans.lines, spans.words),
}
_PROSE_CUTTERS = (spans.sentences, spans.lines, spans.words)


class Ruler(NamedTuple):
    """Measures texts in an embedder's tokens."""

    tokens_in: Callable[[Sequence[str]], list[int]]
    limit: int


# For indexing by keyword with no embedder at hand. Files are chunked again when one arrives.
ROUGH_RULER = Ruler(lambda texts: [len(_ROUGH_TOKEN.findall(text)) for text in texts], 254)


class _Piece(NamedTuple):
    block: Block
    tokens: int


def chunk(blocks: Iterable[Block], ruler: Ruler) -> Iterator[Chunk]:
    """Stream the chunks of a document. Every character but whitespace lands in exactly one."""
    builder = _Builder(ruler)
    remaining = iter(blocks)
    while batch := list(islice(remaining, _BLOCKS_A_COUNT)):
        for block, tokens in zip(batch, _measure([block.text for block in batch], ruler), strict=True):
            if block.text.strip():
                yield from builder.add(_Piece(block, tokens))
    yield from builder.flush()


class _Builder:
    def __init__(self, ruler: Ruler) -> None:
        self._ruler = ruler
        self._headings: list[_Piece] = []  # those in force, outermost first
        self._table_header: _Piece | None = None
        self._open: list[_Piece] = []

    def add(self, piece: _Piece) -> Iterator[Chunk]:
        block = piece.block
        if self._open and self._ends_before(block):
            yield from self.flush()
        if block.kind is Kind.HEADING:
            self._headings = [above for above in self._headings if above.block.level < block.level] + [piece]
        if block.kind is not Kind.ROW or not block.text.lstrip().startswith("|"):
            self._table_header = None
        if self._open and self._used() + piece.tokens > self._room():
            lead_in = self._take_lead_in()
            yield from self.flush()
            self._open = lead_in
        if self._used() + piece.tokens <= self._room():
            self._open.append(piece)
        else:
            yield from self._add_in_parts(piece)
        if block.kind is Kind.ROW and block.text.lstrip().startswith("|"):
            self._table_header = self._table_header or piece

    def flush(self) -> Iterator[Chunk]:
        if not self._open:
            return
        text, parts = _join([piece.block for piece in self._open])
        context = [piece for piece in self._context() if piece not in self._open]
        yield Chunk(
            text=text,
            heading=self._headings[-1].block.title[:200] if self._headings else None,
            context=" > ".join(piece.block.title or piece.block.text for piece in context),
            page=self._open[-1].block.page,
            parts=parts,
        )
        self._open = []

    def _ends_before(self, block: Block) -> bool:
        last = self._open[-1].block
        if block.page != last.page:
            return True
        if block.kind is Kind.HEADING:
            return last.kind is not Kind.HEADING or block.level <= last.level
        if _leads_in(last) or (block.kind in (Kind.LIST, Kind.CODE) and last.kind is Kind.PROSE):
            return False
        return self._used() >= _FULL_ENOUGH * self._ruler.limit

    def _take_lead_in(self) -> list[_Piece]:
        """Remove the short blocks that end the open chunk and only introduce what comes next."""
        lead_in: list[_Piece] = []
        while self._open and _leads_in(self._open[-1].block):
            if (
                sum(piece.tokens for piece in lead_in) + self._open[-1].tokens
                > _FULL_ENOUGH * self._ruler.limit
            ):
                break
            lead_in.insert(0, self._open.pop())
        return lead_in

    def _add_in_parts(self, piece: _Piece) -> Iterator[Chunk]:
        block, room = piece.block, self._room()
        cutters = _CUTTERS.get(block.kind, _PROSE_CUTTERS)
        atoms = _atoms(block.text, 0, cutters, room - self._used(), self._ruler)
        # Parts of even size: filling each to the brim would leave a scrap at the end.
        total = self._used() + piece.tokens
        even = total / -(-total // max(int(room * 0.9), 1))
        line, counted = (block.lines or (0, 0))[0], 0
        for (start, end), tokens in _pack(block.text, atoms, self._used(), even, room):
            if counted:
                yield from self.flush()
            first = line = line + block.text.count("\n", counted, start)
            line, counted = line + block.text.count("\n", start, end), end
            lines = block.lines and (min(first, block.lines[1]), min(line, block.lines[1]))
            self._open.append(_Piece(block._replace(text=block.text[start:end], lines=lines), tokens))

    def _context(self) -> list[_Piece]:
        kept: list[_Piece] = []
        allowance = _CONTEXT_SHARE * self._ruler.limit
        for piece in reversed([*self._headings, *filter(None, [self._table_header])]):
            if piece.tokens + 1 <= allowance:
                kept.insert(0, piece)
                allowance -= piece.tokens + 1
        return kept

    def _room(self) -> int:
        return self._ruler.limit - sum(piece.tokens + 1 for piece in self._context())

    def _used(self) -> int:
        return sum(piece.tokens for piece in self._open)


def _leads_in(block: Block) -> bool:
    return block.kind in (Kind.HEADING, Kind.TERM) or (block.kind is Kind.PROSE and block.text.endswith(":"))


def _measure(texts: Sequence[str], ruler: Ruler) -> list[int]:
    """Token counts. A text that is plainly too long is not tokenized, which keeps memory flat."""
    longest = _MAX_CHARS_A_TOKEN * ruler.limit
    counts = ruler.tokens_in([text if len(text) <= longest else "" for text in texts])
    return [
        max(count, -(-len(text) // (_MAX_CHARS_A_TOKEN if len(text) <= longest else 4)))
        for text, count in zip(texts, counts, strict=True)
    ]


def _atoms(
    text: str, offset: int, cutters: Sequence[_Cutter], room: int, ruler: Ruler
) -> Iterator[tuple[Span, int]]:
    """Cut `text` at the coarsest boundaries that give pieces of at most `room` tokens."""
    found = iter(cutters[0](text) if cutters else [(0, len(text) // 2), (len(text) // 2, len(text))])
    while batch := list(islice(found, _BLOCKS_A_COUNT)):
        for (start, end), tokens in zip(batch, _measure([text[a:b] for a, b in batch], ruler), strict=True):
            if tokens > room and end - start > 1:
                yield from _atoms(text[start:end], offset + start, cutters[1:], room, ruler)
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
