"""Shows the rows of `extract`: as a table, as CSV for a spreadsheet, or as lines of JSON."""

import csv
import io
import re
from collections.abc import Sequence
from enum import StrEnum
from itertools import takewhile

from ragctl.cli import terminal
from ragctl.contract.fields import DocumentRow, ExtractResult, Field, FieldValue, Value
from ragctl.contract.paths import pure_path
from ragctl.contract.results import Citation
from ragctl.text.places import position

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
_ABOUT_A_VALUE = ("confidence", "place", "quote")


class Format(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSONL = "jsonl"


class RowPrinter:
    def __init__(self, format_: Format, fields: Sequence[Field], *, with_sources: bool) -> None:
        self._format = format_
        self._with_sources = with_sources
        extras = ["", *(f"_{name}" for name in _ABOUT_A_VALUE if with_sources)]
        self._names = ["path", *(field.name + extra for field in fields for extra in extras)]

    def as_done(self, row: DocumentRow) -> None:
        if self._format is Format.JSONL:
            terminal.say_json(row)

    def at_end(self, result: ExtractResult) -> None:
        if self._format is Format.CSV:
            terminal.write(_as_csv([self._names, *([row.path, *self._values(row)] for row in result.rows)]))
        elif self._format is Format.TABLE:
            paths = [pure_path(row.path) for row in result.rows]
            levels = zip(*(path.parent.parts for path in paths), strict=False)
            shared = len(list(takewhile(lambda folders: len({*folders}) == 1, levels)))
            rows = (
                ["/".join(path.parts[shared:]), *self._values(row)]
                for path, row in zip(paths, result.rows, strict=True)
            )
            terminal.say_table([self._names, *([terminal.one_line(_shown(v)) for v in row] for row in rows)])

    def _values(self, row: DocumentRow) -> list[Value]:
        return [value for cell in row.fields.values() for value in (cell.value, *self._about(cell))]

    def _about(self, cell: FieldValue) -> list[Value]:
        if not self._with_sources:
            return []
        places = list(dict.fromkeys(filter(None, map(_place, cell.citations))))
        quotes = list(dict.fromkeys(" ".join(citation.quote.split()) for citation in cell.citations))
        return [None if cell.value is None else cell.confidence, places, quotes]


def _place(citation: Citation) -> str:
    return position(citation) or (f"line {citation.lines[0]}" if citation.lines else citation.heading or "")


def _shown(value: Value) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "; ".join(value) if isinstance(value, list) else "" if value is None else str(value)


def _as_csv(rows: Sequence[Sequence[Value]]) -> bytes:
    """Excel needs the byte order mark to read UTF-8, and would run a text that starts like a formula."""

    def cell(value: Value) -> str:
        text = terminal.safe(_shown(value))
        return f"'{text}" if isinstance(value, str | list) and _FORMULA.match(text) else text

    out = io.StringIO()
    # Where Excel parts cells at semicolons, one in a bare text would begin a cell, and perhaps a formula.
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows(map(cell, row) for row in rows)
    return out.getvalue().encode("utf-8-sig", "replace")
