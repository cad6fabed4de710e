"""The tables between .TS and .TE."""

import re
from collections.abc import Iterator
from itertools import takewhile

from ragctl.contract.blocks import Block
from ragctl.extract.roff.escapes import JOIN
from ragctl.extract.roff.source import Line
from ragctl.extract.structure.tables import Row, table_blocks

_SEPARATOR = re.compile(r"tab *\((.)\)", re.IGNORECASE)
_COLUMN = re.compile(r"\([^)]*\)|f[(\[]?[A-Z]{1,2}\]?|([lrcnas^_=-])", re.IGNORECASE)


def read_table(lines: Iterator[Line]) -> Iterator[Block]:
    """Takes lines up to the table's end."""
    body = takewhile(lambda line: line.macro != "TE", lines)
    separator, layouts = _format(body, "\t")
    rows: list[Row] = []
    for line in body:
        if line.macro == "T&":
            layouts = _format(body, separator)[1]
        elif not line.macro and line.text.strip("_= "):
            cells, last = _cells(line, body, separator)
            layout = layouts.pop(0) if len(layouts) > 1 else "".join(layouts)
            for at, key in enumerate(layout):
                if key == "s" and 0 < at <= len(cells):
                    cells.insert(at, cells[at - 1])
                elif key == "^" and rows and at < min(len(cells), len(rows[-1].cells)):
                    cells[at] = rows[-1].cells[at]
            rows.append(Row(cells, (line.number, last)))
    return table_blocks(rows)


def _format(body: Iterator[Line], separator: str) -> tuple[str, list[str]]:
    """The character between cells, and each row's column keys. The last keys hold for all further rows."""
    layouts: list[str] = []
    for line in body:
        text = line.text.strip()
        if text.endswith(";"):
            separator = chosen[1] if (chosen := _SEPARATOR.search(text)) else separator
        elif not line.macro:
            layouts += ("".join(_COLUMN.findall(row)).lower() for row in text.split(","))
            if text.endswith("."):
                break
    return separator, [layout for layout in layouts if layout.strip("_=-")]


def _cells(line: Line, body: Iterator[Line], separator: str) -> tuple[list[str], int]:
    """A row's cells and its last line. A cell between T{ and T} takes several lines."""
    cells = line.text.split(separator)
    is_closed = True
    while is_closed and cells[-1].rstrip().endswith("T{"):
        words = []
        for line in body:
            if not line.macro and line.text.startswith("T}"):
                break
            if not line.macro or line.macro[0] in "BIR" or line.macro.istitle():
                words.append(("" if line.macro.isupper() and len(line.macro) == 2 else " ").join(line.words))
        else:
            is_closed = False
        cells[-1:] = [" ".join(words), *line.text.split(separator)[1:] * is_closed]
    return ["" if cell in ("_", "=") else cell.replace(JOIN, "") for cell in cells], line.number
