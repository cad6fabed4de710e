"""XLSX, streamed. No library fits: calamine drops number formats, and openpyxl streams without merged cells."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from typing import IO
from xml.etree.ElementTree import Element, fromstring, iterparse
from zipfile import ZipFile

from ragctl.extract.structure.scripts import subscript, superscript
from ragctl.extract.structure.tables import Typed
from ragctl.extract.structure.tables.grid import stored_value
from ragctl.extract.workbooks.formulas import sums_up
from ragctl.extract.workbooks.number_format import BUILT_IN_FORMATS, displayed
from ragctl.extract.workbooks.sheet import Merge, Sheet, SparseRow

_MERGE = re.compile(rb"""mergeCell\s[^<>]*?ref=["']([A-Z]{1,3})(\d+):([A-Z]{1,3})(\d+)["']""")
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_SHIFTS = {"superscript": superscript, "subscript": subscript}
_CHUNK_BYTES = 1 << 20


def sheets(archive: ZipFile) -> Iterator[Sheet]:
    return _Workbook(archive).sheets()


class _Workbook:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._members = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
        self._root = self._parse("xl/workbook.xml")
        links = self._parse("xl/_rels/workbook.xml.rels")
        self._targets = {link.get("Id"): _resolved(link.get("Target", "")) for link in links}
        parts = {link.get("Type", "").rpartition("/")[2]: self._targets[link.get("Id")] for link in links}
        parts = {kind: path for kind, path in parts.items() if path in self._members}
        self._strings = list(self._shared_strings(parts["sharedStrings"])) if "sharedStrings" in parts else []
        self._codes = _format_codes(self._parse(parts["styles"])) if "styles" in parts else {}
        self._from_1904 = any(
            e.get("date1904") in ("1", "true") for e in self._root.iterfind("{*}workbookPr")
        )

    def sheets(self) -> Iterator[Sheet]:
        for sheet in self._root.iterfind("{*}sheets/{*}sheet"):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            path = self._targets.get(link)
            name = sheet.get("name", "")
            is_hidden, hidden_rows = sheet.get("state", "visible") != "visible", set[int]()
            if path:
                yield Sheet(
                    name, self._rows(path, hidden_rows), list(self._merges(path)), is_hidden, hidden_rows
                )
            else:
                yield Sheet(name, ())

    def _open(self, path: str) -> IO[bytes]:
        return self._archive.open(self._members.get(path, path))

    def _parse(self, path: str) -> Element:
        return fromstring(self._open(path).read())

    def _each(self, path: str, tag: str) -> Iterator[Element]:
        """Whatever their namespace, since strict files have another."""
        for _, element in iterparse(self._open(path)):
            if element.tag.endswith(tag):
                yield element
                element.clear()

    def _shared_strings(self, path: str) -> Iterator[str]:
        return map(_string, self._each(path, "}si"))

    def _merges(self, path: str) -> Iterator[Merge]:
        """They come after the cells. Searching the bytes spares parsing the sheet twice, or holding it."""
        with self._open(path) as part:
            pending = b""
            while chunk := part.read(_CHUNK_BYTES):
                whole, _, pending = (pending[-_CHUNK_BYTES:] + chunk).rpartition(b"<")
                for left, top, right, bottom in _MERGE.findall(whole):
                    yield Merge(
                        int(top) - 1, _column(left.decode()), int(bottom) - 1, _column(right.decode())
                    )

    def _rows(self, path: str, hidden: set[int]) -> Iterator[SparseRow]:
        number, shared = 0, dict[str | None, bool]()
        for row in self._each(path, "}row"):
            number, column, cells = int(row.get("r") or number + 1), -1, {}
            namespace = row.tag.removesuffix("row")
            for cell in row:
                letters = cell.get("r", "").rstrip("0123456789")
                column = _column(letters) if letters else column + 1
                text = self._shown(cell, namespace) if len(cell) else ""
                if (formula := cell.find(f"{namespace}f")) is not None:
                    if formula.text:  # a formula that was dragged is written only in its first cell
                        shared[formula.get("si")] = sums_up(formula.text, letters, number)
                    if shared.get(formula.get("si")):
                        text = Typed(text, stored_value(text), sums_up=True)
                if text.strip():
                    cells[column] = text
            if row.get("hidden") in ("1", "true"):
                hidden.add(number - 1)
            yield number - 1, cells

    def _shown(self, cell: Element, namespace: str) -> str:
        kind, stored = cell.get("t", "n"), cell.findtext(f"{namespace}v")
        if not stored:
            return "".join(map(_string, cell.iterfind(f"{namespace}is")))
        if kind == "s":
            return self._strings[int(stored)]
        if kind == "n":
            code = self._codes.get(cell.get("s", "0"), "General")
            return displayed(float(stored), code, from_1904=self._from_1904)
        if kind == "b":
            return "TRUE" if stored in ("1", "true") else "FALSE"
        if kind == "d":
            moment = stored[:19].removesuffix("T00:00:00")
            return Typed(moment.replace("T", " "), moment if "-" in moment else None)
        return _unescaped(stored)


def _resolved(target: str) -> str:
    return posixpath.normpath(posixpath.join("/xl", target.replace("\\", "/"))).lstrip("/").lower()


def _format_codes(styles: Element) -> dict[str, str]:
    """By the number of the style, as a cell spells it."""
    own = styles.iterfind("{*}numFmts/{*}numFmt")
    codes = BUILT_IN_FORMATS | {int(code.get("numFmtId", 0)): code.get("formatCode", "") for code in own}
    formats = enumerate(styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(at): codes.get(int(style.get("numFmtId", 0)), "General") for at, style in formats}


def _string(item: Element) -> str:
    """Its text or its runs, without the phonetic guide that may follow them."""
    parts = (
        _run(child) if child.tag.endswith("}r") else child.text or ""
        for child in item
        if child.tag.endswith(("}t", "}r"))
    )
    return _unescaped("".join(parts))


def _run(run: Element) -> str:
    text = run.findtext("{*}t", "")
    style = {mark.tag.rpartition("}")[2]: mark.get("val", "1") for mark in run.iterfind("{*}rPr/*")}
    if style.get("strike") in ("1", "true"):
        return ""
    shift = _SHIFTS.get(style.get("vertAlign", ""))
    return shift(text) if shift and text.strip() else text


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text


@cache
def _column(letters: str) -> int:
    if not re.fullmatch("[A-Za-z]{1,3}", letters):
        raise ValueError(f"no column is named {letters}")
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(letters.upper()[::-1])) - 1
