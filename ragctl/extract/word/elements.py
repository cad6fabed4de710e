"""What every word processor's document is made of, whichever format it was saved in."""

import re
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

from ragctl.extract.structure.scripts import subscript, superscript

PAGE_NUMBER = "\ufdd0"  # a noncharacter, which stands for a page field until its paragraph is made
_PAGE_PHRASE = re.compile(
    rf"(?:\b(?:page|pg|p|seite|pagina|página|side|sida|strona)\b\.? ?:? ?)?(?:[-–—] ?)?"
    rf"{PAGE_NUMBER}(?: ?\S{{1,4}} ?{PAGE_NUMBER}| (?:of|/) \d+)?(?: ?[-–—])?",
    re.IGNORECASE,
)
_MAX_QUOTED_CHARS = 120


class Role(Enum):
    BODY = auto()
    TITLE = auto()
    CAPTION = auto()
    CODE = auto()
    CONTENTS = auto()


class Span(NamedTuple):
    """Visible text in one format."""

    text: str
    bold: bool = False
    shift: int = 0  # 1 above the line, -1 below it
    size: float = 0.0


class Item(NamedTuple):
    """A paragraph's place in a list."""

    label: str  # as it is printed: 3.2, (a), iv.
    level: int = 0
    series: str = ""  # which list
    resumes: bool = False  # its number follows on from an earlier item's


class Paragraph(NamedTuple):
    text: str
    role: Role = Role.BODY
    outline: int = 0  # a heading's level, 1 at the top
    item: Item | None = None
    bold: bool = False  # all of it
    size: float = 0.0
    notes: Sequence[str] = ()  # the footnotes and comments that are anchored in it

    @property
    def labelled(self) -> str:
        return f"{self.item.label} {self.text}".strip() if self.item and self.text else self.text


class Grid(NamedTuple):
    """A table. A merged cell is the same list in every position that it covers."""

    rows: list[list[list["Element"]]]
    header_rows: int = 0


Element = Paragraph | Grid

_ROLES = {
    Role.TITLE: "title",
    Role.CAPTION: "caption|table caption|table",
    Role.CODE: "code|source code|code block|html preformatted|preformatted text",
    Role.CONTENTS: r"(?:toc|contents) ?(?:\d|heading)|table of figures|index \d",
}


def role_of(style_name: str) -> Role:
    return next((role for role, names in _ROLES.items() if re.fullmatch(names, style_name, re.I)), Role.BODY)


def outline_of(style_name: str) -> int:
    named = re.fullmatch(r"heading ?([1-9])", style_name, re.IGNORECASE)
    return int(named[1]) if named else 0


def paragraph(
    spans: Sequence[Span],
    role: Role = Role.BODY,
    outline: int = 0,
    item: Item | None = None,
    notes: Sequence[str] = (),
) -> Paragraph:
    text = joined(spans)
    if role is not Role.CODE:
        text = "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))
    if PAGE_NUMBER in text:
        text = " ".join(_PAGE_PHRASE.sub(" ", text).split()).strip(" |·•,")
    worded = [span for span in spans if any(map(str.isalnum, span.text))]
    bold = bool(worded) and all(span.bold for span in worded)
    return Paragraph(text, role, outline, item, bold, worded[0].size if worded else 0.0, notes)


def joined(spans: Iterable[Span]) -> str:
    parts = []
    for shift, run in groupby(spans, key=lambda span: span.shift):
        text = "".join(span.text for span in run)
        if shift and (core := text.strip()):
            text = text.replace(core, superscript(core) if shift > 0 else subscript(core))
        parts.append(text)
    return "".join(parts).replace("\xad", "").replace("\u2011", "-")


def paragraphs_in(elements: Iterable[Element]) -> list[Paragraph]:
    found = []
    for element in elements:
        found += [element] if isinstance(element, Paragraph) else paragraphs_in(cell_contents(element))
    return found


def cell_contents(grid: Grid) -> list[Element]:
    """Cell after cell, and a merged one only once."""
    cells = {id(cell): cell for row in grid.rows for cell in row}
    return [element for cell in cells.values() for element in cell]


def words_of(elements: Iterable[Element]) -> str:
    return " ".join(word for found in paragraphs_in(elements) for word in found.labelled.split())


def comment(remark: str, author: str = "", about: str = "") -> str:
    """Marked as a comment, so that a reviewer's remark does not pass as the document's word."""
    about = " ".join(about.split())
    if len(about) > _MAX_QUOTED_CHARS:
        about = about[:_MAX_QUOTED_CHARS].rsplit(" ", 1)[0] + "…"
    return remark and f"Comment{author and f' by {author}'}{about and f' on “{about}”'}: {remark}"


def is_page_field(instruction: str) -> bool:
    return bool(re.match(r"\s*(?:PAGE|NUMPAGES|SECTIONPAGES)\b", instruction, re.IGNORECASE))
