"""The text of an RTF file. striprtf knows no formatting, so each change of it is passed through as a character."""

import re
from collections.abc import Iterator
from enum import IntFlag, auto
from itertools import groupby

from ragctl.contract.blocks import Block
from ragctl.extract.word import elements
from ragctl.extract.word.elements import Element, Grid, Item, Paragraph, Span
from ragctl.extract.word.flow import document_blocks
from ragctl.extract.word.numbering import BULLET
from ragctl.extract.word.symbols import check_box
from ragctl.host.charset import is_encoding


class _Look(IntFlag):
    BOLD = auto()
    RAISED = auto()
    LOWERED = auto()
    GONE = auto()
    LABEL = auto()  # the number or bullet of a list's item


_PLAIN = _Look(0)
_SWITCHES = {
    "b": _Look.BOLD,
    "super": _Look.RAISED,
    "sub": _Look.LOWERED,
    **dict.fromkeys(("strike", "striked", "deleted", "v"), _Look.GONE),
    **dict.fromkeys(("listtext", "pntext"), _Look.LABEL),
}
_RESETS = {"plain": _Look.LABEL, "nosupersub": ~(_Look.RAISED | _Look.LOWERED)}  # to what each keeps
# Noncharacters, which no document holds.
_FIRST_LOOK, _ENDS_CELL, _ENDS_ROW, _LINE_BREAK = 0xFDD0, "\U0001fffe", "\U0001ffff", "\U0002fffe"
_BREAKS = {"cell": _ENDS_CELL, "row": _ENDS_ROW, "nestcell": " ", "line": _LINE_BREAK}
_SYNTAX = re.compile(r"\\([a-z]{1,32})(-?\d{1,10})? ?|\\.|[{}]", re.DOTALL)
_CODE_PAGE = re.compile(r"\\ansicpg(\d+)")
_FONT_TABLE = re.compile(r"\{\\fonttbl(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}")
_FONT_WITHOUT_CHARSET = re.compile(r"(\\f\d++) ?(?![^;]*\\fcharset)")
_CHECK_BOX = re.compile(r"\\fftype1(?!\d).{0,2000}?\\fldrslt ?", re.DOTALL)
_TOKEN = re.compile(f"([\ufdd0-\ufdef\n{_ENDS_CELL}{_ENDS_ROW}])")


def rtf_blocks(source: str) -> Iterator[Block]:
    from striprtf.striprtf import remove_pict_groups, rtf_to_text

    marked = _marked(_with_check_boxes(_with_charsets(remove_pict_groups(source))))  # type: ignore[no-untyped-call]
    code_page = next(filter(is_encoding, (f"cp{page}" for page in _CODE_PAGE.findall(source))), "cp1252")
    text = rtf_to_text(marked, encoding=code_page, errors="replace")  # type: ignore[no-untyped-call]
    # RTF spells an emoji as two UTF-16 halves, which arrive as separate characters.
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    found: list[Element] = []
    for in_table, parts in groupby(_paragraphs_and_rows(text), key=lambda part: isinstance(part, list)):
        run = list(parts)
        found += [Grid([row for row in run if isinstance(row, list)])] if in_table else []
        found += [part for part in run if isinstance(part, Paragraph)]
    return document_blocks(found)


def _with_charsets(source: str) -> str:
    """striprtf gives a font with no character set the next one's, and never starts in the default font."""
    if not (table := _FONT_TABLE.search(source)):
        return source
    fonts = _FONT_WITHOUT_CHARSET.sub(r"\1\\fcharset1 ", table[0])  # 1 is the document's own
    head, body = source[: table.start()], source[table.end() :]
    if (default := re.search(r"\\deff(\d+)", head)) and not re.search(
        rf"\\f{default[1]}\b[^;]*\\fcharset0", fonts
    ):
        font = rf"\f{default[1]} "
        body = font + re.sub(r"(?<!\\)\\plain\b ?", lambda plain: plain[0] + font, body)
    return head + fonts + body


def _with_check_boxes(source: str) -> str:
    """A box keeps its tick in its settings, and no text. The state 25 means the default."""

    def drawn(field: re.Match[str]) -> str:
        states = dict(re.findall(r"\\ff(res|defres)(\d+)", field[0]))
        state = states.get("defres") if states.get("res", "25") == "25" else states["res"]
        return f"{field[0]} {check_box(state == '1')}"

    return _CHECK_BOX.sub(drawn, source)


def _marked(source: str) -> str:
    looks = [_PLAIN]  # one for each open group
    in_cell = False

    def mark(syntax: re.Match[str]) -> str:
        nonlocal in_cell
        word, before, kept = syntax[1], looks[-1], syntax[0]
        if kept == "{":
            looks.append(before)
        elif kept == "}" and len(looks) > 1:
            looks.pop()
        elif word in _SWITCHES:
            looks[-1] = before & ~_SWITCHES[word] if syntax[2] == "0" else before | _SWITCHES[word]
            kept = "{}"  # or striprtf would skip a label
        elif word in _RESETS:
            looks[-1] &= _RESETS[word]
        elif word in ("intbl", "pard", "row"):
            in_cell = word == "intbl"
        if word in _BREAKS or (word == "par" and in_cell):
            return "{}" + _BREAKS.get(word, _LINE_BREAK)
        return kept if looks[-1] == before else kept + chr(_FIRST_LOOK + looks[-1])

    return _SYNTAX.sub(mark, source)


def _paragraphs_and_rows(text: str) -> Iterator[Paragraph | list[list[Element]]]:
    look, label = _PLAIN, ""
    spans: list[Span] = []
    row: list[list[Element]] = []
    for token in _TOKEN.split(f"{text}\n"):
        if token == "\n" and row:
            spans.append(Span(token))
        elif token in ("\n", _ENDS_CELL):
            found = elements.paragraph(spans, item=_item(label.strip()) if label else None)
            spans, label = [], ""
            if token == _ENDS_CELL:
                row.append([found])
            else:
                yield found
        elif token == _ENDS_ROW:
            yield row
            row = []
        elif _TOKEN.fullmatch(token):
            look = _Look(ord(token) - _FIRST_LOOK)
        elif _Look.LABEL in look:
            label += token
        elif _Look.GONE not in look:
            shift = (_Look.RAISED in look) - (_Look.LOWERED in look)
            spans.append(Span(token.replace(_LINE_BREAK, "\n"), _Look.BOLD in look, shift))
    if row:  # it never ended
        yield row
        yield elements.paragraph(spans)


def _item(label: str) -> Item:
    """Only the label is known, so its shape gives the level."""
    if not re.search(r"\d|[A-Za-z][.)]", label):
        return Item(BULLET)
    level = len(re.findall(r"\.\d", label)) if re.search(r"\d", label) else 1
    return Item(label, level, resumes=label.strip("(.)") not in ("1", "a", "A"))
