"""Tables in DOC and RTF, which have no columns: each row only says where its own cells begin and end."""

from typing import NamedTuple

from ragctl.extract.word.elements import Element, Grid


class Cell(NamedTuple):
    content: list[Element]
    left: int
    right: int
    joins_left: bool = False
    joins_above: bool = False


def grid_of(rows: list[list[Cell]], header_rows: int = 0) -> Grid:
    """The row with the most cells gives the columns."""
    middles = [(cell.left + cell.right) / 2 for cell in max(rows, key=len, default=[])]
    grid: list[list[list[Element]]] = []
    for row in rows:
        placed: list[list[Element]] = []
        for at, cell in enumerate(row):
            content = placed[-1] if cell.joins_left and placed else cell.content
            if cell.joins_above and grid and len(placed) < len(grid[-1]):
                content = grid[-1][len(placed)]
            span = sum(cell.left <= middle < cell.right for middle in middles)
            room = len(middles) - len(placed) - (len(row) - at - 1)
            placed += [content] * max(min(span, room), 1)
        grid.append(placed)
    return Grid(grid, header_rows)
