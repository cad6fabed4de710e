"""Settings under the keys and sections that they belong to, so that production's port is not taken for staging's."""

import re
from collections.abc import Container, Iterator
from itertools import groupby, pairwise

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.structure.lines import indent_of, source, verbatim

_SECTION = re.compile(r"\s*\[\[?([^\[\],=]+)\]\]?\s*(?:[#;].*)?")
_NEW_DOCUMENT = re.compile(r"---(?:\s|$)")
_KEY = re.compile(r"\s*(?:- +)*[^\s#{\[][^#]*?:(?: |$)")
_PARENT = re.compile(r"\s*([^#]+?): *(?:[&!]\S+ *)*(?:#.*)?")
_ITEM = re.compile(r"\s*-(?: +|$)")
_TEXT_FOLLOWS = re.compile(r".*: +[|>][-+\d]*")
_NAMING = re.compile(r" {0,4}(?:kind|name|title): +(\S.*)")

_Span = tuple[int, int]


def sectioned(lines: list[str]) -> Iterator[Block]:
    """INI and TOML."""
    starts = [at for at, line in enumerate(lines) if _SECTION.fullmatch(line)]
    for start, stop in pairwise([-1, *starts, len(lines)]):
        if start >= 0:
            yield _heading(lines, start, _SECTION.sub(r"\1", lines[start]), 1)
        yield from _paragraphs(lines, start + 1, stop)


def outlined(lines: list[str], records: Container[int]) -> Iterator[Block]:
    """YAML, by its indentation, since a template does not parse. The entries that start at `records` stay whole."""
    starts = [0, *(at for at, line in enumerate(lines) if at and _NEW_DOCUMENT.match(line))]
    for number, (start, stop) in enumerate(pairwise([*starts, len(lines)]), 1):
        if is_one_of_several := len(starts) > 1:
            names = [named[1] for line in lines[start:stop] if (named := _NAMING.fullmatch(line))]
            title = " ".join(names[:2]) or f"Document {number}"
            yield Block(Kind.HEADING, title, level=1, title=title)
        yield from _entries(lines, (start, stop), 1 + is_one_of_several, records)


def _entries(lines: list[str], span: _Span, level: int, records: Container[int]) -> Iterator[Block]:
    """Those with keys of their own come last, or what follows them would stand under their headings."""
    entries = list(pairwise([*_starts(lines, *span), span[1]]))
    nested = {
        entry: title for entry in entries if entry[0] not in records and (title := _title(lines, *entry))
    }
    for is_plain, run in groupby(entries, lambda entry: entry not in nested and entry[0] not in records):
        spans = list(run)
        if is_plain:
            yield from _paragraphs(lines, spans[0][0], spans[-1][1])
        else:
            yield from (verbatim(Kind.CODE, lines, *each) for each in spans if each not in nested)
    for (start, stop), title in nested.items():
        yield _heading(lines, start, title, level)
        yield from _entries(lines, (start + 1, stop), level + 1, records)


def _starts(lines: list[str], start: int, stop: int) -> list[int]:
    """Of the outermost entries. A list may stand as far left as its key."""
    filled = [at for at in range(start, stop) if lines[at].strip()[:1] not in ("", "#")]
    left = min((indent_of(lines[at]) for at in filled), default=0)
    starts, is_under_a_key = [start], False
    for at in (at for at in filled if indent_of(lines[at]) == left):
        is_item = bool(_ITEM.match(lines[at]))
        if at > start and not (is_item and is_under_a_key):
            starts.append(at)
        is_under_a_key = is_under_a_key if is_item else bool(_PARENT.fullmatch(lines[at]))
    return starts if start < stop else []


def _title(lines: list[str], start: int, stop: int) -> str:
    """Empty unless the entry has keys under it. An item of a list goes by its first line."""
    line = lines[start]
    if _TEXT_FOLLOWS.fullmatch(line) or not any(map(_KEY.match, lines[start + 1 : stop])):
        return ""
    if item := _ITEM.match(line):
        return line[item.end() :].rstrip(": ") or "-"
    return parent[1] if (parent := _PARENT.fullmatch(line)) else ""


def _heading(lines: list[str], at: int, title: str, level: int) -> Block:
    return verbatim(Kind.HEADING, lines, at, at + 1)._replace(level=level, title=title.strip())


def _paragraphs(lines: list[str], start: int, stop: int) -> Iterator[Block]:
    for block in source(lines[start:stop]):
        assert block.lines
        yield block._replace(lines=(block.lines[0] + start, block.lines[1] + start))
