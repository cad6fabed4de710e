"""Roff's own layer, under any macro package: comments, strings, conditions and the page's own macros."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ragctl.extract.roff.escapes import PREDEFINED, printed

_BEFORE_COMMENT = re.compile(r'(?:[^\\]|\\[^"#])*+')
_REQUEST = re.compile(r"[.'][ \t]*([^\s\\]*)[ \t]*(.*)")
_ARGUMENT = re.compile(r'"((?:[^"]|"")*+)"?|((?:\\.|[^ \t])++)')
_CONDITION = re.compile(r"""(!?)(?:(['"])(.*?)\2(.*?)\2|([cdr] +\S+|(?:\\[^{]|[^\s\\])*))\s*(.*)""")
_HOLDS_ON_A_TERMINAL = re.compile(r"n|1|\\n(?:\(\.g|\[\.g\])")
_PARAMETER = re.compile(r"\\\$([1-9*@])")
_MAX_MACRO_DEPTH = 3
_MAX_STRING_CHARS = 1000


class Line(NamedTuple):
    number: int
    macro: str  # empty for a line of text
    words: list[str]  # a macro's arguments, or the whole text

    @property
    def text(self) -> str:
        return " ".join(self.words)


Numbered = Iterator[tuple[int, str]]


class Source:
    def __init__(self, built_in: Iterable[str]) -> None:
        self._built_in = frozenset(built_in)  # pages define these for old systems, in terms of raw motion
        self._strings = dict(PREDEFINED)
        self._macros: dict[str, list[str]] = {}
        self._else: list[bool] = []

    def lines(self, text: Iterable[str]) -> Iterator[Line]:
        return self._run(_logical_lines(text), 0)

    def _run(self, lines: Numbered, depth: int) -> Iterator[Line]:
        for number, raw in lines:
            request = _REQUEST.match(raw)
            while request and request[1] in ("if", "ie", "el"):
                raw = self._branch(request[1], request[2], lines) or "."
                request = _REQUEST.match(raw)
            if not request:
                if raw.strip() != "\\}":
                    yield Line(number, "", [printed(raw, self._strings)])
            elif request[1] in self._macros and request[1] not in self._built_in:
                if depth < _MAX_MACRO_DEPTH:
                    body = _expanded(self._macros[request[1]], _arguments(request[2]))
                    yield from self._run(((number, line) for line in body), depth + 1)
            elif request[1] and not self._defines(request[1], request[2], lines):
                yield Line(
                    number, request[1], [printed(word, self._strings) for word in _arguments(request[2])]
                )

    def _defines(self, request: str, rest: str, lines: Numbered) -> bool:
        name, _, value = rest.partition(" ")
        if request in ("ds", "ds1"):
            self._strings[name] = printed(value.strip().removeprefix('"'), self._strings)[:_MAX_STRING_CHARS]
        elif request in ("de", "de1", "am", "ig"):
            end, body = (name if request == "ig" else value).strip() or ".", []
            for _, line in lines:
                if line.startswith(".") and line[1:].strip() == end:
                    break
                body.append(line.replace("\\\\", "\\"))
            if request.startswith("de"):
                self._macros[name] = body
        else:
            return False
        return True

    def _branch(self, request: str, rest: str, lines: Numbered) -> str:
        """What a condition leaves of its line. A block that is not taken is skipped."""
        holds = False
        if request == "el":
            holds = bool(self._else) and self._else.pop()
        elif condition := _CONDITION.match(rest):
            negated, quote, left, right, test, rest = condition.groups()
            if quote:
                holds = printed(left, self._strings) == printed(right, self._strings)
            else:
                holds = _HOLDS_ON_A_TERMINAL.fullmatch(test) is not None
            holds = holds != bool(negated)
        if request == "ie":
            self._else.append(not holds)
        if holds:
            return rest.removeprefix("\\{").lstrip()
        unclosed = rest.count("\\{") - rest.count("\\}")
        while unclosed > 0 and (skipped := next(lines, None)):
            unclosed += skipped[1].count("\\{") - skipped[1].count("\\}")
        return ""


def _logical_lines(text: Iterable[str]) -> Numbered:
    started: list[str] = []
    for number, line in enumerate(text, 1):
        line = line.removesuffix("\n")
        code = found[0] if (found := _BEFORE_COMMENT.match(line)) else line
        started.append(code)
        if line[len(code) :] != "\\":  # else the line goes on
            if any(started) or not line:
                yield number - len(started) + 1, "".join(started)
            started = []


def _arguments(rest: str) -> list[str]:
    return [bare or quoted.replace('""', '"') for quoted, bare in _ARGUMENT.findall(rest)]


def _expanded(body: list[str], arguments: list[str]) -> list[str]:
    def argument(parameter: re.Match[str]) -> str:
        return " ".join(arguments[int(parameter[1]) - 1 :][:1] if parameter[1].isdigit() else arguments)

    return [_PARAMETER.sub(argument, line) for line in body]
