"""Which function reads each format, and what those functions share. Each is imported on first use."""

from collections.abc import Iterator
from importlib import import_module
from typing import IO, NamedTuple

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.formats.plain import PARSERS, read_plain
from ragctl.extract.registry import Format

_READERS = {
    Format.PDF: ("pdf", "read_pdf"),
    Format.ZIP: ("containers", "read_zip"),
    Format.OLE: ("containers", "read_ole"),
    Format.RTF: ("rtf", "read_rtf"),
    Format.IMAGE: ("images", "read_image"),
    Format.HTML: ("webpage", "read_html"),
    Format.EMAIL: ("mail", "read_email"),
    Format.CSV: ("delimited", "read_csv"),
    Format.JSON: ("records", "read_json"),
    Format.JSONL: ("records", "read_json_lines"),
    Format.NOTEBOOK: ("notebook", "read_notebook"),
}


class Options(NamedTuple):
    ocr: bool
    encoding: str | None
    max_inflated_bytes: int


def read(file: IO[bytes], form: Format, options: Options) -> Iterator[Block]:
    file.seek(0)
    if form in PARSERS:
        yield from read_plain(file, form, options.encoding)
    else:
        module, function = _READERS[form]
        yield from getattr(import_module(f"ragctl.extract.{module}"), function)(file, options)


def heading(title: str, level: int = 1, page: int | None = None) -> Block:
    title = " ".join(title.split())
    return Block(Kind.HEADING, title, page=page, level=level, title=title)


def unread_scan(page: int) -> Block:
    return Block(Kind.SCAN, "", page=page)
