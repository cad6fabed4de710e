"""XLSB, by way of calamine, which gives dates but no other number format, and does not say which rows are hidden."""

import posixpath
import re
from collections.abc import Iterator
from datetime import datetime, time
from typing import IO
from zipfile import ZipFile

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ragctl.extract.word.package import part
from ragctl.extract.workbooks.number_format import displayed
from ragctl.extract.workbooks.sheet import Merge, Sheet, SparseRow

_ROW, _TAB = 0x00, 0x9C  # BrtRowHdr and BrtBundleSh, of [MS-XLSB]
_NO_HEIGHT = 0x10  # fDyZero
_HEAD = re.compile(rb"([\x80-\xff]?[\x00-\x7f])([\x80-\xff]{0,3}[\x00-\x7f])")


def sheets(file: IO[bytes], archive: ZipFile) -> Iterator[Sheet]:
    file.seek(0)
    workbook, parts = CalamineWorkbook.from_filelike(file), list(_parts(archive))
    for index, about in enumerate(workbook.sheets_metadata):
        is_hidden = about.visible != SheetVisibleEnum.Visible
        if about.typ == SheetTypeEnum.WorkSheet:
            sheet = workbook.get_sheet_by_index(index, load_merged_cells=True)
            merges = [Merge(*first, *last) for first, last in sheet.merged_cell_ranges]
            rows = _records(archive.read(parts[index]), _ROW)
            hidden = {int.from_bytes(row[:4], "little") for row in rows if row[11] & _NO_HEIGHT}
            yield Sheet(about.name, _rows(sheet), merges, is_hidden, hidden)
        else:
            yield Sheet(about.name, (), is_hidden=is_hidden)


def _parts(archive: ZipFile) -> Iterator[str]:
    """Of each sheet, in the order of their tabs."""
    targets = {link.get("Id"): link.get("Target", "") for link in part(archive, "xl/_rels/workbook.bin.rels")}
    for tab in _records(archive.read("xl/workbook.bin"), _TAB):
        link = tab[12 : 12 + 2 * int.from_bytes(tab[8:12], "little")].decode("utf-16-le", "replace")
        yield posixpath.join("/xl", targets.get(link, "")).lstrip("/")


def _records(data: bytes, wanted: int) -> Iterator[bytes]:
    """A record opens with its kind and its size, each in seven bits a byte."""
    at = 0
    while head := _HEAD.match(data, at):
        kind, size = (sum((byte & 127) << 7 * n for n, byte in enumerate(field)) for field in head.groups())
        at = head.end() + size
        if kind == wanted:
            yield data[head.end() : at]


def _rows(sheet: CalamineSheet) -> Iterator[SparseRow]:
    if sheet.start is not None:  # calamine panics on iterating over an empty sheet
        for index, row in enumerate(sheet.iter_rows()):
            yield index, {column: _shown(cell) for column, cell in enumerate(row) if cell != ""}


def _shown(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return displayed(cell)
    return str(cell.date() if isinstance(cell, datetime) and cell.time() == time() else cell)
