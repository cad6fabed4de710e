"""The text of an OpenDocument file as it is printed with every tracked change accepted."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from xml.etree.ElementTree import Element as Node
from zipfile import ZipFile

from ragctl.contract.blocks import Block
from ragctl.extract.structure.properties import modified
from ragctl.extract.word import elements
from ragctl.extract.word.elements import PAGE_NUMBER, Element, Grid, Item, Paragraph, Role, Span, words_of
from ragctl.extract.word.equations import mathml
from ragctl.extract.word.flow import document_blocks
from ragctl.extract.word.numbering import BULLET, Counter, Level
from ragctl.extract.word.package import integer, part
from ragctl.extract.word.symbols import as_drawn, check_box

Look = dict[str, str]

_NOT_PRINTED = {
    *("tracked-changes", "table-of-content", "illustration-index", "table-index", "alphabetical-index"),
    *("binary-data", "image", "forms", "number", "title", "desc", "hidden-text", "ruby-text"),
}
_CHARACTERS = {"tab": "\t", "line-break": "\n", "page-number": PAGE_NUMBER, "page-count": PAGE_NUMBER}
_NUMBER_STYLES = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman", "": "none"}
_OUTLINE = "Outline"
_MAX_REPEATS = 100


def odf_blocks(archive: ZipFile) -> Iterator[Block]:
    content, styles = part(archive, "content.xml"), part(archive, "styles.xml")
    yield from modified(archive)
    # The two parts name their automatic styles separately.
    reader, margins = _Reader(archive, styles, content), _Reader(archive, styles)
    for text in content.iterfind("body/text"):
        placed = styles.findall("master-styles/master-page/*")
        shown = [node for node in placed if node.get("display") != "false"]
        headers, footers = (
            [element for node in shown if node.tag.startswith(name) for element in margins.story(node)]
            for name in ("header", "footer")
        )
        yield from document_blocks(reader.story(text), headers, footers)
    for page, slide in enumerate(content.iterfind("body/presentation/page"), 1):
        yield from (block._replace(page=page) for block in document_blocks(reader.story(slide)))


@dataclass
class _Line:
    """A paragraph while it is being read."""

    spans: list[Span] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    boxes: list[Element] = field(default_factory=list)


class _Reader:
    def __init__(self, archive: ZipFile, *parts: Node) -> None:
        self._archive = archive
        self._styles = {node.get("name", ""): node for root in parts for node in root.iterfind("*/style")}
        self._looks: dict[str, Look] = {}
        self._lists = {
            node.get("name", _OUTLINE): _levels(node)
            for root in parts
            for node in (*root.iter("list-style"), *root.iter("outline-style"))
        }
        self._ticks = {
            box.get("id"): box.get("current-state", box.get("state")) == "checked"
            for root in parts
            for box in root.iter("checkbox")
        }
        self._counter, self._marks, self._fresh = Counter(), count(1), count()
        self._series: dict[str, str] = {}  # by a list's id, and by a style for the last list that had it

    def story(self, parent: Node) -> list[Element]:
        return [element for node in parent for element in self._elements(node)]

    def _elements(self, node: Node) -> list[Element]:
        if node.tag in _NOT_PRINTED or node.get("display") == "none":
            return []
        if node.tag in ("p", "h"):
            return self._paragraph(node)
        if node.tag == "list":
            return self._list(node)
        if node.tag == "table":
            return [self._table(node)]
        if node.get("class") == "title":  # of a slide
            return [Paragraph(words_of(self.story(node)), outline=1)]
        return self.story(node)

    def _list(self, node: Node, level: int = 0, style: str = "", series: str = "") -> list[Element]:
        first = node.find("*/p")
        implied = "" if first is None else self._look(first.get("style-name", "")).get("list-style-name", "")
        style = node.get("style-name") or style or implied
        if not level:
            continued = node.get("continue-list", style if node.get("continue-numbering") == "true" else None)
            series = self._series.get(continued or "\0") or str(next(self._fresh))
            self._series[node.get("id", style)] = self._series[style] = series
        found = []
        for entry in node:
            for at, child in enumerate(entry):
                if child.tag == "list":
                    found += self._list(child, level + 1, style, series)
                elif at == 0 and entry.tag == "list-item" and child.tag in ("p", "h"):
                    found += self._paragraph(child, self._item(entry, series, style, level))
                else:
                    found += self._elements(child)
        return found

    def _item(self, node: Node, series: str, style: str, level: int) -> Item | None:
        levels = self._lists.get(style, {})
        if "start-value" in node.attrib and level in levels:
            levels = levels | {level: levels[level]._replace(start=integer(node.get("start-value")))}
            self._counter.restart(series, level)
        item = self._counter.next(series, levels, level)
        return item if item.label else None

    def _table(self, table: Node) -> Grid:
        headers = table.findall("table-header-rows/table-row")
        rows: list[list[list[Element]]] = []
        covered: dict[tuple[int, int], list[Element]] = {}
        for top, row in enumerate(_rows(table)):
            cells: list[list[Element]] = []
            for cell in row:
                content = covered.pop((top, len(cells)), []) if cell.tag != "table-cell" else self.story(cell)
                for down in range(_repeats(cell, "number-rows-spanned")):
                    for across in range(_repeats(cell, "number-columns-spanned")):
                        covered[top + down, len(cells) + across] = content
                for _ in range(_repeats(cell, "number-columns-repeated")):
                    cells.append(covered.pop((top, len(cells)), content))
            rows.append(cells)
        return Grid(rows, len(headers))

    def _paragraph(self, node: Node, item: Item | None = None) -> list[Element]:
        look, line = self._look(node.get("style-name", "")), _Line()
        self._inline(node, line, look)
        outline = integer(node.get("outline-level"), 1) if node.tag == "h" else 0
        unnumbered = node.get("is-list-header") == "true" or look.get("list-style-name") == ""
        if outline and not item and _OUTLINE in self._lists and not unnumbered:
            item = self._item(node, _OUTLINE, _OUTLINE, outline - 1)
        role = elements.role_of(look["role"]) if "role" in look else Role.BODY
        return [elements.paragraph(line.spans, role, outline, item, line.notes), *line.boxes]

    def _inline(self, parent: Node, line: _Line, look: Look) -> None:
        line.spans += _spans(parent.text, look)
        for node in parent:
            if node.tag == "note":
                mark = f"[{next(self._marks)}]"
                line.spans.append(Span(mark, bold=True))  # so that a bold line stays wholly bold
                line.notes.append(f"{mark} {words_of(self.story(node))}")
            elif node.tag == "annotation":
                line.notes.append(elements.comment(words_of(self.story(node)), node.findtext("creator", "")))
            elif (text := self._text(node)) is not None:
                line.spans += [span._replace(text=text) for span in _spans(" ", look)]
            elif node.tag in ("frame", "custom-shape", "g"):
                line.boxes += self.story(node)
            elif node.tag not in _NOT_PRINTED or node.tag == "title":  # here, the document's title as a field
                self._inline(node, line, look | self._look(node.get("style-name", "")))
            line.spans += _spans(node.tail, look)

    def _text(self, node: Node) -> str | None:
        if node.tag == "s":
            return " " * _repeats(node, "c")
        if node.tag == "control" and node.get("control") in self._ticks:
            return check_box(self._ticks[node.get("control")])
        if node.tag == "fieldmark" and node.get("type", "").endswith("FORMCHECKBOX"):
            return check_box(node.find("param[@name='Checkbox_Checked'][@value='true']") is not None)
        if node.tag == "frame" and (embedded := node.find("object")) is not None:
            inside = part(self._archive, posixpath.normpath(f"{embedded.get('href')}/content.xml"))
            return mathml(inside) if inside.tag == "math" else ""
        return _CHARACTERS.get(node.tag)

    def _look(self, name: str) -> Look:
        if name not in self._looks:
            self._looks[name] = {}  # ends a cycle
            style = self._styles.get(name, Node("style"))
            look = dict(self._look(style.get("parent-style-name", "")))
            for node in (style, *style.iterfind("text-properties")):
                look |= node.attrib
            if elements.role_of(shown := name.replace("_20_", " ")) is not Role.BODY:
                look["role"] = shown
            self._looks[name] = look
        return self._looks[name]


def _spans(text: str | None, look: Look) -> list[Span]:
    if not text or look.get("text-line-through-style", "none") != "none" or look.get("display") == "none":
        return []
    position = look.get("text-position", "0")
    shift = -1 if position.startswith(("sub", "-")) else 0 if position.startswith("0") else 1
    size = integer(re.split(r"\.|pt", look.get("font-size", ""))[0])
    text = as_drawn(text.replace("\n", " "), look.get("font-name", ""))
    return [Span(text, look.get("font-weight") in ("bold", "700"), shift, size)]


def _rows(parent: Node) -> Iterator[Node]:
    for node in parent:
        yield from [node] if node.tag == "table-row" else _rows(node)


def _repeats(node: Node, attribute: str) -> int:
    return min(integer(node.get(attribute)) or 1, _MAX_REPEATS)


def _levels(style: Node) -> dict[int, Level]:
    levels = {}
    for node in style:
        depth = min(integer(node.get("level"), 1), 9)
        if node.tag in ("list-level-style-number", "outline-level-style"):
            shown = range(max(depth - integer(node.get("display-levels"), 1), 0) + 1, depth + 1)
            numbers = ".".join(f"%{at}" for at in shown)
            pattern = f"{node.get('num-prefix', '')}{numbers}{node.get('num-suffix', '')}"
            spelling = _NUMBER_STYLES.get(node.get("num-format", "1"), "decimal")
            start = integer(node.get("start-value"), 1)
            levels[depth - 1] = Level("" if spelling == "none" else pattern, spelling, start)
        else:
            levels[depth - 1] = Level(BULLET)
    return levels
