"""Walks down plain text, and decides from each line's indentation and wording which block it starts."""

import re
from collections.abc import Iterator
from textwrap import dedent

from ragctl.contract.blocks import Block, Kind, heading
from ragctl.extract.plaintext.grids import find_grid
from ragctl.extract.plaintext.printout import as_shown, blank_running_lines, page_name
from ragctl.extract.plaintext.terms import OPTION, find_term
from ragctl.extract.plaintext.wording import Unfiller, is_sentence, is_wordy
from ragctl.extract.structure.lines import as_item, indent_of, joined, next_filled
from ragctl.extract.structure.tables import table_blocks

_RULE = re.compile(r" *([-=~*_#^+─═])\1{2,}$")
_ITEM = re.compile(r" *(?:(?P<bullet>[-*+•·◦▪‣–]|o(?=  ))|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})[.)]) +(?=\S)")
_NUMBERED = re.compile(r"(\d{1,2}(?:\.\d{1,2})*)(\.?) +(?=[^\W\d_a-z])")
_CLAUSE_TITLE = re.compile(r"[\d.]+(?: +(?:[A-Z][\w'-]*|of|and|the|or|to|for|in|on|from|with))+\.")
_MAX_HEADING_CHARS = 72


class PlainTextParser:
    """Holds what outlasts a window of lines: a man page's name, and the heading styles seen so far."""

    def __init__(self) -> None:
        self._name: str | None = None
        self._levels: dict[str, int] = {}

    def __call__(self, lines: list[str]) -> Iterator[Block]:
        lines = [as_shown(line) for line in lines]
        if self._name is None and (top := next_filled(lines, 0)) < len(lines):
            self._name = page_name(lines[top])
            if self._name:
                yield heading(self._name)._replace(lines=(top + 1, top + 1))
                lines[top] = ""
        if self._name:
            blank_running_lines(lines, self._name)
        yield from _Walk(lines, self._levels, is_manual=bool(self._name)).blocks()


class _Walk:
    def __init__(self, lines: list[str], levels: dict[str, int], *, is_manual: bool) -> None:
        self._lines = [*lines, "", ""]  # so that looking ahead, or back from the first line, finds a blank
        self._levels = levels
        self._is_manual = is_manual
        self._unfill = Unfiller(lines, typeset=is_manual)
        self._at = 0
        self._open: list[tuple[int, int]] = []  # the indent of each open term, and of its description
        self._columns: dict[int, int] = {}  # where the last term at each indent had its description
        self._margin: int | None = None  # of the section's prose

    def blocks(self) -> Iterator[Block]:
        while (at := next_filled(self._lines, self._at)) < len(self._lines):
            self._at = at
            while self._open and self._closes(*self._open[-1]):
                self._open.pop()
            depth = len(self._open)
            found = self._table() or self._heading() or self._list() or self._term() or self._paragraph()
            for block in found:
                yield block._replace(depth=depth) if depth and block.kind is not Kind.HEADING else block

    def _closes(self, term_indent: int, column: int) -> bool:
        """GNU's help indents an option that has no short form, though not as far as a description."""
        line = self._lines[self._at]
        return indent_of(line) <= term_indent or (indent_of(line) < column and bool(OPTION.match(line)))

    def _take(self, kind: Kind, text: str, stop: int) -> Block:
        start, self._at = self._at, stop
        return Block(kind, text, (start + 1, stop))

    def _table(self) -> list[Block]:
        if not (grid := find_grid(self._lines, self._at)):
            return []
        self._at = grid.stop
        return list(table_blocks(grid.rows, header_rows=grid.header_rows))

    def _heading(self) -> list[Block]:
        found = self._manual_heading() if self._is_manual else self._underlined() or self._lone_heading()
        if not found:
            return []
        title, level, stop = found
        self._open, self._columns = [], {}
        self._margin = self._margin if self._is_manual else None
        start, self._at = self._at, stop
        return [heading(title, level)._replace(lines=(start + 1, stop))]

    def _manual_heading(self) -> tuple[str, int, int] | None:
        line, below = self._lines[self._at : self._at + 2]
        indent = indent_of(line)
        if self._margin is None and indent_of(below) > indent:
            self._margin = indent_of(below)
        stands_out = indent_of(below) > indent or not below or line.isupper()
        if stands_out and indent <= 3 and indent < (self._margin or 1):
            return line, 3 if indent else 2, self._at + 1
        return None

    def _underlined(self) -> tuple[str, int, int] | None:
        overlined = _RULE.match(self._lines[self._at]) is not None
        at = self._at + overlined
        title, rule = self._lines[at].strip(), _RULE.match(self._lines[at + 1])
        if not rule or len(title) > _MAX_HEADING_CHARS or not re.search(r"\w", title) or title[-1] in ".,;":
            return None
        if 2 * len(rule[0].strip()) < len(title) or (self._lines[at - 1] and not overlined):
            return None
        return title, self._level(rule[1] * (1 + overlined)), at + 2

    def _lone_heading(self) -> tuple[str, int, int] | None:
        lines, at = self._lines, self._at
        title = lines[at].strip()
        if _CLAUSE_TITLE.fullmatch(title[: _MAX_HEADING_CHARS + 1]):
            title = title.removesuffix(".")
        if self._open or lines[at - 1] or len(title) > _MAX_HEADING_CHARS or title[-1] in ".,;!?":
            return None
        after = next_filled(lines, at + 1)
        following = " ".join(lines[after : after + 3]).strip()
        is_set_off = not lines[at + 1] or indent_of(lines[at + 1]) > indent_of(lines[at])
        if number := _NUMBERED.match(title):
            parts = number[1].count(".") + 1
            leads_on = following.startswith(f"{number[1]}.1") or (
                is_sentence(following) and not _NUMBERED.match(following)
            )
            is_title = title.isupper() or (
                not lines[at + 1] and (parts > 1 or number[2]) and title[-1] != ":"
            )
            style = f"{parts} numbers" if is_title and leads_on and len(title.split()) <= 9 else ""
        elif title.isupper() and len(title) > 3 and is_wordy(title) and ": " not in title:
            style = "capitals" if following and (is_set_off or not lines[at + 1].isupper()) else ""
        else:  # "Options:", in a program's help
            style = (
                "colon" if title[-1] == ":" and len(title.split()) <= 4 and OPTION.match(following) else ""
            )
        return (title.removesuffix(":"), self._level(style), at + 1) if style else None

    def _level(self, style: str) -> int:
        """A heading's depth is the order in which its style appeared."""
        return self._levels.setdefault(style, len(self._levels) + 1)

    def _list(self) -> list[Block]:
        lines, items = self._lines, list[Block]()
        left = indent_of(lines[self._at])
        while (at := next_filled(lines, self._at)) < len(lines) and indent_of(lines[at]) >= left:
            stop, self._at = self._at, at
            item, indent = _ITEM.match(lines[at]), indent_of(lines[at])
            if item and not self._is_question(item) and not (items and self._lone_heading()):
                end = self._end_of_run(item.end(), lazy=indent)
                text = self._unfill([lines[at][item.end() :], *lines[at + 1 : end]])
                text = as_item("-" if item["bullet"] else item[0].strip(), text)
            elif items and indent > left:
                end = self._end_of_run(indent)
                text = self._unfill(lines[at:end])
            else:
                self._at = stop
                break
            nested = "  " + text.replace("\n", "\n  ")
            items.append(self._take(Kind.LIST, nested if indent > left + bool(item) else text, end))
        return [joined(Kind.LIST, items)] if items else []

    def _is_question(self, item: re.Match[str]) -> bool:
        """Whether a numbered line is a FAQ's question, and so no item of a list."""
        if item["bullet"] or not item.string.endswith("?"):
            return False
        after = next_filled(self._lines, self._at + 1)
        return after < len(self._lines) and not _ITEM.match(self._lines[after])

    def _term(self) -> list[Block]:
        lines, at = self._lines, self._at
        indent = indent_of(lines[at])
        term = find_term(lines, at, self._columns.get(indent, 0), typeset=self._is_manual)
        if not term:
            return []
        if term.hangs:
            text = " ".join(lines[at][: term.column].split()).removesuffix(" -")
            lines[at] = " " * term.column + lines[at][term.column :]
        else:
            text = self._unfill(lines[at : term.stop])
        self._at, self._columns[indent] = term.stop, term.column
        self._open.append((indent, term.column))
        title = text.replace(",\n", "\n").replace("\n", ", ").removesuffix(":") or text
        return [Block(Kind.TERM, text, (at + 1, max(term.stop, at + 1)), title=title)]

    def _paragraph(self) -> list[Block]:
        lines, at = self._lines, self._at
        if _RULE.match(lines[at]):
            self._at += 1
            return []
        indent = indent_of(lines[at])
        margin = self._open[-1][1] if self._open else indent if self._margin is None else self._margin
        has_indented_start = lines[at + 1] and indent_of(lines[at + 1]) < indent and not self._open
        if has_indented_start and not self._is_manual and len(lines[at]) > 50 and is_wordy(lines[at]):
            indent = margin = indent_of(lines[at + 1])
        stop = self._end_of_run(indent)
        text = self._unfill(lines[at:stop])
        if indent > margin and not is_sentence(text):
            return [self._code(indent, margin + 1)]
        hangs = indent_of(lines[stop]) > indent and not text.endswith((".", ":"))
        if hangs and not is_wordy(text) and not is_sentence(" ".join(lines[stop : stop + 3]).strip()):
            return [self._code(indent, indent)]
        if not self._open and not self._is_manual:
            self._margin = min(indent, margin)
        return [self._take(Kind.PROSE, text, stop)]

    def _code(self, indent: int, left: int) -> Block:
        """An example runs to a blank line, and past it while what follows is indented and no sentence."""
        lines, stop = self._lines, self._at + 1
        while (at := next_filled(lines, stop)) < len(lines) and indent_of(lines[at]) >= left:
            if at > stop and (
                indent_of(lines[at]) < max(indent, left + (left == indent))
                or is_sentence(f"{lines[at]} {lines[at + 1]}".strip())
                or OPTION.match(lines[at])
                or _ITEM.match(lines[at])
            ):
                break
            stop = at + 1
        return self._take(Kind.CODE, dedent("\n".join(lines[self._at : stop])), stop)

    def _end_of_run(self, indent: int, lazy: int | None = None) -> int:
        """Where the lines that wrap at `indent` end. A list's item may also wrap anywhere from `lazy` on."""
        lines, stop = self._lines, self._at + 1
        while line := lines[stop]:
            here, above = indent_of(line), lines[stop - 1]
            is_wrapped = line[here].islower() or len(above) > 60
            wraps = lazy is not None and lazy <= here < indent and (here > lazy or is_wrapped)
            if (here != indent and not wraps) or _RULE.match(line):
                break
            # A sentence may wrap just before "12. " or a dash, but then the line above is not finished.
            is_finished = above[-1] in ".:" or len(above) < 50
            if _ITEM.match(line) and (is_finished or lazy is not None):
                break
            if above[-1] in ".:" and self._starts_term(stop):
                break
            stop += 1
        return stop

    def _starts_term(self, at: int) -> bool:
        """Whether a term follows a sentence with no gap, as in a compact list."""
        term = find_term(self._lines, at, 0, typeset=self._is_manual)
        return term is not None and (term.hangs or bool(self._lines[term.stop]))
