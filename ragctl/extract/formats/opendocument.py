"""OpenDocument texts and presentations, by way of HTML. Footnotes come last."""

from collections.abc import Iterator
from html import escape
from typing import IO
from xml.etree.ElementTree import Element, fromstring
from zipfile import ZipFile

from ragctl.contract.blocks import Block
from ragctl.extract.formats.webpage import html_blocks
from ragctl.extract.registry import Options, register

_AS_HTML = {"p": "p", "list": "ul", "list-item": "li", "table": "table", "table-row": "tr"}
_AS_SPACE = {"s": " ", "tab": " ", "line-break": "<br>"}
_NOT_CONTENT = {"tracked-changes", "annotation", "table-of-content", "note", "binary-data", "image"}


@register("opendocument", suffixes="odt odp", container="zip", marker=r".*opendocument\.(text|presentation)")
def read_opendocument(file: IO[bytes], options: Options) -> Iterator[Block]:
    archive = ZipFile(file)
    content = fromstring(archive.read("content.xml"))
    numbered = {
        _attribute(style, "name")
        for part in (
            content,
            *(fromstring(archive.read(name)) for name in archive.namelist() if name == "styles.xml"),
        )
        for style in part.iterfind(".//{*}list-style")
        if len(style) and _name(style[0].tag) == "list-level-style-number"
    }
    for text in content.iterfind("{*}body/{*}text"):
        notes = text.findall(".//{*}note-body")
        yield from html_blocks("".join(_html(part, numbered) for part in (text, *notes)))
    for page, slide in enumerate(content.iterfind("{*}body/{*}presentation/{*}page"), 1):
        yield from (block._replace(page=page) for block in html_blocks(_html(slide, numbered)))


def _html(element: Element, numbered: set[str]) -> str:
    name = _name(element.tag)
    if name in _NOT_CONTENT:
        return ""
    if name in _AS_SPACE:
        return _AS_SPACE[name]
    inner = escape(element.text or "") + "".join(
        _html(child, numbered) + escape(child.tail or "") for child in element
    )
    if name == "h" or _attribute(element, "class") == "title":
        level = min(int(_attribute(element, "outline-level") or 1), 6)
        return f"<h{level}>{inner}</h{level}>"
    if name in ("table-cell", "covered-table-cell"):
        return f"<td>{inner}</td>" * min(int(_attribute(element, "number-columns-repeated") or 1), 100)
    tag = "ol" if name == "list" and _attribute(element, "style-name") in numbered else _AS_HTML.get(name)
    return f"<{tag}>{inner}</{tag}>" if tag else inner


def _name(qualified: str) -> str:
    return qualified.rpartition("}")[2]


def _attribute(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if _name(key) == name), "")
