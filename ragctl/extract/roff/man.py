"""The man macro package, in which most Linux pages are written."""

from collections.abc import Callable, Iterator

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.roff.escapes import JOIN
from ragctl.extract.roff.page import Page
from ragctl.extract.roff.source import Line
from ragctl.extract.roff.tbl import read_table

_IN_ONE_FONT = ("", "B", "I", "SM", "SB", "SY", "nop")
_IN_TWO_FONTS = ("BR", "RB", "BI", "IB", "IR", "RI")
_LITERAL = {"nf": True, "EX": True, "fi": False, "EE": False}
_LEVELS = {"SH": 2, "SS": 3}
MACROS = (*_IN_ONE_FONT, *_IN_TWO_FONTS, *_LITERAL, *_LEVELS, "TQ", "UR", "UE", "MT", "ME", "MR", "OP", "URL")


def read_man(lines: Iterator[Line]) -> Iterator[Block]:
    page = Page()
    hangs = False  # help2man writes a term with .HP, and its description with .IP
    for line in lines:
        if hangs and line.macro == "IP":
            page.tag_last_line(ends_with_indent=False)
        hangs = line.macro == "HP" or (hangs and line.macro in _SPELLINGS)
        if line.macro == "TH":
            page.title(line.number, *line.words)
        elif line.macro in _LEVELS:
            page.heading(line.number, line.text or _next_text(lines).text, _LEVELS[line.macro])
        elif line.macro in ("TP", "TQ"):
            page.tag(_next_text(lines))
        elif line.macro == "IP" and line.words and line.words[0].strip():
            page.tag(Block(Kind.TERM, line.words[0], (line.number, line.number)))
        elif line.macro == "TS":
            page.put(read_table(lines))
        elif line.macro in _LITERAL:
            page.set_literal(_LITERAL[line.macro])
        else:
            _flow(page, line)
    return page.blocks()


def _flow(page: Page, line: Line) -> None:
    text = _text(line)
    is_gap = line.macro in ("sp", "IP", "YS") or not (line.macro or text.strip())
    if line.macro in ("PP", "P", "LP", "HP"):
        page.untag()
    elif line.macro == "RS":
        page.tag_last_line(ends_with_indent=True)
        page.indent()
    elif line.macro == "RE":
        page.outdent()
    elif is_gap and not page.is_literal:
        page.end_paragraph()
    elif text or is_gap:
        page.add(line.number, text)


_SPELLINGS: dict[str, Callable[..., str]] = {
    "MR": lambda name="", section="", after="", *_: f"{name}({section}){after}",
    "OP": lambda *words: f"[{' '.join(words)}]",
    "URL": lambda address="", label="", after="", *_: (f"{label} <{address}>" if label else address) + after,
    **dict.fromkeys(("UR", "MT"), lambda address="", *_: f"<{address}>"),
    **dict.fromkeys(("UE", "ME", *_IN_TWO_FONTS), lambda *words: "".join(words)),
    **dict.fromkeys(_IN_ONE_FONT, lambda *words: " ".join(words)),
}


def _text(line: Line) -> str:
    return _SPELLINGS[line.macro](*line.words) if line.macro in _SPELLINGS else ""


def _next_text(lines: Iterator[Line]) -> Block:
    """The tag or title that a macro takes from the line after it."""
    text, number = "", 0
    for line in lines:
        text, number = text + _text(line), line.number
        if (text and not text.endswith(JOIN)) or (not line.macro and not text):
            break
    return Block(Kind.TERM, text, (number, number))
