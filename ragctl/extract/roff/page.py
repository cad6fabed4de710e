"""Collects what a man page's macros say into blocks. Both macro packages write to it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from textwrap import dedent

from ragctl.contract.blocks import Block, Kind, heading
from ragctl.extract.roff.escapes import JOIN
from ragctl.extract.structure.lines import as_item, joined

_MARKER = re.compile(r"(?:[•·*+o–—-]|(\(?(?:\d{1,3}|[a-z])[.)]|\[\d{1,3}\]))$")
_DRAWN_ITEM = re.compile(r"(•|\d{1,3}\.) +")
_MAX_TERM_CHARS = 200
_MAX_INDENTS = 50


@dataclass
class _Scope:
    """What the text stands under: a term, a list's item, or neither."""

    is_term: bool = False
    marker: str | None = None  # of an item; empty once its first paragraph has used it
    ends_with_indent: bool = False


class Page:
    def __init__(self) -> None:
        self.is_literal = False
        self._blocks: list[Block] = []
        self._scopes = [_Scope()]  # one for each level of indentation
        self._text: list[tuple[int, str]] = []

    def add(self, number: int, text: str) -> None:
        if self._text and (self._text[-1][1].endswith(JOIN) or text.startswith(JOIN)):
            number, start = self._text.pop()
            text = start + text
        if text.strip() or (self.is_literal and self._text):
            self._text.append((number, text))

    def _take(self) -> Block:
        """Removes the text that has not yet been made a block."""
        rows = [text.replace(JOIN, "").rstrip() for _, text in self._text]
        if self.is_literal:
            text = dedent("\n".join(rows).expandtabs()).strip("\n")
        else:
            text = "\n".join(" ".join(row.split()) for row in rows if row)
        lines = (self._text[0][0], self._text[-1][0]) if self._text else None
        self._text = []
        return Block(Kind.CODE if self.is_literal else Kind.PROSE, text, lines)

    def end_paragraph(self) -> None:
        block, scope = self._take(), self._scopes[-1]
        if not block.text:
            return
        if scope.marker is None and block.kind is Kind.PROSE and (drawn := _DRAWN_ITEM.match(block.text)):
            item = as_item(drawn[1].replace("•", "-"), block.text[drawn.end() :])
            block = block._replace(kind=Kind.LIST, text=item)
        items = [outer for outer in self._scopes if outer.marker is not None]
        if items and not scope.is_term:
            text = as_item(items[-1].marker or " ", block.text)
            items[-1].marker, margin = "", "  " * (len(items) - 1)
            block = block._replace(kind=Kind.LIST, text=margin + text.replace("\n", "\n" + margin))
        self._emit([block])

    def set_literal(self, literal: bool) -> None:
        if literal != self.is_literal:
            self.end_paragraph()
            self.is_literal = literal

    def put(self, blocks: Iterable[Block]) -> None:
        self.end_paragraph()
        self._emit(blocks)

    def title(self, number: int, name: str = "", section: str = "", *_: str) -> None:
        self.heading(number, f"{name}({section})" if section else name, 1)

    def heading(self, number: int, title: str, level: int) -> None:
        self.end_paragraph()
        self._scopes, self.is_literal = [_Scope()], False
        self._emit([heading(title.replace(JOIN, ""), level)._replace(lines=(number, number))])

    def tag(self, tag: Block) -> None:
        """Starts a list's item if `tag` is a bullet or a number, and else a term's description."""
        self.untag()
        text = " ".join(tag.text.replace(JOIN, "").split())
        if marker := _MARKER.match(text):
            self._scopes[-1].marker = marker[1] or "-"
        elif text:
            self._emit([Block(Kind.TERM, text, tag.lines, title=text)])
            self._scopes[-1].is_term = True

    def untag(self) -> None:
        self.end_paragraph()
        self._scopes[-1] = _Scope()

    def tag_last_line(self, *, ends_with_indent: bool) -> None:
        """DocBook and help2man write a term as a short paragraph, and indent what follows at once."""
        text = " ".join(text for _, text in self._text).strip()
        is_label = 0 < len(text) < _MAX_TERM_CHARS and not re.search(r"[\w)][.:,]$", text)
        if is_label and not self.is_literal and self._scopes[-1] == _Scope():
            self.tag(self._take())
            self._scopes[-1].ends_with_indent = ends_with_indent

    def indent(self) -> None:
        self.end_paragraph()
        if len(self._scopes) < _MAX_INDENTS:
            self._scopes.append(_Scope())

    def outdent(self) -> None:
        self.end_paragraph()
        if len(self._scopes) > 1:
            self._scopes.pop()
        if self._scopes[-1].ends_with_indent:
            self.untag()

    def blocks(self) -> Iterator[Block]:
        self.end_paragraph()
        for (kind, depth), group in groupby(self._blocks, lambda block: (block.kind, block.depth)):
            run = list(group)
            if kind is Kind.LIST:
                yield joined(kind, run)._replace(text="\n".join(item.text for item in run), depth=depth)
            elif kind is Kind.TERM:  # synonyms, which share one description
                names = [term.text for term in run]
                yield joined(kind, run)._replace(text="\n".join(names), title=", ".join(names), depth=depth)
            else:
                yield from run

    def _emit(self, blocks: Iterable[Block]) -> None:
        depth = sum(scope.is_term for scope in self._scopes)
        self._blocks += (block._replace(depth=depth) for block in blocks)
