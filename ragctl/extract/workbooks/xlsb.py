"""XLSB, by way of calamine, which gives dates but no other number format."""

from collections.abc import Iterator
from datetime import datetime, time
from typing import IO

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ragctl.extract.workbooks.number_format import displayed
from ragctl.extract.workbooks.sheet import Merge, Sheet, SparseRow


def sheets(file: IO[bytes]) -> Iterator[Sheet]:
    file.seek(0)
    workbook = CalamineWorkbook.from_filelike(file)
    for index, about in enumerate(workbook.sheets_metadata):
        is_hidden = about.visible != SheetVisibleEnum.Visible
        if about.typ == SheetTypeEnum.WorkSheet:
            sheet = workbook.get_sheet_by_index(index, load_merged_cells=True)
            merges = [Merge(*first, *last) for first, last in sheet.merged_cell_ranges]
            yield Sheet(about.name, _rows(sheet), merges, is_hidden)
        else:
            yield Sheet(about.name, (), is_hidden=is_hidden)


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
