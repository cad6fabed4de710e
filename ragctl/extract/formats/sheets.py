"""Workbooks: XLSX, XLS, XLSB and ODS. Each sheet is a heading over its tables."""

from collections.abc import Iterable, Iterator
from typing import IO
from zipfile import ZipFile

from ragctl.contract.blocks import Block, Kind, heading
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.properties import modified
from ragctl.extract.structure.tables import table_blocks
from ragctl.extract.workbooks import ods, xlsx
from ragctl.extract.workbooks.sheet import Sheet


@register("xls", suffixes="xls", container="ole", marker="(Work)?book$")
def read_xls(file: IO[bytes], options: Options) -> Iterator[Block]:
    from olefile import OleFileIO

    from ragctl.extract.workbooks import xls

    storage = OleFileIO(file)
    if saved := getattr(storage.get_metadata(), "last_saved_time", None):
        yield Block(Kind.MODIFIED, saved.isoformat())
    stream = storage.openstream("Workbook" if storage.exists("Workbook") else "Book")
    yield from _blocks(xls.sheets(stream.read()))


@register("workbook", suffixes="xlsx xlsm xlsb ods", container="zip", marker=r"xl/workbook|.*\.spreadsheet")
def read_workbook(file: IO[bytes], options: Options) -> Iterator[Block]:
    archive = ZipFile(file)
    yield from modified(archive)
    if "content.xml" in archive.namelist():
        yield from _blocks(ods.sheets(archive))
    elif "xl/workbook.bin" in archive.namelist():
        from ragctl.extract.workbooks import xlsb

        yield from _blocks(xlsb.sheets(file, archive))
    else:
        yield from _blocks(xlsx.sheets(archive))


def _blocks(sheets: Iterable[Sheet]) -> Iterator[Block]:
    for page, sheet in enumerate(sheets, 1):
        blocks = table_blocks(sheet.rows(), page, sheet=sheet.name)
        if first := next(blocks, None):
            yield from (heading(sheet.name, page=page), first)
            yield from blocks
