"""Workbooks: XLSX, XLS, XLSB and ODS."""

from collections.abc import Iterator
from datetime import datetime, time
from typing import IO

from python_calamine import CalamineWorkbook, SheetTypeEnum

from ragctl.contract.blocks import Block
from ragctl.extract.readers import heading
from ragctl.extract.structure.tables import Row, table_blocks


def read_workbook(file: IO[bytes]) -> Iterator[Block]:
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
