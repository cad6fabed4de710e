"""Workbooks: XLSX, XLS, XLSB and ODS."""

import struct
from collections.abc import Iterator
from datetime import datetime, time
from typing import IO

from ragctl.contract.blocks import Block, heading
from ragctl.extract.limits import FailedError
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.tables import Row, table_blocks

_FILEPASS = 0x2F


@register("xls", suffixes="xls", container="ole", marker="(?i)(Work)?book$")
def read_xls(file: IO[bytes], options: Options) -> Iterator[Block]:
    from olefile import OleFileIO

    storage = OleFileIO(file)
    records = storage.openstream("Workbook" if storage.exists("Workbook") else "Book")
    for _ in range(3):  # calamine reports a locked file as being of unknown format
        kind, size = struct.unpack("<HH", records.read(4))
        if kind == _FILEPASS:
            raise FailedError("needs a password")
        records.read(size)
    return read_workbook(file, options)


@register("workbook", suffixes="xlsx xlsm xlsb ods", container="zip", marker=r"xl/workbook|.*\.spreadsheet")
def read_workbook(file: IO[bytes], options: Options) -> Iterator[Block]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum

    file.seek(0)
    workbook = CalamineWorkbook.from_filelike(file)
    for page, about in enumerate(workbook.sheets_metadata, 1):
        if about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = workbook.get_sheet_by_index(page - 1)
        if sheet.start is not None:  # calamine panics on iterating over an empty sheet
            yield heading(about.name, page=page)
            yield from table_blocks((Row([_shown(cell) for cell in row]) for row in sheet.iter_rows()), page)


def _shown(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"  # as spreadsheets do: 3 and 0.3, not 3.0 and 0.30000000000000004
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell)
