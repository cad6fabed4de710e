"""What runs on over a page break: a table, or a sentence."""

import re
from dataclasses import dataclass, field

from ragctl.contract.blocks import Block
from ragctl.extract.pdf.cells import cells_of, columns_under
from ragctl.extract.pdf.page import Grid
from ragctl.extract.pdf.paragraphs import Paragraph
from ragctl.extract.pdf.spelling import ITEM, OPTION, SENTENCE_END, joined
from ragctl.extract.structure.tables import Row, table_blocks
from ragctl.extract.structure.tables.values import is_value

_FIRST_SENTENCE = re.compile(r"(?<!\b\w\.\w)(?<!\b[A-Z])[.!?][\"'”’)\]]*(?:\[\d+\])? (?=[^a-z\d])|[。！？]")
_UNFINISHED = re.compile(r"(?:\w[-,]| (?:a|an|the|of|for|to|in|on|at|by|with|from|and|or|is|are|than))$")


def runs_on(above: Paragraph, below: Paragraph) -> bool:
    """Whether the last paragraph of one page breaks off in a sentence that the first of the next ends."""
    last, first = above.lines[-1], below.lines[0]
    if SENTENCE_END.search(last.text) or ITEM.match(first.text) or OPTION.match(first.text):
        return False
    if abs(last.size - first.size) > 0.12 * last.size or last.is_field or first.is_field:
        return False
    if first.text[0].islower() or _UNFINISHED.search(last.text):
        return True
    width = max(line.right - line.left for line in above.lines + below.lines)
    return last.right - last.left > max(0.85 * width, 18 * last.size)


def first_sentence(text: str) -> tuple[str, str]:
    """And the rest, which is cited by its own page."""
    end = _FIRST_SENTENCE.search(text)
    return (text[: end.end()].rstrip(), text[end.end() :]) if end else (text, "")


@dataclass
class OpenTable:
    """A table that the next page may add to."""

    grid: Grid  # its latest part
    caption: str = ""
    rows: list[Row] = field(default_factory=list)  # their `lines` hold pages, to follow them into blocks

    @property
    def last_page(self) -> int:
        return (self.rows[-1].lines or (0, 0))[0]

    def is_continued_by(self, grid: Grid, page: int) -> bool:
        if page != self.last_page + 1 or len(grid.columns) != len(self.grid.columns):
            return False
        if grid.rows[0] == self.rows[0].cells:
            return True
        pairs = zip(grid.columns, self.grid.columns, strict=True)
        return not grid.has_header and all(a < d and c < b for (a, b), (c, d) in pairs)

    def last_row_in(self, paragraph: Paragraph) -> Grid | None:
        """One row, alone at the top of the next page, has nothing there to line up with."""
        spans, columns = list(paragraph.lines[0].parts), self.grid.columns
        if self.grid.ruled or paragraph.page != self.last_page + 1 or len(spans) != len(columns):
            return None
        if any(columns_under(span, columns) != [at] for at, span in enumerate(spans)):
            return None
        return Grid([cells_of([line.parts or [line] for line in paragraph.lines], columns)], spans, columns)

    def add(self, grid: Grid, page: int) -> None:
        rows = grid.rows
        if self.rows:
            repeated = 0
            while repeated < min(len(rows), len(self.rows)) and rows[repeated] == self.rows[repeated].cells:
                repeated += 1
            rows = rows[repeated:]
            if rows and self._is_rest_of_last_row(rows[0]):
                cut, rest = self.rows.pop(), rows[0]
                cells = [joined(list(filter(None, pair))) for pair in zip(cut.cells, rest, strict=True)]
                self.rows.append(cut._replace(cells=cells))
                rows = rows[1:]
        self.grid = grid
        self.rows += [Row(cells, (page, page)) for cells in rows]

    def _is_rest_of_last_row(self, rest: list[str]) -> bool:
        """It goes on in mid-sentence, or lacks what every other row has. A total or a section's name does neither."""
        if not rest[0] and all(not cell or cell[0].islower() for cell in rest):
            return True
        has_own_value = any(
            is_value(cell) and is_value(cut) for cell, cut in zip(rest, self.rows[-1].cells, strict=True)
        )
        lacks_a_cell = any(
            not cell and all(row.cells[at] for row in self.rows) for at, cell in enumerate(rest)
        )
        return lacks_a_cell and not has_own_value and (not rest[0] or rest[0][0].islower())

    def blocks(self) -> list[Block]:
        page = (self.rows[0].lines or (0, 0))[0]
        return [
            block._replace(page=block.lines[0] if block.lines else page, lines=None)
            for block in table_blocks(self.rows, page, caption=self.caption)
        ]
