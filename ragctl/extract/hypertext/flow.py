"""Walks a page's elements, and makes blocks of its headings, paragraphs, lists and terms."""

import re
from collections.abc import Iterable
from itertools import groupby

from selectolax.lexbor import LexborNode

from ragctl.contract.blocks import Block, Kind, heading
from ragctl.extract.hypertext.content import content, is_contents, parse
from ragctl.extract.hypertext.tables import ADMONITIONS, caption_of, read_table
from ragctl.extract.structure.lines import as_item
from ragctl.extract.structure.scripts import subscript, superscript

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_CONTAINERS = frozenset(
    """address article aside blockquote body caption center dd div fieldset figcaption figure footer form
    header hgroup hr legend li main p section summary tbody td tfoot th thead tr""".split()  # noqa: SIM905
)
_STRUCTURES = _CONTAINERS | {*_HEADINGS, "details", "dl", "dt", "pre", "ol", "ul", "table"}
_BREAK = "\0"  # stands for <br> while whitespace is collapsed: the parser lets no NUL through
_FOOTNOTE_MARK = re.compile(r"\w{1,3}")


def markup_blocks(markup: str) -> list[Block]:
    return blocks_in(root) if (root := content(parse(markup))) else []


def blocks_in(parent: LexborNode) -> list[Block]:
    return _blocks(_parts(parent, []))


def _blocks(parts: Iterable[str | LexborNode]) -> list[Block]:
    blocks: list[Block] = []
    for inline, run in groupby(parts, key=lambda part: isinstance(part, str)):
        if inline:
            lines = (" ".join(line.split()) for line in "".join(map(str, run)).split(_BREAK))
            texts = "\n".join(lines).replace("\xad", "").split("\n\n")
            blocks += [Block(Kind.PROSE, text.strip()) for text in texts]
        else:
            blocks += [block for part in run if not isinstance(part, str) for block in _structure(part)]
    return [block for block in blocks if block.text]


def _parts(parent: LexborNode, found: list[str | LexborNode]) -> list[str | LexborNode]:
    """The text and the structural elements under `parent`, looking through inline elements."""
    for node in parent.iter(include_text=True):
        tag = node.tag
        if node.is_text_node:
            found.append(node.text_content or "")
        elif tag == "br":
            found.append(_BREAK)
        elif tag in _STRUCTURES:
            found.append(node)
        elif tag in ("sup", "sub"):
            found.append(_shifted(node))
        elif tag == "input" and (node.attributes.get("type") or "").lower() in ("checkbox", "radio"):
            found.append(" ☒ " if "checked" in node.attributes else " ☐ ")
        else:
            _parts(node, found)
    return found


def _shifted(node: LexborNode) -> str:
    text = _words(node)
    is_link = node.css_first("a[href*='#']") or (node.parent and node.parent.tag == "a")
    if is_link and node.tag == "sup" and _FOOTNOTE_MARK.fullmatch(text):
        return f"[{text}]"
    shown = text and (superscript if node.tag == "sup" else subscript)(text)
    return shown + " " * node.text()[-1:].isspace()


def _structure(node: LexborNode) -> list[Block]:
    tag = node.tag
    if tag in _HEADINGS:
        # DocBook heads a note with an h3.
        aside = node.parent is not None and node.parent.attributes.get("class") in ADMONITIONS
        return [Block(Kind.PROSE, _words(node)) if aside else heading(_words(node), _HEADINGS[tag])]
    if tag == "dt":
        return [_term([node])]
    if tag == "details":
        return _details(node)
    if tag == "pre":
        for line_break in node.css("br"):
            line_break.replace_with("\n")
        return [Block(Kind.CODE, node.text().strip("\n").rstrip())]
    if tag in _CONTAINERS:
        return _container(node)
    if tag != "table" and is_contents(node):
        return []
    if tag == "dl":
        return _definitions(node)
    if node.css_first("h1, h2, td h3, li > h3, li > details"):  # such a list or table lays out a page
        return blocks_in(node)
    return (read_table(node, _words) or blocks_in(node)) if tag == "table" else [_list(node)]


def _container(node: LexborNode) -> list[Block]:
    """A table's title may stand beside it, in an element that holds them both."""
    if titled := caption_of(node):
        title, table = titled
        if rows := read_table(table, _words, _words(title)):
            title.decompose(recursive=False)
            table.decompose(recursive=False)
            return rows + blocks_in(node)
    return blocks_in(node)


def _words(node: LexborNode) -> str:
    return " ".join(word for block in blocks_in(node) for word in block.text.split())


def _term(names: list[LexborNode]) -> Block:
    texts = [text for name in names if (text := _words(name))]
    return Block(Kind.TERM, "\n".join(texts), title=", ".join(texts))


def _under(term: Block, description: list[Block]) -> list[Block]:
    if not term.text:
        return description
    return [term, *(block if block.level else block._replace(depth=block.depth + 1) for block in description)]


def _definitions(listing: LexborNode) -> list[Block]:
    """Terms that follow one another share the description after them."""
    parts: list[str | LexborNode] = []
    for part in _parts(listing, []):
        # A <div> may group a term with its description.
        parts += _parts(part, []) if not isinstance(part, str) and part.tag == "div" else [part]
    blocks, term = list[Block](), _term([])
    filled = (part for part in parts if not isinstance(part, str) or part.strip())
    for are_names, run in groupby(filled, key=lambda part: not isinstance(part, str) and part.tag == "dt"):
        if are_names:
            term = _term([name for name in run if not isinstance(name, str)])
        else:
            blocks += _under(term, _blocks(run))
            term = _term([])
    return [*blocks, term]


def _details(node: LexborNode) -> list[Block]:
    parts = _parts(node, [])
    summaries = [part for part in parts if not isinstance(part, str) and part.tag == "summary"]
    if not summaries or summaries[0].css_first(", ".join(_HEADINGS)):
        return _blocks(parts)
    return _under(_term(summaries[:1]), _blocks(part for part in parts if part is not summaries[0]))


def _list(node: LexborNode) -> Block:
    number, lines = _number(node, "start", 1), []
    for part in _parts(node, []):
        text = "\n".join(block.text for block in _blocks([part]))
        if text and not isinstance(part, str) and part.tag == "li":
            number = _number(part, "value", number)
            lines.append(as_item(_marker(node, number), text))
            number += 1
        elif text:
            lines.append(as_item(" ", text))
    return Block(Kind.LIST, "\n".join(lines))


def _marker(listing: LexborNode, number: int) -> str:
    style = listing.attributes.get("type")
    if listing.tag != "ol":
        return "-"
    return f"{chr(ord(style) + number - 1)}." if style in ("a", "A") and 0 < number <= 26 else f"{number}."


def _number(node: LexborNode, attribute: str, otherwise: int) -> int:
    value = node.attributes.get(attribute) or ""
    return int(value[:9]) if value.isdecimal() else otherwise
