"""Follows a document's headings, terms and dates, to say where each block stands."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from ragctl.contract.blocks import Block, Kind

_MAX_HEADING_CHARS = 200


class Placed(NamedTuple):
    block: Block
    tokens: int
    heading: str | None
    context: str
    context_tokens: int
    date: str | None


class Outline:
    def __init__(self, allowance: float, measure: Callable[[str], int]) -> None:
        """A context takes at most `allowance` tokens; the outermost headings are dropped first."""
        self.date: str | None = None
        self._allowance = allowance
        self._measure = lru_cache(1)(measure)  # every row of a table has the same caption
        self._headings: list[Placed] = []  # outermost first
        self._terms: list[Placed] = []

    def place(self, block: Block, tokens: int) -> Placed:
        if block.kind is Kind.HEADING:
            self._headings = [above for above in self._headings if above.block.level < block.level]
            self._terms = []
        else:
            self._terms = [above for above in self._terms if above.block.depth < block.depth]
        above = [
            (placed.block.title or placed.block.text, placed.tokens)
            for placed in self._headings + self._terms
        ]
        if block.record and (caption := block.record.table.caption) not in ("", *(name for name, _ in above)):
            above.append((caption, self._measure(caption)))
        context: list[str] = []
        cost = 0
        for name, size in reversed(above):
            if cost + size + 1 <= self._allowance:
                context.insert(0, " ".join(name.split()))
                cost += size + 1
        section = (
            block if block.kind is Kind.HEADING else self._headings[-1].block if self._headings else None
        )
        heading = section and section.title[:_MAX_HEADING_CHARS]
        placed = Placed(block, tokens, heading, " > ".join(context), cost, self.date)
        if block.kind in (Kind.HEADING, Kind.TERM):
            (self._headings if block.kind is Kind.HEADING else self._terms).append(placed)
        return placed
