"""Cuts text into sentences, list items, lines and words, as offsets so that quotes stay the source's own."""

import re
from collections.abc import Iterable
from itertools import pairwise

import sentencex

Span = tuple[int, int]

_ITEM = re.compile(r"^[ \t]*(?:[-*+•]|\d{1,3}[.)]|#\.)[ \t]+", re.MULTILINE)
_LINE_END = re.compile(r"\n")
_CELL_END = re.compile(r"; (?=[^;:\n]{1,200}: )")
_GAP = re.compile(r"\s+")


def sentences(text: str) -> list[Span]:
    # A hard-wrapped line does not end a sentence.
    found = sentencex.get_sentence_boundaries("en", text.replace("\n", " "))
    numbered = {marker.end() for marker in _ITEM.finditer(text)}  # "2." is no sentence
    return _between(text, (start for each in found if (start := each["start_index"]) not in numbered))


def items(text: str) -> list[Span]:
    """A list's outermost items, each with what is nested in it."""
    return _between(text, _outermost(_ITEM.finditer(text)))


def nested_items(item: str) -> list[Span]:
    """Those in one item, such as a section's clauses. Its own words stay with the first."""
    return _between(item, _outermost(_ITEM.finditer(item, 1))[1:])


def is_item(text: str) -> bool:
    return _ITEM.match(text) is not None


def lines(text: str) -> list[Span]:
    return _between(text, (match.end() for match in _LINE_END.finditer(text)), keep_indent=True)


def cells(text: str) -> list[Span]:
    """The `name: value` pairs of a row, each with the semicolon that ends it."""
    return _between(text, (match.end() for match in _CELL_END.finditer(text)))


def words(text: str) -> list[Span]:
    return _between(text, (match.end() for match in _GAP.finditer(text)))


def _outermost(markers: Iterable[re.Match[str]]) -> list[int]:
    indents = {marker.start(): len(marker[0]) - len(marker[0].lstrip()) for marker in markers}
    least = min(indents.values(), default=0)
    return [start for start, indent in indents.items() if indent == least]


def _between(text: str, cuts: Iterable[int], *, keep_indent: bool = False) -> list[Span]:
    """The stretches between cuts, trimmed. Together they cover every character but whitespace."""
    spans = []
    for start, end in pairwise([0, *cuts, len(text)]):
        piece = text[start:end].rstrip()
        if piece:
            indent = 0 if keep_indent else len(piece) - len(piece.lstrip())
            spans.append((start + indent, start + len(piece)))
    return spans
