"""HTML as blocks. DOCX, OpenDocument, EPUB and mail are read through here too."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby
from typing import IO, TYPE_CHECKING

from ragctl.contract.blocks import Block, Kind, heading
from ragctl.extract.charset import decode
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.tables import Row, records, table_blocks

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

_NOT_CONTENT = """
    script, style, noscript, template, svg, iframe, select, nav, rt, rp, annotation, body > footer,
    [hidden]:not([role=tabpanel], [hidden=until-found]),
    [role=navigation], [role=search], [role=contentinfo], button:not(:is(h1, h2, h3, h4, h5, h6, dt) *),
    .navheader, .navfooter, .navbar, .navbox, .breadcrumb, .breadcrumbs, div.toc, div#toc, div#footer,
    a.headerlink, a.id_link, .mw-editsection, .mw-portlet, sup.reference"""
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_CONTAINERS = frozenset(
    """address article aside blockquote body caption center dd details dialog div dl fieldset figcaption
    figure footer form header hgroup hr legend li main p section summary tbody td tfoot th thead tr""".split()  # noqa: SIM905
)
_STRUCTURES = _CONTAINERS | {*_HEADINGS, "dt", "pre", "ol", "ul", "table"}
_ASIDES = {"note", "tip", "warning", "caution", "important"}  # DocBook heads these with an h3
_SELF_CLOSED = re.compile(r"<(title|script|style|textarea|iframe|a)\b([^<>]*)/>")
_BREAK = "\0"  # stands for <br> while whitespace is collapsed: the parser lets no NUL through
_MAX_SPAN = 100
_OPENING = rb"(?i)(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype html|html)"


@register("html", suffixes="html htm xhtml", resembles=_OPENING)
def read_html(file: IO[bytes], options: Options) -> Iterator[Block]:
    tree = _parse(decode(file.read(), options.encoding, markup=True))
    blocks = _content(tree)
    title = tree.css_first("head > title")
    if title and not any(block.level == 1 for block in blocks):
        named = heading(title.text())
        if not blocks or blocks[0].title != named.title:
            yield named
    yield from blocks


def html_blocks(markup: str) -> list[Block]:
    return _content(_parse(markup))


def _parse(markup: str) -> LexborHTMLParser:
    from selectolax.lexbor import LexborHTMLParser

    # To an HTML parser, XHTML's <title/> never closes and swallows the page.
    return LexborHTMLParser(_SELF_CLOSED.sub(r"<\1\2></\1>", markup))


def _content(tree: LexborHTMLParser) -> list[Block]:
    for node in reversed(tree.css(_NOT_CONTENT)):  # children first: a removed node must not be touched again
        node.decompose(recursive=False)
    mains = tree.css("main") or tree.css("[role=main]")
    root = mains[0] if len(mains) == 1 else tree.body
    return _blocks(root) if root else []


def _blocks(parent: LexborNode) -> list[Block]:
    blocks: list[Block] = []
    for inline, parts in groupby(_parts(parent, []), key=lambda part: isinstance(part, str)):
        if inline:
            lines = (" ".join(line.split()) for line in "".join(map(str, parts)).split(_BREAK))
            texts = "\n".join(lines).replace("\xad", "").split("\n\n")
            blocks += [Block(Kind.PROSE, text.strip()) for text in texts]
        else:
            blocks += [block for part in parts if not isinstance(part, str) for block in _structure(part)]
    return [block for block in blocks if block.text]


def _parts(parent: LexborNode, found: list[str | LexborNode]) -> list[str | LexborNode]:
    """The text and the structural elements under `parent`, looking through inline elements."""
    for node in parent.iter(include_text=True):
        if node.is_text_node:
            found.append(node.text_content or "")
        elif node.tag == "br":
            found.append(_BREAK)
        elif node.tag in _STRUCTURES:
            found.append(node)
        else:
            _parts(node, found)
    return found


def _structure(node: LexborNode) -> list[Block]:
    tag = node.tag
    if tag in _HEADINGS:
        aside = node.parent is not None and node.parent.attributes.get("class") in _ASIDES
        return [Block(Kind.PROSE, _words(node)) if aside else heading(_words(node), _HEADINGS[tag])]
    if tag == "dt":
        return [Block(Kind.TERM, _words(node))]
    if tag == "pre":
        for line_break in node.css("br"):
            line_break.replace_with("\n")
        return [Block(Kind.CODE, node.text().strip("\n").rstrip())]
    # A list or table with headings inside lays out a page.
    if tag in _CONTAINERS or node.css_first("h1, h2, td h3, li > h3"):
        return _blocks(node)
    return _table(node) if tag == "table" else [_list(node)]


def _words(node: LexborNode) -> str:
    return " ".join(word for block in _blocks(node) for word in block.text.split())


def _list(node: LexborNode) -> Block:
    start = node.attributes.get("start") or ""
    number = int(start) if start.isdecimal() else 1
    lines = []
    for part in _parts(node, []):
        blocks = (
            [Block(Kind.PROSE, part.strip(_BREAK).strip())] if isinstance(part, str) else _structure(part)
        )
        text = "\n".join(block.text for block in blocks).replace("\n", "\n  ")
        if text and not isinstance(part, str) and part.tag == "li":
            lines.append(f"{number}. {text}" if node.tag == "ol" else f"- {text}")
            number += 1
        elif text:
            lines.append(f"  {text}")
    return Block(Kind.LIST, "\n".join(lines))


def _table(table: LexborNode) -> list[Block]:
    sections = [table, *_children(table, "thead", "tbody", "tfoot")]
    rows = [
        cells
        for section in sections
        for row in _children(section, "tr")
        if (cells := _children(row, "td", "th"))
    ]
    for_layout = not table.css_first("th") and table.css_first("td table, pre")
    if for_layout or len(rows) < 2 or all(len(row) == 1 for row in rows):
        return _blocks(table)
    blocks = [Block(Kind.PROSE, _words(caption)) for caption in _children(table, "caption")]
    depth = next(
        (at for at, row in enumerate(rows) if any(cell.tag == "td" and cell.text().strip() for cell in row)),
        0,
    )
    if depth and any(len(row) > 1 for row in rows[:depth]):
        columns = zip(*_grid(rows[:depth], repeat_across=True), strict=False)
        names = [" ".join(dict.fromkeys(column)).strip() for column in columns]
        return [*blocks, *records(Row(names), map(Row, _grid(rows[depth:])))]
    grid = _grid(rows)
    if any([cell.tag for cell in row] == ["th", "td"] for row in rows):  # labels down the side
        return [*blocks, *(Block(Kind.ROW, ": ".join(filter(None, cells))) for cells in grid)]
    return [*blocks, *table_blocks(map(Row, grid))]


def _grid(rows: list[list[LexborNode]], *, repeat_across: bool = False) -> list[list[str]]:
    """Cells by position. One that spans rows is repeated in each, so that every record is whole."""
    grid: list[dict[int, str]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in grid[top]:
                column += 1
            text = _words(cell)
            for covered in grid[top : top + _span(cell, "rowspan")]:
                for offset in range(_span(cell, "colspan")):
                    covered[column + offset] = text if repeat_across or not offset else ""
    width = max(max(cells) for cells in grid) + 1
    return [[cells.get(column, "") for column in range(width)] for cells in grid]


def _span(cell: LexborNode, attribute: str) -> int:
    value = cell.attributes.get(attribute) or ""
    return min(max(int(value), 1), _MAX_SPAN) if value.isdecimal() else 1


def _children(node: LexborNode, *tags: str) -> list[LexborNode]:
    return [child for child in node.iter() if child.tag in tags]
