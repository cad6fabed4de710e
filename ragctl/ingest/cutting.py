"""Measures text in an embedder's tokens, and cuts a block that is too long at its coarsest boundaries."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ragctl.contract.blocks import Block, Kind
from ragctl.text import spans
from ragctl.text.spans import Span

BATCH = 256  # texts measured at once
# WordPiece reads any long word as one unknown token, so tokens alone would not bound a chunk's size.
_MAX_CHARS_A_TOKEN = 12
_ROUGH_TOKEN = re.compile(r"[A-Za-z]{1,6}|\d{1,2}|\S")

_Cutter = Callable[[str], list[Span]]
_PROSE_CUTTERS = (spans.sentences, spans.lines, spans.words)
_CUTTERS: dict[Kind, tuple[_Cutter, ...]] = {
    Kind.CODE: (spans.lines, spans.words),
    Kind.LIST: (spans.items, spans.nested_items, spans.nested_items, *_PROSE_CUTTERS),
    Kind.ROW: (spans.cells, *_PROSE_CUTTERS),
}


class TokenCounter(NamedTuple):
    count_tokens: Callable[[Sequence[str]], list[int]]
    limit: int

    def measure(self, texts: Sequence[str]) -> list[int]:
        """A text that is plainly too long is not tokenized, which keeps memory flat."""
        longest = _MAX_CHARS_A_TOKEN * self.limit
        counts = self.count_tokens([text if len(text) <= longest else "" for text in texts])
        return [
            max(count, -(-len(text) // (_MAX_CHARS_A_TOKEN if len(text) <= longest else 4)))
            for text, count in zip(texts, counts, strict=True)
        ]


# For indexing by keyword with no embedder at hand. Files are chunked again when one arrives.
ROUGH_COUNTER = TokenCounter(lambda texts: [len(_ROUGH_TOKEN.findall(text)) for text in texts], 254)


def cut(
    block: Block, taken: int, target: float, room: int, counter: TokenCounter
) -> Iterator[tuple[Span, int]]:
    """Spans of about `target` tokens and at most `room`, with their sizes. The first shares with `taken`."""
    atoms = _atoms(block.text, 0, _CUTTERS.get(block.kind, _PROSE_CUTTERS), room - taken, counter)
    return _pack(block.text, atoms, taken, target, room)


def _atoms(
    text: str, offset: int, cutters: Sequence[_Cutter], room: int, counter: TokenCounter
) -> Iterator[tuple[Span, int]]:
    """Cut `text` at the coarsest boundaries that give pieces of at most `room` tokens."""
    found = iter(cutters[0](text) if cutters else [(0, len(text) // 2), (len(text) // 2, len(text))])
    while batch := list(islice(found, BATCH)):
        for (start, end), tokens in zip(batch, counter.measure([text[a:b] for a, b in batch]), strict=True):
            if tokens > room and end - start > 1:
                yield from _atoms(text[start:end], offset + start, cutters[1:], room, counter)
            else:
                yield (offset + start, offset + end), tokens


def _pack(
    text: str, atoms: Iterator[tuple[Span, int]], taken: int, target: float, room: int
) -> Iterator[tuple[Span, int]]:
    (start, end), size = next(atoms)
    for (next_start, next_end), tokens in atoms:
        # The counts of two halves of one word do not add up to the word's, so such halves are never rejoined.
        within_word = next_start == end and text[end - 1] not in "。！？"
        if taken + size + tokens > room or taken + size + tokens / 2 > target or within_word:
            yield (start, end), size
            start, size, taken = next_start, 0, 0
        end, size = next_end, size + tokens
    yield (start, end), size
