"""The text of a DOCX file as it is printed with every tracked change accepted."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element as Node
from zipfile import ZipFile

from ragctl.contract.blocks import Block
from ragctl.extract.structure.properties import modified
from ragctl.extract.word import elements
from ragctl.extract.word.docx_styles import Lists, Properties, Styles, is_on, outline_level, properties
from ragctl.extract.word.elements import PAGE_NUMBER, Element, Grid, Role, Span, words_of
from ragctl.extract.word.equations import office_math
from ragctl.extract.word.flow import document_blocks
from ragctl.extract.word.package import integer, part
from ragctl.extract.word.symbols import as_drawn, check_box

_NOT_PRINTED = {"del", "moveFrom", "pPr", "rPr", "sdtPr", "sdtEndPr", "tblPr", "tcPr", "trPr", "sectPr", "rt"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "pgNum": PAGE_NUMBER}
_SHIFTS = {"superscript": 1, "subscript": -1}
_MAX_COLUMNS = 64  # as in Word
_MAX_OPEN_RANGES = 8


def docx_blocks(archive: ZipFile) -> Iterator[Block]:
    main = next(name for name in archive.namelist() if re.fullmatch(r"word/document[^/]*\.xml", name))
    document = part(archive, main)
    reader = _Reader(archive)
    body = reader.story(document)
    links = part(archive, f"word/_rels/{posixpath.basename(main)}.rels")
    targets = {link.get("Id"): posixpath.join("/word", link.get("Target", "")) for link in links}

    def margin(reference: str) -> list[Element]:
        names = dict.fromkeys(targets.get(node.get("id"), "/")[1:] for node in document.iter(reference))
        return [element for name in names for element in reader.story(part(archive, name))]

    yield from modified(archive)
    yield from document_blocks(body, margin("headerReference"), margin("footerReference"))


@dataclass
class _Line:
    """A paragraph while it is being read."""

    look: Properties  # what its runs inherit
    spans: list[Span] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    boxes: list[Element] = field(default_factory=list)
    fields: list[str] = field(default_factory=list)  # the instructions of those that are open
    links_to_heading: bool = False


class _Reader:
    def __init__(self, archive: ZipFile) -> None:
        self._styles = Styles(part(archive, "word/styles.xml"))
        self._lists = Lists(part(archive, "word/numbering.xml"), self._styles)
        self._notes = {
            (f"{kind}Reference", node.get("id")): node
            for kind in ("footnote", "endnote", "comment")
            for node in part(archive, f"word/{kind}s.xml")
        }
        self._marks = 0
        self._commented: dict[str | None, list[Span]] = {}  # the text that each comment is about
        self._open_ranges: dict[str | None, list[Span]] = {}

    def story(self, parent: Node) -> list[Element]:
        found: list[Element] = []
        for node in _within(parent, "p", "tbl"):
            found += self._paragraph(node) if node.tag == "p" else [self._table(node)]
        return found

    def _table(self, table: Node) -> Grid:
        rows: list[list[list[Element]]] = []
        header_rows = 0
        for row in _within(table, "tr"):
            about = properties(row.find("trPr"))
            if "del" in about:
                continue
            header_rows += is_on(about, "tblHeader") and header_rows == len(rows)
            cells: list[list[Element]] = [[]] * min(integer(about.get("gridBefore")), _MAX_COLUMNS)
            for cell in _within(row, "tc"):
                about = properties(cell.find("tcPr"))
                if about.get("vMerge", "restart") != "restart" and rows and len(cells) < len(rows[-1]):
                    content = rows[-1][len(cells)]
                elif about.get("hMerge", "restart") != "restart" and cells:
                    content = cells[-1]
                else:
                    content = self.story(cell)
                cells += [content] * min(integer(about.get("gridSpan")) or 1, _MAX_COLUMNS)
            rows.append(cells)
        return Grid(rows, header_rows)

    def _paragraph(self, node: Node) -> list[Element]:
        own = properties(node.find("pPr"))
        style = own.get("pStyle", "Normal")
        about = self._styles.paragraph(style) | own
        line = _Line(self._styles.defaults | self._styles.run(style))
        self._inline(node, line, line.look)
        mark = line.look | properties(node.find("pPr/rPr"))
        item = None if is_on(mark, "del", "moveFrom", "vanish") else self._lists.next(about)
        role = elements.role_of(about["role"]) if "role" in about else Role.BODY
        if line.links_to_heading and re.search(r"\t\w+$", elements.joined(line.spans)):
            role = Role.CONTENTS
        return [elements.paragraph(line.spans, role, outline_level(about), item, line.notes), *line.boxes]

    def _inline(self, parent: Node, line: _Line, look: Properties) -> None:
        for node in _printed(parent):
            tag = node.tag
            if tag == "r":
                own = properties(node.find("rPr"))
                look_of_run = line.look | self._styles.run(own.get("rStyle", "")) | own if own else line.look
                self._inline(node, line, look_of_run)
            elif tag == "txbxContent":
                line.boxes += self.story(node)
            elif tag in ("fldChar", "instrText", "fldSimple"):
                self._field(node, line, look)
            elif tag.startswith("commentRange"):
                self._range(node)
            elif tag in ("footnoteReference", "endnoteReference", "commentReference"):
                self._note(node, line, look)
            elif (text := _text(node, look)) is not None:
                self._write(text, line, look)
            else:
                line.links_to_heading |= node.get("anchor", "").startswith("_Toc")
                self._inline(node, line, look)

    def _write(self, text: str, line: _Line, look: Properties) -> None:
        if _is_gone(look):
            return
        if not any(map(elements.is_page_field, line.fields)):
            shift = _SHIFTS.get(look.get("vertAlign", ""), 0)
            line.spans.append(span := Span(text, is_on(look, "b"), shift, integer(look.get("sz"))))
            for spans in self._open_ranges.values():
                spans.append(span)

    def _field(self, node: Node, line: _Line, look: Properties) -> None:
        if node.tag == "fldSimple":
            line.fields.append(node.get("instr", ""))
            self._inline(node, line, look)
        elif node.get("fldCharType") == "begin":
            line.fields.append("")
            self._write(_form_value(node), line, look)
        elif node.tag == "instrText" and line.fields:
            line.fields[-1] += node.text or ""
        if line.fields and (node.tag == "fldSimple" or node.get("fldCharType") == "end"):
            instruction = line.fields.pop()
            line.links_to_heading |= "PAGEREF _Toc" in instruction
            if elements.is_page_field(instruction):
                line.spans.append(Span(PAGE_NUMBER))

    def _range(self, node: Node) -> None:
        key = node.get("id")
        if node.tag == "commentRangeEnd":
            self._commented[key] = self._open_ranges.pop(key, [])
        elif len(self._open_ranges) < _MAX_OPEN_RANGES:
            self._open_ranges[key] = []

    def _note(self, reference: Node, line: _Line, look: Properties) -> None:
        key = reference.get("id")
        note = self._notes.pop((reference.tag, key), None)  # taken, so that one that cites itself ends
        if note is None or _is_gone(look):
            return
        suspended, self._open_ranges = self._open_ranges, {}
        text = words_of(self.story(note))
        self._open_ranges = suspended
        if note.tag == "comment":
            about = elements.joined(self._commented.pop(key, []) or line.spans)
            line.notes.append(elements.comment(text, note.get("author", ""), about))
        else:
            self._marks += 1
            line.spans.append(Span(f"[{self._marks}]", is_on(look, "b")))
            line.notes.append(f"[{self._marks}] {text}")


def _is_gone(look: Properties) -> bool:
    return is_on(look, "strike", "dstrike", "vanish")


def _printed(parent: Node) -> list[Node]:
    if parent.tag == "AlternateContent":  # the same thing, for newer and for older programs
        return parent[:1]
    if parent.tag == "sdt":
        is_contents = properties(parent.find("sdtPr/docPartObj")).get("docPartGallery") == "Table of Contents"
        if is_contents or is_on(properties(parent.find("sdtPr")), "showingPlcHdr"):
            return parent.findall("sdtContent/tc")  # an unfilled cell still takes its column
    return [node for node in parent if node.tag not in _NOT_PRINTED]


def _within(parent: Node, *tags: str) -> Iterator[Node]:
    """Children, looking through content controls and other wrappers."""
    for node in _printed(parent):
        if node.tag in tags:
            yield node
        else:
            yield from _within(node, *tags)


def _text(node: Node, look: Properties) -> str | None:
    if node.tag == "t":
        return as_drawn(node.text or "", look.get("font", ""))
    if node.tag == "sym":
        return as_drawn(chr(int(node.get("char", "20"), 16)), node.get("font", ""))
    if node.tag in ("oMath", "oMathPara"):
        return office_math(node)
    if node.tag == "sdt" and (box := node.find("sdtPr/checkbox")) is not None:
        return check_box(is_on(properties(box), "checked"))
    return _CHARACTERS.get(node.tag)


def _form_value(start: Node) -> str:
    """The older form fields keep a tick or a choice in their settings, and no text."""
    if (box := start.find("ffData/checkBox")) is not None:
        about = properties(box)
        return check_box(is_on(about, "checked" if "checked" in about else "default"))
    choices = [entry.get("val", "") for entry in start.iterfind("ffData/ddList/listEntry")]
    about = properties(start.find("ffData/ddList"))
    return "".join(choices[integer(about.get("result", about.get("default"))) :][:1])
