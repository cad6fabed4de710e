"""Turns markdown-it's tree into blocks."""

import re
from collections.abc import Iterable, Iterator, Sequence

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node
from markdown_it.utils import EnvType
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.footnote import footnote_plugin

from ragctl.contract.blocks import Block, Kind, heading
from ragctl.extract.hypertext.flow import markup_blocks
from ragctl.extract.markdown.callouts import callout_plugin
from ragctl.extract.markdown.inline import shown
from ragctl.extract.structure.lines import as_item, joined
from ragctl.extract.structure.tables import Row, table_blocks

_PARSER = (
    MarkdownIt("commonmark", {"maxNesting": 60})
    .enable(["table", "strikethrough"])
    .disable("inline")  # run later, and only on text that has markup
    .use(admon_plugin)
    .use(callout_plugin)
    .use(deflist_plugin)
    .use(footnote_plugin, inline=False, move_to_end=False)
)
_HEADING_ID = re.compile(r"\{#[^{}]*\}$")
_TASK = re.compile(r"\[([ xX])\] ")
_LINK_WITHIN_PAGE = re.compile(r"\[[^\n]*\]\(#[^()\s]*\)")
# A line that is all bold or all code, with more lines under it.
_TERM_LINE = re.compile(r"(?:\*\*[^*\n]{1,200}\*\*|`[^`\n]{1,80}`(?=  |<a ))(?:<a [^<>\n]*></a>| )*\n")
_CALLOUT = re.compile(r"(?i)(?:note|tip|important|warning|caution|example)s?\b|to ")


def parse(text: str) -> list[Block]:
    env: EnvType = {}
    return list(_Document(env).blocks(Node(_PARSER.parse(text, env)).children))


class _Document:
    def __init__(self, env: EnvType) -> None:
        self._env = env

    def blocks(self, nodes: Sequence[Node]) -> Iterator[Block]:
        folds = 0  # the <details> elements that are open, with Markdown inside them
        for node in nodes:
            for block in self._blocks_of(node):
                if block.text:
                    yield block._replace(depth=block.depth + folds) if folds else block
            if node.type == "html_block":
                folds = max(folds + node.content.count("</summary>") - node.content.count("</details>"), 0)

    def _blocks_of(self, node: Node) -> Sequence[Block]:
        match node.type:
            case "heading":
                title = _HEADING_ID.sub("", self._words(node))
                return [heading(title, int(node.tag[1]))._replace(lines=_lines(node))]
            case "paragraph" | "admonition_title":
                return self._paragraph(node)
            case "fence" | "code_block":
                return [_placed(Kind.CODE, node.content, _lines(node)[0] + (node.type == "fence"))]
            case "bullet_list" | "ordered_list":
                return [] if _is_contents(node) else [self._list(node)]
            case "table":
                return self._table(node)
            case "html_block" | "callout":
                return [block._replace(lines=_lines(node)) for block in self._embedded(node)]
            case "dt":
                term = _placed(Kind.TERM, self._words(node), _lines(node)[0])
                return [term._replace(title=term.text)]
            case "dd":
                return [block._replace(depth=block.depth + 1) for block in self.blocks(node.children)]
            case "footnote_reference":
                note = joined(Kind.PROSE, self.blocks(node.children))
                return [note._replace(text=note.text and f"[{node.meta['label']}] {note.text}")]
        return list(self.blocks(node.children))

    def _embedded(self, node: Node) -> Iterable[Block]:
        if node.type == "html_block":
            return markup_blocks(node.content)
        return self.blocks(Node(_PARSER.parse(node.content, self._env)).children)

    def _words(self, node: Node) -> str:
        return shown(node.children[0].content, _PARSER, self._env) if node.children else ""

    def _paragraph(self, node: Node) -> list[Block]:
        text, first = self._words(node), _lines(node)[0]
        term, _, description = text.partition("\n")
        if description and _TERM_LINE.match(node.children[0].content) and not _CALLOUT.match(term):
            described = _placed(Kind.PROSE, description, first + 1, _lines(node)[1])._replace(depth=1)
            return [_placed(Kind.TERM, term, first)._replace(title=term.removesuffix(":")), described]
        return [_placed(Kind.PROSE, text, first, _lines(node)[1])]

    def _list(self, node: Node) -> Block:
        items = []
        for number, child in enumerate(node.children, int(node.attrs.get("start", 1))):
            item = joined(Kind.LIST, self.blocks(child.children))
            if text := item.text:
                if task := _TASK.match(text):
                    text = ("☐ " if task[1] == " " else "☒ ") + text[task.end() :]
                marker = f"{number}." if node.type == "ordered_list" else "-"
                items.append(item._replace(text=as_item(marker, text)))
        return joined(Kind.LIST, items)

    def _table(self, node: Node) -> list[Block]:
        rows = [
            Row([self._words(cell) for cell in row.children], _lines(row))
            for section in node.children
            for row in section.children
        ]
        # The syntax demands a header, so a table that has none leaves it empty.
        has_header = any(rows[0].cells) and len(rows) > 1
        return list(table_blocks(rows, header_rows=1 if has_header else None))


def _lines(node: Node) -> tuple[int, int]:
    start, stop = node.map or (0, 1)
    return start + 1, max(stop, start + 1)


def _placed(kind: Kind, text: str, first: int, limit: int | None = None) -> Block:
    """`text`, which starts on line `first`, without the empty lines around it."""
    first += len(text) - len(text.lstrip("\n"))
    text = text.lstrip("\n").rstrip()
    last = first + text.count("\n")
    return Block(kind, text, (first, last) if limit is None else (min(first, limit), limit))


def _is_contents(node: Node) -> bool:
    runs = (part.content for part in node.walk() if part.type == "inline")
    return len(node.children) > 1 and all(_LINK_WITHIN_PAGE.fullmatch(run) for run in runs)
