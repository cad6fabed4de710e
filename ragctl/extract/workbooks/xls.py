"""XLS, by way of xlrd."""

import io
from collections.abc import Iterator

import xlrd

from ragctl.extract.limits import FailedError
from ragctl.extract.workbooks.number_format import BUILT_IN_FORMATS, displayed
from ragctl.extract.workbooks.sheet import Merge, Sheet, SparseRow


def sheets(stream: bytes) -> Iterator[Sheet]:
    """`stream` is the workbook's records, out of their OLE file."""
    try:
        book = xlrd.open_workbook(
            file_contents=stream,
            formatting_info=True,
            ragged_rows=True,
            on_demand=True,
            logfile=io.StringIO(),
        )
    except xlrd.XLRDError as error:
        if "encrypted" in str(error):
            raise FailedError("needs a password") from None
        raise
    codes = BUILT_IN_FORMATS | {
        key: form.format_str for key, form in book.format_map.items() if form.format_str
    }
    by_style = {at: codes.get(style.format_key, "General") for at, style in enumerate(book.xf_list)}
    for index in range(book.nsheets):
        sheet = book.sheet_by_index(index)
        merges = [Merge(top, left, bottom - 1, right - 1) for top, bottom, left, right in sheet.merged_cells]
        hidden = {at for at, row in sheet.rowinfo_map.items() if row.hidden}
        yield Sheet(
            sheet.name, _rows(sheet, by_style, bool(book.datemode)), merges, bool(sheet.visibility), hidden
        )
        book.unload_sheet(index)


def _rows(sheet: xlrd.sheet.Sheet, codes: dict[int, str], from_1904: bool) -> Iterator[SparseRow]:
    for index in range(sheet.nrows):
        shown = enumerate(_shown(cell, codes, from_1904) for cell in sheet.row(index))
        yield index, {column: text for column, text in shown if text.strip()}


def _shown(cell: xlrd.sheet.Cell, codes: dict[int, str], from_1904: bool) -> str:
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return displayed(cell.value, codes.get(cell.xf_index, "General"), from_1904=from_1904)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    return str(
        xlrd.error_text_from_code.get(cell.value, "") if cell.ctype == xlrd.XL_CELL_ERROR else cell.value
    )
