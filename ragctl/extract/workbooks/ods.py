"""ODS, which stores the displayed text of each cell beside its value."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, iterparse
from zipfile import ZipFile

from ragctl.extract.structure.tables import Typed
from ragctl.extract.workbooks.formulas import sums_up
from ragctl.extract.workbooks.sheet import Merge, Sheet, SparseRow

_OFFICE, _STYLE, _TABLE, _TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}" for name in ("office", "style", "table", "text")
)
_SPACES = {f"{_TEXT}{name}" for name in ("s", "tab", "line-break")}
_MAX_ROWS, _MAX_COLUMNS = 1 << 20, 1 << 14


def sheets(archive: ZipFile) -> Iterator[Sheet]:
    rows: list[SparseRow] = []
    merges: list[Merge] = []
    index, hidden_rows, hidden_styles = 0, set[int](), set[str | None]()
    for _, element in iterparse(archive.open("content.xml")):
        if element.tag == f"{_TABLE}table-row":
            repeats = _count(element, "rows-repeated")
            if cells := _cells(element, index, merges):
                rows += [(at, cells) for at in range(index, min(index + repeats, _MAX_ROWS))]
                if element.get(f"{_TABLE}visibility", "visible") != "visible":
                    hidden_rows.update(range(index, min(index + repeats, _MAX_ROWS)))
            index += repeats
            element.clear()
        elif element.tag == f"{_TABLE}table":
            name, is_hidden = (
                element.get(f"{_TABLE}name", ""),
                element.get(f"{_TABLE}style-name") in hidden_styles,
            )
            yield Sheet(name, ((at, dict(cells)) for at, cells in rows), merges, is_hidden, hidden_rows)
            rows, merges, index, hidden_rows = [], [], 0, set()
        elif element.tag == f"{_STYLE}style" and any(of.get(f"{_TABLE}display") == "false" for of in element):
            hidden_styles.add(element.get(f"{_STYLE}name"))


def _cells(row: Element, index: int, merges: list[Merge]) -> dict[int, str]:
    cells: dict[int, str] = {}
    column = 0
    for cell in row:
        repeats = _count(cell, "columns-repeated")
        if cell.tag == f"{_TABLE}table-cell" and (text := _shown(cell, _sums_up(cell, column, index))):
            cells.update(dict.fromkeys(range(column, min(column + repeats, _MAX_COLUMNS)), text))
            down, across = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
            if down * across > 1:
                merges.append(Merge(index, column, index + down - 1, column + across - 1))
        column += repeats
    return cells


def _count(element: Element, name: str) -> int:
    return int(element.get(f"{_TABLE}number-{name}", 1))


def _sums_up(cell: Element, column: int, index: int) -> bool:
    """Its formula is written as of:=SUM([.B2:.B9])."""
    formula = re.sub(r"(?<=[\[:])\.|[\[\]]", "", cell.get(f"{_TABLE}formula", "").partition("=")[2])
    letters = chr(64 + column // 26) * (column >= 26) + chr(65 + column % 26)
    return bool(formula) and sums_up(
        re.sub(r"\.(?=\$?[A-Z])", "!", formula).replace(";", ","), letters, index + 1
    )


def _shown(cell: Element, is_summary: bool) -> str:
    text = " ".join(" ".join(map(_words, cell.findall(f"{_TEXT}p"))).split())
    if moment := cell.get(f"{_OFFICE}date-value", "")[:19].removesuffix("T00:00:00"):
        return Typed(moment.replace("T", " ").removesuffix(":00"), moment)
    if stored := cell.get(f"{_OFFICE}value"):
        scale = 100 if cell.get(f"{_OFFICE}value-type") == "percentage" and text else 1
        return Typed(text or stored, float(f"{float(stored) * scale:.15g}"), sums_up=is_summary)
    return text or cell.get(f"{_OFFICE}string-value") or cell.get(f"{_OFFICE}boolean-value", "").upper()


def _words(element: Element) -> str:
    if element.tag in _SPACES:
        return " "
    return (element.text or "") + "".join(_words(child) + (child.tail or "") for child in element)
