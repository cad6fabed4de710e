"""Paragraphs and tables as blocks: headings, terms, lists, code and prose, carried from page to page."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from ragctl.contract.blocks import Block, Kind, heading
from ragctl.extract.pdf.continuation import OpenTable, first_sentence, runs_on
from ragctl.extract.pdf.headings import CAPTION, CHAPTER, Sections, is_heading
from ragctl.extract.pdf.page import Grid, Page
from ragctl.extract.pdf.paragraphs import Paragraph, page_parts
from ragctl.extract.pdf.spelling import ITEM, OPTION, SENTENCE_END, joined

_MAX_TERM_CHARS = 80
_MAX_CODE_COLUMN = 120
_MAX_INDENT = 14  # ems from a term to its description: further is another column
_NOTE_MARK = re.compile(r"\[\d+\]|[*†‡]|\d{1,3} ?[A-Z]")
_TITLE = re.compile(r"[A-Z][a-z]+(?: [\w-]+)+")
_CONTINUED = re.compile(r"(?i).{0,80}\b(?:continued|cont\.|cont'd|fortsetzung)\b.{0,25}")


class Flow:
    """The latest block stays open, since the next paragraph or page may add to it."""

    def __init__(self) -> None:
        self._done: list[Block] = []
        self._block: Block | None = None
        self._table: OpenTable | None = None
        self._notes: list[Block] = []  # footnotes and asides, which wait for the open block to end
        self._last: Paragraph | None = None  # the open block's last paragraph
        self._item: Paragraph | None = None  # the open list's last item
        self._terms: list[Paragraph] = []
        self._sections = Sections()
        self._caption = ""
        self._context = ""
        self._typed = False

    def read(self, page: Page, body_size: float) -> Iterator[Block]:
        self._context = " ".join(span.text for span in page.spans).lower()
        self._typed = page.is_typewritten
        self._notes += [Block(Kind.PROSE, aside, page=page.number) for aside in page.asides]
        parts = page_parts(page)
        footnotes = _take_footnotes(parts, page, body_size)
        for part, following in zip_longest(parts, parts[1:]):
            if isinstance(part, Grid):
                self._add_table(part, page.number)
            elif self._table and (row := self._table.last_row_in(part)):
                self._table.add(row, page.number)
            elif not self._is_about_table(part, following):
                self._add_paragraph(part, following if isinstance(following, Paragraph) else None, body_size)
        self._notes += [Block(Kind.PROSE, self._text(note), page=page.number) for note in footnotes]
        return self._take_done()

    def finish(self) -> Iterator[Block]:
        self._close()
        return self._take_done()

    def _take_done(self) -> Iterator[Block]:
        done, self._done = self._done, []
        return iter(done)

    def _close(self) -> None:
        if self._table:
            self._done += [block._replace(depth=len(self._terms)) for block in self._table.blocks()]
        self._done += [self._block] if self._block else []
        self._done += [note._replace(depth=len(self._terms)) for note in self._notes]
        self._block, self._table, self._last, self._item, self._notes = None, None, None, None, []

    def _text(self, paragraph: Paragraph) -> str:
        return joined([line.text for line in paragraph.lines], self._context)

    def _add_table(self, grid: Grid, page: int) -> None:
        if not (self._table and not self._caption and self._table.is_continued_by(grid, page)):
            self._close()
            self._leave_terms(grid.columns[0][0])
            self._table = OpenTable(grid, self._caption)
        self._table.add(grid, page)
        self._caption = ""

    def _is_about_table(self, paragraph: Paragraph, following: Paragraph | Grid | None) -> bool:
        """Takes a caption, above its table or below, and drops a note that the table continues."""
        table = self._table
        if len(paragraph.lines) > 3 or not (table or isinstance(following, Grid)):
            return False
        text = self._text(paragraph)
        if table and not isinstance(following, Paragraph) and _CONTINUED.fullmatch(text):
            return True
        label = CAPTION.match(text)
        if not label or re.match(r" [a-z]", text[label.end() :]):  # Table 2 shows
            return False
        if (
            table
            and not table.caption
            and table.last_page == paragraph.page
            and _is_nearer(paragraph, table.grid, following)
        ):
            table.caption = text
        elif isinstance(following, Grid):
            self._caption = "" if table and table.caption == text else text
        else:
            return False
        return True

    def _add_paragraph(self, paragraph: Paragraph, following: Paragraph | None, body_size: float) -> None:
        text = self._text(paragraph)
        is_term = following is not None and _is_term(paragraph, following, body_size)
        if not is_term and is_heading(paragraph, following, body_size, self._item):
            self._add_heading(paragraph, text)
        elif is_term:
            self._open(Kind.TERM, text, paragraph, title=text)
            self._close()
            self._terms.append(paragraph)
        elif (
            self._block and self._last and self._last.page + 1 == paragraph.page and self._runs_on(paragraph)
        ):
            sentence, rest = (text, "") if self._item else first_sentence(text)
            self._block = self._block._replace(text=joined([self._block.text, sentence], self._context))
            if rest:
                depth = self._block.depth
                self._close()
                self._block = Block(Kind.PROSE, rest, page=paragraph.page, depth=depth)
        else:
            self._add_body(paragraph, text)
        self._last = paragraph

    def _runs_on(self, paragraph: Paragraph) -> bool:
        if not self._block or not self._last or self._block.kind not in (Kind.PROSE, Kind.LIST):
            return False
        return self._block.page in (paragraph.page - 1, paragraph.page - 2) and runs_on(self._last, paragraph)

    def _add_heading(self, paragraph: Paragraph, text: str) -> None:
        if (
            self._block
            and self._last
            and self._block.page == paragraph.page
            and CHAPTER.fullmatch(self._block.text)
        ):
            text, self._block = f"{self._block.text} {text}", None  # Chapter 1, and under it the title
        self._close()
        self._terms.clear()
        self._block = heading(text, self._sections.enter(paragraph, text), paragraph.page)

    def _add_body(self, paragraph: Paragraph, text: str) -> None:
        block, item = self._block, self._item
        is_code = paragraph.monospaced and not self._typed
        if is_code:
            text = _as_typed(paragraph)
        # A list is kept whole over one page break. After that, citing its first page would mislead.
        in_list = block is not None and item is not None and paragraph.page <= (block.page or 0) + 1
        if not is_code and ITEM.match(text):
            if block and item and in_list and not _restarts(text, paragraph, item):
                self._block = block._replace(text=f"{block.text}\n{text}")
            else:
                self._open(Kind.LIST, text, paragraph)
            self._item = paragraph
        elif block and item and in_list and _is_under(paragraph, item):
            self._block = block._replace(
                text=block.text + "".join(f"\n  {line}" for line in text.split("\n"))
            )
        elif is_code and block and block.kind is Kind.CODE and block.page == paragraph.page:
            self._block = block._replace(text=f"{block.text}\n{text}")
        else:
            self._open(Kind.CODE if is_code else Kind.PROSE, text, paragraph)

    def _open(self, kind: Kind, text: str, paragraph: Paragraph, title: str = "") -> None:
        self._close()
        self._leave_terms(paragraph.left)
        self._block = Block(kind, text, page=paragraph.page, title=title, depth=len(self._terms))

    def _leave_terms(self, left: float) -> None:
        while self._terms and not 0.5 < (left - self._terms[-1].left) / self._terms[-1].size < _MAX_INDENT:
            self._terms.pop()


def _take_footnotes(parts: list[Paragraph | Grid], page: Page, body_size: float) -> list[Paragraph]:
    """Marked small print with no larger text under it. It would come between the halves of a sentence."""
    notes = []
    for part in parts:
        if isinstance(part, Paragraph) and part.size < 0.92 * body_size and _NOTE_MARK.match(part.text):
            line = part.lines[0]
            under = (
                span
                for span in page.spans
                if span.baseline > line.baseline and span.overlaps(line.left, line.right)
            )
            if line.baseline > (page.top + page.bottom) / 2 and all(
                span.size < 0.92 * body_size for span in under
            ):
                notes.append(part)
    parts[:] = [part for part in parts if not any(part is note for note in notes)]
    return notes


def _is_nearer(caption: Paragraph, above: Grid, below: Paragraph | Grid | None) -> bool:
    if not isinstance(below, Grid):
        return True
    gap = caption.lines[0].baseline - max(span.baseline for span in above.spans)
    return gap < min(span.baseline for span in below.spans) - caption.lines[-1].baseline


def _is_term(paragraph: Paragraph, description: Paragraph, body_size: float) -> bool:
    """A few words with their description set in, beside them or close under them."""
    line, first = paragraph.lines[-1], description.lines[0]
    if not 0.9 < (description.left - paragraph.left) / line.size < _MAX_INDENT or len(paragraph.lines) > 2:
        return False
    text, step = paragraph.text, (first.baseline - line.baseline) / line.size
    if paragraph.outline_level or line.size > 1.05 * body_size or line.is_field or not -0.5 < step < 3:
        return False
    if OPTION.match(text) or line.is_level_with(first):
        return True
    if len(text) > _MAX_TERM_CHARS or text[0].isdigit() or ITEM.match(text) or ITEM.match(first.text):
        return False
    if paragraph.bold and _TITLE.fullmatch(text):  # a heading that hangs in the margin
        return False
    if description.monospaced or first.bold or first.text.count(" ") < 2:
        return False
    # One indented line under bold words may only be a paragraph that opens with an indent.
    return step < 1.45 and (paragraph.bold or not (SENTENCE_END.search(text) or text.count(" ") > 4))


def _is_under(paragraph: Paragraph, item: Paragraph) -> bool:
    """Whether it is a further paragraph of a list's item."""
    indent = (paragraph.left - item.lines[0].left) / item.size
    return paragraph.page == item.page and 0.6 < indent < 5


def _restarts(text: str, paragraph: Paragraph, item: Paragraph) -> bool:
    return (
        text.startswith(("1.", "1)"))
        and paragraph.left < item.left + item.size / 2
        and item.text[0].isdigit()
    )


def _as_typed(code: Paragraph) -> str:
    """With spaces for its indents and gaps."""
    margin = min(line.left for line in code.lines)
    lines = []
    for line in code.lines:
        text = ""
        for span in line.parts or [line]:
            column = min(round((span.left - margin) / (0.6 * span.size)), _MAX_CODE_COLUMN)
            text = (f"{text} " if text else "").ljust(column) + span.text
        lines.append(text)
    return "\n".join(lines)
