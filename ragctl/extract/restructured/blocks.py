"""docutils' tree as blocks."""

import re
from collections.abc import Iterator

from docutils import nodes

from ragctl.contract.blocks import Block, Kind, heading
from ragctl.extract.structure.lines import as_item, joined
from ragctl.extract.structure.tables import Row, merged_down, table_blocks

_TARGET = re.compile(r"^[~!]|\s*<[^<>]*>$")  # of a Sphinx role
_ERROR = 3  # from this level, the message holds text that is nowhere else


def blocks_in(parent: nodes.Element, level: int = 0) -> Iterator[Block]:
    for node in parent.children:
        if isinstance(node, nodes.Element) and not isinstance(node, nodes.Invisible | nodes.image):
            yield from _blocks(node, level)


def _blocks(node: nodes.Element, level: int) -> Iterator[Block]:
    match node:
        case nodes.title() if isinstance(node.parent, nodes.section):
            yield heading(_words(node), level)._replace(
                lines=(node.line and (node.line - 1, node.line)) or None
            )
        case nodes.FixedTextElement():
            yield Block(Kind.CODE, node.astext(), _lines(node))
        case nodes.TextElement():
            yield Block(Kind.PROSE, _words(node), _lines(node))
        case nodes.system_message():
            kept = node.findall(nodes.literal_block) if node["level"] >= _ERROR else ()
            yield from (Block(Kind.CODE, text.astext(), _lines(text, node.get("line"))) for text in kept)
        case nodes.bullet_list() | nodes.enumerated_list():
            yield _list(node)
        case nodes.definition_list_item() | nodes.option_list_item() | nodes.field():
            yield from _described(node)
        case nodes.footnote() | nodes.citation():
            note = joined(Kind.PROSE, blocks_in(node))
            yield note._replace(text=re.sub(r"^(\S+)\s+", r"[\1] ", note.text))
        case nodes.table():
            yield from _table(node)
        case _:
            inside = list(blocks_in(node, level + isinstance(node, nodes.section)))
            if inside and isinstance(node, nodes.Admonition) and not isinstance(node, nodes.admonition):
                inside[0] = inside[0]._replace(text=f"{node.tagname.capitalize()}: {inside[0].text}")
            yield from inside


def _words(node: nodes.Node) -> str:
    if isinstance(node, nodes.footnote_reference | nodes.citation_reference):
        return f"[{node.astext()}]"
    if isinstance(node, nodes.inline):
        return _TARGET.sub("", node.astext()) or node.astext()
    if isinstance(node, nodes.Text | nodes.option_group):
        return node.astext()
    return "" if isinstance(node, nodes.image | nodes.system_message) else "".join(map(_words, node.children))


def _lines(node: nodes.Element, line: int | None = None) -> tuple[int, int] | None:
    first = node.line or line or next((inner.line for inner in node.parent.findall() if inner.line), None)
    return (first, first + (node.rawsource or node.astext()).count("\n")) if first else None


def _list(node: nodes.Element) -> Block:
    items = []
    for number, item in enumerate(node.children, node.get("start", 1)):
        assert isinstance(item, nodes.Element)
        block = joined(Kind.LIST, blocks_in(item))
        marker = f"{number}." if isinstance(node, nodes.enumerated_list) else "-"
        items += [block._replace(text=as_item(marker, block.text))] * bool(block.text)
    return joined(Kind.LIST, items)


def _described(node: nodes.Element) -> Iterator[Block]:
    *names, description = node.children
    assert isinstance(description, nodes.Element)
    assert isinstance(names[0], nodes.Element)
    text, lines = " : ".join(map(_words, names)), _lines(names[0])
    yield Block(Kind.TERM, text, lines, title=text)
    yield from (block._replace(depth=block.depth + 1) for block in blocks_in(description))


def _table(table: nodes.table) -> Iterator[Block]:
    group = next(child for child in table.children if isinstance(child, nodes.tgroup))
    parts = [part for part in group.children if isinstance(part, nodes.thead | nodes.tbody)]
    texts: dict[tuple[int, int], str] = {}
    rows = []
    for top, row in enumerate(row for part in parts for row in part.children):
        lines: list[int] = []
        for entry in row.children:
            assert isinstance(entry, nodes.Element)
            blocks, left = (
                list(blocks_in(entry)),
                next(at for at in range(group["cols"] + 1) if (top, at) not in texts),
            )
            lines += [line for block in blocks for line in block.lines or ()]
            text = " ".join(block.text for block in blocks)
            for down in range(entry.get("morerows", 0) + 1):
                columns = range(left, left + entry.get("morecols", 0) + 1)
                texts |= {(top + down, at): merged_down(text) if down else text for at in columns}
        cells = [texts.get((top, at), "") for at in range(group["cols"])]
        start = table.line or 1  # the cells of a csv-table do not know their lines
        rows.append(Row(cells, (max(min(lines), start), max(*lines, start)) if lines else None))
    caption = " ".join(_words(title) for title in table.children if isinstance(title, nodes.title))
    return table_blocks(rows, caption=caption, header_rows=len(parts[0].children) if parts[1:] else None)
