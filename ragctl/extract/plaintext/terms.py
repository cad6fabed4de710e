"""Finds the option or defined word that a line starts with, by how its description is indented."""

import re
from typing import NamedTuple

from ragctl.extract.plaintext.wording import is_sentence, is_wordy
from ragctl.extract.structure.lines import indent_of, next_blank, next_filled

OPTION = re.compile(r" *--?[^\s-]")
_GAP = re.compile(r"(?<=\S)(?<!,)  +(?=\S)")
_ENDS_CLAUSE = re.compile(r"[\w)][.!,;]$|[{(\\=]$")
_MAX_TERM_CHARS = 60
_MAX_SYNONYMS = 8


class Term(NamedTuple):
    stop: int  # the line on which its description starts, or a blank one before that
    column: int  # where its description starts
    hangs: bool = False  # the description starts on the term's own line


def find_term(lines: list[str], at: int, sibling_column: int, *, typeset: bool) -> Term | None:
    """`sibling_column` is that of the term before. In `typeset` text no indentation is an accident."""
    if column := _hanging(lines, at, sibling_column, typeset):
        return Term(at, column, hangs=True)
    return _on_its_own(lines, at, typeset)


def _hanging(lines: list[str], at: int, sibling_column: int, typeset: bool) -> int:
    line, below = lines[at], lines[at + 1] if at + 1 < len(lines) else ""
    indent, under = indent_of(line), indent_of(below)
    is_option = OPTION.match(line) is not None
    if under > indent and _starts_word(line, under):
        term, rest = line[indent:under], line[under:]
        if term.endswith("  "):
            return under if is_option or is_wordy(f"{rest} {below}") else 0
        may_fill = (typeset or is_option or term.endswith((": ", " - "))) and len(term.split()) <= 3
        describes = is_wordy(f"{rest} {below.strip()}") and (len(rest) > 35 or is_sentence(rest))
        if may_fill and describes and not OPTION.match(rest):
            return under
    gap = _GAP.search(line, 0, indent + _MAX_TERM_CHARS)
    if not gap:
        return _filling_its_column(line, sibling_column) if typeset and is_option and not below else 0
    term, rest, column = line[indent : gap.start()], line[gap.end() :], gap.end()
    if is_option:
        continues_prose = below and under == indent and not OPTION.match(below) and len(gap[0]) == 2
        return 0 if (continues_prose and column != sibling_column) or OPTION.match(rest) else column
    if _ENDS_CLAUSE.search(term) or len(term.split()) > 4 or (_GAP.search(rest) and not is_sentence(rest)):
        return 0
    beside = _GAP.search(below)
    aligned = under == indent and beside is not None and beside.end() == column
    if column == sibling_column and (aligned or under != indent or not below):
        return column
    is_clear = (aligned and (len(gap[0]) > 2 or len(beside[0] if beside else "") > 2)) or (
        typeset and not below
    )
    return (
        column
        if is_clear
        and is_wordy(rest)
        and (" " in rest or rest[-1] == ".")
        and (typeset or not term[0].isdigit())
        else 0
    )


def _filling_its_column(line: str, sibling_column: int) -> int:
    """Where the description starts in "--help Print this text.", which has a single space before it."""
    column = line.find(" ", indent_of(line)) + 1
    rest = line[column:]
    return column if column and is_wordy(rest) and (column == sibling_column or is_sentence(rest)) else 0


def _starts_word(line: str, column: int) -> bool:
    return indent_of(line) < column < len(line) and line[column - 1] == " " and line[column] != " "


def _on_its_own(lines: list[str], at: int, typeset: bool) -> Term | None:
    indent, stop = indent_of(lines[at]), at + 1
    while stop < min(len(lines), at + _MAX_SYNONYMS) and _are_synonyms(lines[stop - 1], lines[stop], typeset):
        stop += 1
    start = next_filled(lines, stop)
    if start == len(lines) or start > stop + 1 or (column := indent_of(lines[start])) < indent + 2:
        return None
    term = lines[at].strip()
    following = lines[start : start + 4]
    following = following[: next_blank(following, 0)]
    inside = next((n for n, line in enumerate(following) if indent_of(line) <= indent), len(following))
    description = " ".join(following[:inside]).strip()
    if OPTION.match(term):
        return Term(stop, column)
    if _ENDS_CLAUSE.search(term) or len(term) > _MAX_TERM_CHARS + 15 * typeset or term[:2] in ("$ ", "# "):
        return None
    if not typeset and not re.search(r"\w", term):
        return None
    words = len(term.split())
    if start > stop or term.endswith(":"):  # as a lead-in to an example is, or a title over an indented line
        fits = words <= 4 and inside == len(following) and is_sentence(description)
    elif typeset:
        says_something = is_wordy(description) and (description.count(" ") > 3 or description[-1] == ".")
        fits = says_something or (words <= 2 and description[0] not in "[{" and stop == at + 1)
    else:
        fits = (
            is_wordy(description) and words <= (6 if is_sentence(description) else 3) and " " in description
        )
    return Term(stop, column) if fits else None


def _are_synonyms(line: str, below: str, typeset: bool) -> bool:
    if not below or indent_of(line) != indent_of(below) or _GAP.search(below):
        return False
    if typeset and not any(is_wordy(form) or _ENDS_CLAUSE.search(form) for form in (line, below)):
        return True  # the forms in which a command is called
    return bool(OPTION.match(line) and OPTION.match(below)) or " " not in line.strip() + below.strip()
