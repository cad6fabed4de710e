"""Tells a table of data from one that lays out a page, and spreads its merged cells over a grid."""

from collections.abc import Callable

from selectolax.lexbor import LexborNode

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.structure.tables import Row, merged_down, table_blocks

_MAX_COLUMN_SPAN = 100
ADMONITIONS = {"note", "tip", "warning", "caution", "important"}

Words = Callable[[LexborNode], str]


def read_table(table: LexborNode, words: Words, caption: str = "") -> list[Block]:
    """Nothing, for a table that only lays out what is in it."""
    sections = [*_children(table, "thead"), table, *_children(table, "tbody"), *_children(table, "tfoot")]
    lines = (row for section in sections for row in _children(section, "tr"))
    rows = [cells for row in lines if (cells := _children(row, "td", "th"))]
    if _is_layout(table, rows):
        return []
    if len(rows) == 2 and (label := words(rows[0][-1])).lower() in ADMONITIONS and len(rows[1]) == 1:
        return [Block(Kind.PROSE, f"{label}: {words(rows[1][0])}")]  # DocBook's note, beside its icon
    caption = " ".join([caption, *map(words, _children(table, "caption"))])
    header_rows = next((at for at, row in enumerate(rows) if not _is_header(row)), 0)
    grid = _grid(rows, words)
    if all(_is_pair(row) for row in rows if len(row) > 1):  # the colon tells `table_blocks` what <th> told us
        grid = [
            Row([f"{row.cells[0].rstrip(':')}:", *row.cells[1:]]) if _is_pair(cells) and row.cells[0] else row
            for cells, row in zip(rows, grid, strict=True)
        ]
        header_rows = 0
    return list(table_blocks(grid, caption=caption, header_rows=header_rows or None))


def caption_of(wrapper: LexborNode) -> tuple[LexborNode, LexborNode] | None:
    """The title and the table in a <figure>, or in DocBook's <div class="table">."""
    if wrapper.tag == "figure":
        titles = _children(wrapper, "figcaption")
    elif wrapper.tag == "div" and wrapper.attributes.get("class") == "table":
        titles = [
            child for child in _children(wrapper, "p", "div") if child.attributes.get("class") == "title"
        ]
    else:
        return None
    table = wrapper.css_first("table")
    return (titles[0], table) if titles and table and not titles[0].css_first("table") else None


def _is_layout(table: LexborNode, rows: list[list[LexborNode]]) -> bool:
    if len(rows) < 2 or all(len(row) == 1 for row in rows) or table.attributes.get("role") == "presentation":
        return True
    return not table.css_first("th") and table.css_first("td table, pre") is not None


def _is_header(row: list[LexborNode]) -> bool:
    section = row[0].parent and row[0].parent.parent
    if section and section.tag == "thead":
        return True
    filled = {cell.tag for cell in row if cell.text().strip()}
    return filled == {"th"} and not _is_pair(row)


def _is_pair(row: list[LexborNode]) -> bool:
    """Whether it is a label and its value."""
    return [cell.tag for cell in row] == ["th", "td"]


def _grid(rows: list[list[LexborNode]], words: Words) -> list[Row]:
    grid: list[dict[int, str]] = [{} for _ in rows]
    for top, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in grid[top]:
                column += 1
            width = min(_span(cell, "colspan"), _MAX_COLUMN_SPAN)
            text = words(cell)
            for below, cells in enumerate(grid[top : top + _span(cell, "rowspan")]):
                cells.update(
                    dict.fromkeys(range(column, column + width), merged_down(text) if below else text)
                )
    return [Row([cells.get(column, "") for column in range(max(cells) + 1)]) for cells in grid]


def _span(cell: LexborNode, attribute: str) -> int:
    value = cell.attributes.get(attribute) or ""
    return max(int(value[:4]), 1) if value.isdecimal() else 1


def _children(node: LexborNode, *tags: str) -> list[LexborNode]:
    return [child for child in node.iter() if child.tag in tags]
