"""A message's body as lines that know how deeply they are quoted, whether it came as text, HTML or RTF."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.hypertext.flow import markup_blocks
from ragctl.extract.plaintext.parser import PlainTextParser

_MARKS = re.compile(r"(?:>[ \t]?)+")
_COMPARISON = re.compile(r">[=\d]")
_BLOCKQUOTE = re.compile(r"<(/?)blockquote\b[^<>]*>", re.IGNORECASE)
_CITES_MAIL = re.compile(r"cite|quote[^<>]*[\"']|border-left", re.IGNORECASE)  # others only indent
_OPENS, _CLOSES = "\ufdd0", "\ufdd1"  # noncharacters


class Line(NamedTuple):
    text: str
    depth: int = 0
    block: Block | None = None  # a heading, list or row that the markup has already made


def text_lines(text: str) -> list[Line]:
    lines: list[Line] = []
    for line in text.splitlines():
        marks = _MARKS.match(line)
        if marks and (not _COMPARISON.match(line) or (lines and lines[-1].depth)):
            lines.append(Line(line[marks.end() :], marks[0].count(">")))
        else:
            lines.append(Line(line))
    return lines


def html_lines(markup: str) -> list[Line]:
    open_tags: list[bool] = []

    def marked(tag: re.Match[str]) -> str:
        if tag[1]:
            return f"{tag[0]}<p>{_CLOSES}</p>" if open_tags and open_tags.pop() else tag[0]
        open_tags.append(bool(_CITES_MAIL.search(tag[0], len("<blockquote"))))
        return f"<p>{_OPENS}</p>{tag[0]}" if open_tags[-1] else tag[0]

    return block_lines(markup_blocks(_BLOCKQUOTE.sub(marked, markup)))


def block_lines(blocks: Iterable[Block]) -> list[Line]:
    lines, depth = [], 0
    for block in blocks:
        depth = max(depth + block.text.count(_OPENS) - block.text.count(_CLOSES), 0)
        text = block.text.replace(_OPENS, "").replace(_CLOSES, "")
        if block.kind is Kind.PROSE and not block.depth:
            lines += [line._replace(depth=line.depth + depth) for line in text_lines(f"{text}\n\n")]
        else:
            lines.append(Line(text, depth, block._replace(text=text)))
    return lines


def blocks_of(lines: Iterable[Line]) -> Iterator[Block]:
    for is_text, run in groupby(lines, key=lambda line: line.block is None):
        if is_text:
            yield from PlainTextParser()([line.text for line in run])
        else:
            yield from (line.block for line in run if line.block)
