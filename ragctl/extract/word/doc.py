"""The text of a Word 97-2003 file: one run of characters, in which some end a paragraph, a cell or a field."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import count, pairwise
from typing import TYPE_CHECKING

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.word import elements
from ragctl.extract.word.doc_file import DEF_TABLE, ISTD, DocFile, Sprms, number, wide_text
from ragctl.extract.word.doc_styles import FONT, PLAIN, Lists, read_fonts, read_styles
from ragctl.extract.word.elements import PAGE_NUMBER, Element, Paragraph, Span, words_of
from ragctl.extract.word.flow import document_blocks
from ragctl.extract.word.grids import Cell, grid_of
from ragctl.extract.word.symbols import as_drawn, check_box

if TYPE_CHECKING:
    from olefile import OleFileIO

_DELETED, _BOLD, _STRUCK, _HIDDEN, _STRUCK_TWICE = 0x0800, 0x0835, 0x0837, 0x083C, 0x2A53
_SHIFT, _SIZE, _SYMBOL, _DATA_AT, _CHARACTER_STYLE = 0x2A48, 0x4A43, 0x6A09, 0x6A03, 0x4A30
_IN_TABLE, _ENDS_ROW, _HEADER_ROW, _OUTLINE = 0x2416, 0x2417, 0x3404, 0x2640
_FIELD_START, _FIELD_RESULT, _FIELD_END, _OBJECT, _ENDS_CELL = "\x13", "\x14", "\x15", "\x01", "\x07"
_ENDS_PARAGRAPH = "\r\x0c" + _ENDS_CELL
_CHARACTERS = {"\t": "\t", "\x0b": "\n", "\x0e": "\n", "\x1e": "-"}
_TOKEN = re.compile(r"[\0-\x1f]|[^\0-\x1f]+")
_NOTE_SEPARATORS = 6  # the stories that come before the first header
_FOOTERS = (2, 3, 5)  # among each section's six stories
_FORM_DATA_AT, _UNSET = 72, 25


def doc_blocks(storage: "OleFileIO[str]") -> Iterator[Block]:
    file = DocFile(storage)
    if storage.exists("\x05SummaryInformation"):
        saved: object = storage.getproperties("\x05SummaryInformation", convert_time=True).get(13)
        if isinstance(saved, datetime) and saved.year > 1980:
            yield Block(Kind.MODIFIED, saved.isoformat())
    reader = _Reader(file)
    body = reader.story(*file.stories["body"]) + reader.story(*file.stories["boxes"])
    headers = reader.story(*file.stories["margin boxes"])
    footers: list[Element] = []
    for at, bounds in enumerate(_parts(file, "margins", "PlcfHdd")[_NOTE_SEPARATORS:]):
        (footers if at % 6 in _FOOTERS else headers).extend(reader.story(*bounds))
    yield from document_blocks(body, headers, footers)


def _parts(file: DocFile, story: str, table: str) -> list[tuple[int, int]]:
    start, stop = file.stories[story]
    return list(pairwise(min(start + at, stop) for at in file.positions(table)))


@dataclass
class _Field:
    instruction: str = ""
    in_result: bool = False


class _Reader:
    def __init__(self, file: DocFile) -> None:
        self._file, self._styles, self._fonts = file, read_styles(file), read_fonts(file)
        self._lists, self._marks = Lists(file, self._fonts), count(1)
        self._notes = {
            anchor: (story, bounds)
            for story, name, size in (
                ("footnotes", "fnd", 2),
                ("endnotes", "end", 2),
                ("comments", "and", 30),
            )
            for anchor, bounds in zip(
                file.positions(f"Plcf{name}Ref", size)[:-1],
                _parts(file, story, f"Plcf{name}Txt"),
                strict=False,
            )
        }

    def story(self, start: int, stop: int) -> list[Element]:
        found: list[Element] = []
        rows: list[list[Cell]] = []
        cells: list[list[Element]] = [[]]
        header_rows = 0
        for paragraph, about, mark in self._paragraphs(start, stop):
            if _is_on(about, _ENDS_ROW):
                header_rows += _is_on(about, _HEADER_ROW) and header_rows == len(rows)
                rows.append(_row(cells[:-1], about.get(DEF_TABLE, b"")))
                cells = [[]]
            elif _is_on(about, _IN_TABLE):
                cells[-1].append(paragraph)
                cells += [[]] if mark == _ENDS_CELL else []
            else:
                found += [grid_of(rows, header_rows), paragraph] if rows else [paragraph]
                rows, header_rows = [], 0
        return [*found, grid_of(rows, header_rows), *(element for cell in cells for element in cell)]

    def _paragraphs(self, start: int, stop: int) -> Iterator[tuple[Paragraph, Sprms, str]]:
        """Each with its properties and the character that ends it."""
        spans: list[Span] = []
        notes: list[str] = []
        fields: list[_Field] = []
        for position, text, own, about in self._file.runs(start, stop):
            style = self._styles.get(number(about.get(ISTD, b"")), PLAIN)
            named = self._styles.get(number(own.get(_CHARACTER_STYLE, b"\xff\xff")), PLAIN)
            look = _applied(own, style.character | named.character)
            for token in _TOKEN.finditer(text):
                if note := self._notes.pop(position + token.start(), None):
                    self._note(*note, spans, notes, look)
                elif token[0] in _ENDS_PARAGRAPH:
                    whole = style.paragraph | about
                    outline = style.outline or (number(whole.get(_OUTLINE, b"\x09")) + 1) % 10
                    item = None if _is_on(look, _DELETED, _HIDDEN) else self._lists.next(whole)
                    yield elements.paragraph(spans, style.role, outline, item, notes), whole, token[0]
                    spans, notes = [], []
                elif (shown := self._shown(token[0], fields, look)) and not _is_gone(look):
                    shift = {b"\x01": 1, b"\x02": -1}.get(look.get(_SHIFT, b""), 0)
                    spans.append(Span(shown, _is_on(look, _BOLD), shift, number(look.get(_SIZE, b""))))
        yield elements.paragraph(spans, notes=notes), {}, ""

    def _shown(self, token: str, fields: list[_Field], look: Sprms) -> str:
        """What is printed for `token`. Of a field, that is the result and not the instruction."""
        if token == _FIELD_START:
            fields.append(_Field())
        elif fields and token == _FIELD_RESULT:
            fields[-1].in_result = True
        elif fields and token == _FIELD_END:
            return PAGE_NUMBER if elements.is_page_field(fields.pop().instruction) else ""
        elif fields and token == _OBJECT and "FORMCHECKBOX" in fields[-1].instruction:
            return check_box(self._is_ticked(number(look.get(_DATA_AT, b""), size=4) + _FORM_DATA_AT))
        elif fields and not fields[-1].in_result:
            fields[-1].instruction += token
        elif all(field.in_result and not elements.is_page_field(field.instruction) for field in fields):
            return _CHARACTERS.get(token, "") if token < " " else self._drawn(token, look)
        return ""

    def _drawn(self, text: str, look: Sprms) -> str:
        font = look.get(_SYMBOL) or look.get(FONT, b"")
        if _SYMBOL in look:
            text = chr(number(font, 2)) * len(text)
        return as_drawn(text, self._fonts.get(number(font), ""))

    def _is_ticked(self, at: int) -> bool:
        data = self._file.data
        state = number(data, at) >> 2 & 0x1F
        return bool(number(data, at + 10 + 2 * len(wide_text(data, at + 6))) if state == _UNSET else state)

    def _note(
        self, story: str, bounds: tuple[int, int], spans: list[Span], notes: list[str], look: Sprms
    ) -> None:
        if _is_gone(look) and (story != "comments" or _is_on(look, _DELETED)):  # a comment's mark is hidden
            return
        text = words_of(self.story(*bounds))
        if story == "comments":
            notes.append(elements.comment(text, about=elements.joined(spans)))
        else:
            spans.append(Span(mark := f"[{next(self._marks)}]", _is_on(look, _BOLD)))
            notes.append(f"{mark} {text}")


def _applied(own: Sprms, style: Sprms) -> Sprms:
    """A switch in a run may be relative to its style: 0x80 for the same, 0x81 for the opposite."""
    look = style | own
    for switch in (_BOLD, _STRUCK, _HIDDEN):
        if own.get(switch, b"") >= b"\x80":
            look[switch] = bytes([_is_on(own, switch) != _is_on(style, switch)])
    return look


def _is_on(look: Sprms, *switches: int) -> bool:
    return any(number(look[switch]) & 1 for switch in switches if switch in look)


def _is_gone(look: Sprms) -> bool:
    return _is_on(look, _DELETED, _STRUCK, _STRUCK_TWICE, _HIDDEN)


def _row(contents: list[list[Element]], definition: bytes) -> list[Cell]:
    width = len(contents)
    if number(definition, size=1) != width or len(definition) < 3 + 2 * width:
        return [Cell(content, at, at + 1) for at, content in enumerate(contents)]
    edges = struct.unpack_from(f"<{width + 1}h", definition, 1)
    flags = [number(definition, 3 + 2 * width + 20 * at) for at in range(width)]
    return [
        Cell(content, edges[at], edges[at + 1], bool(flags[at] & 2), flags[at] >> 5 & 3 == 1)
        for at, content in enumerate(contents)
    ]
