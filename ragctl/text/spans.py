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
    return _between(text, (sentence["start_index"] for sentence in found))


def items(text: str) -> list[Span]:
    """A list's outermost items, each with what is nested in it."""
    markers = [(match.start(), len(match[0]) - len(match[0].lstrip())) for match in _ITEM.finditer(text)]
    outermost = min((indent for _, indent in markers), default=0)
    return _between(text, (start for start, indent in markers if indent == outermost))


def is_item(text: str) -> bool:
    return _ITEM.match(text) is not None


def lines(text: str) -> list[Span]:
    return _between(text, (match.end() for match in _LINE_END.finditer(text)), keep_indent=True)


def cells(text: str) -> list[Span]:
    """The `name: value` pairs of a row, each with the semicolon that ends it."""
    return _between(text, (match.end() for match in _CELL_END.finditer(text)))


def words(text: str) -> list[Span]:
    return _between(text, (match.end() for match in _GAP.finditer(text)))


def _between(text: str, cuts: Iterable[int], *, keep_indent: bool = False) -> list[Span]:
    """The stretches between cuts, trimmed. Together they cover every character but whitespace."""
    spans = []
    for start, end in pairwise([0, *cuts, len(text)]):
        piece = text[start:end].rstrip()
        if piece:
            indent = 0 if keep_indent else len(piece) - len(piece.lstrip())
            spans.append((start + indent, start + len(piece)))
    return spans
