"""The mdoc macro package, in which BSD's and OpenSSH's pages are written."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.roff.escapes import JOIN
from ragctl.extract.roff.mdoc_words import CELL_BREAK, Phrases
from ragctl.extract.roff.page import Page
from ragctl.extract.roff.source import Line
from ragctl.extract.roff.tbl import read_table
from ragctl.extract.structure.tables import Row, table_blocks

_BULLETED = ("-bullet", "-dash", "-hyphen", "-item")


@dataclass
class _List:
    options: list[str]
    items: int = 0
    rows: list[Row] = field(default_factory=list)


def read_mdoc(lines: Iterator[Line]) -> Iterator[Block]:
    return _Reader(lines).blocks()


class _Reader:
    def __init__(self, lines: Iterator[Line]) -> None:
        self._lines = lines
        self._page = Page()
        self._phrases = Phrases()
        self._lists: list[_List] = []

    def blocks(self) -> Iterator[Block]:
        for line in self._lines:
            if line.macro in ("Bl", "It", "El"):
                self._list(line)
            elif line.macro in ("Bd", "Ed", "Dl", "D1"):
                self._display(line)
            else:
                self._other(line)
        while self._lists:
            self._end_list()
        return self._page.blocks()

    def _other(self, line: Line) -> None:
        page = self._page
        if line.macro == "Dt":
            page.title(line.number, *line.words)
        elif line.macro in ("Sh", "Ss"):
            page.heading(line.number, self._phrases.of(line.words), 2 if line.macro == "Sh" else 3)
        elif line.macro == "TS":
            page.put(read_table(self._lines))
        elif line.macro in ("Pp", "Lp", "sp", "Rs") and not page.is_literal:
            page.end_paragraph()
        elif self._lists and (rows := self._lists[-1].rows):  # a row's last cell goes on
            *cells, last = rows[-1].cells
            more = f"{last} {self._phrases.line(line)}".replace(JOIN, "").split(CELL_BREAK)
            rows[-1] = rows[-1]._replace(cells=[*cells, *more])
        elif (text := self._phrases.line(line)) or not line.macro:
            page.add(line.number, text)

    def _display(self, line: Line) -> None:
        self._page.end_paragraph()
        self._page.set_literal(line.macro in ("Dl", "D1") or bool({"-literal", "-unfilled"} & {*line.words}))
        if line.macro in ("Dl", "D1"):
            self._page.add(line.number, self._phrases.of(line.words))
            self._page.set_literal(False)

    def _list(self, line: Line) -> None:
        if line.macro == "Bl":
            self._page.indent()
            self._lists.append(_List(line.words))
        elif self._lists and line.macro == "It":
            self._item(line, self._lists[-1])
        elif self._lists:
            self._end_list()

    def _end_list(self) -> None:
        if rows := self._lists.pop().rows:
            self._page.put(table_blocks(rows))
        self._page.outdent()

    def _item(self, line: Line, within: _List) -> None:
        within.items += 1
        text, last = self._phrases.of(line.words), line
        if "Xo" in line.words:  # the tag goes on until .Xc
            for last in self._lines:
                text = f"{text} {self._phrases.line(last)}".replace(f"{JOIN} ", "").replace(f" {JOIN}", "")
                if "Xc" in (last.macro, *last.words):
                    break
        lines = (line.number, last.number)
        if "-column" in within.options:
            within.rows.append(Row(text.replace(JOIN, "").split(CELL_BREAK), lines))
        elif "-enum" in within.options:
            self._page.tag(Block(Kind.TERM, f"{within.items}.", lines))
        else:
            self._page.tag(Block(Kind.TERM, "-" if {*_BULLETED} & {*within.options} else text, lines))
