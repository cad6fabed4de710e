"""A question as a row of terms. Planning uses them up, and one that is left over is a condition it cannot place."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ragctl.answer.tables.vocabulary import WORD, folded, lemma, respelled
from ragctl.contract.tables import Column

_TOKEN = re.compile(
    rf"(?i:can[’']t|cannot|n[’']t\b|[’']s\b|[^\W\d_]+?(?=n[’']t\b))|[<>]=?|[&≤≥]|{WORD.pattern}"
)
_SPELLED_OUT = {"n't": "not", "&": "and", "<": "under", ">": "over", "<=": "upto", "≤": "upto", ">=": "≥"}
_RUN_TOGETHER = re.compile(r"(?<=[a-z]{2})(?=[A-Z][a-z])")


class Token(NamedTuple):
    word: str  # folded
    start: int
    end: int

    @property
    def lemma(self) -> str:
        return lemma(self.word)


class Period(NamedTuple):
    """Each is None where the question does not say."""

    year: int | None = None
    months: tuple[int, int] | None = None  # the first and the last
    day: int | None = None


@dataclass(eq=False)
class Term:
    """A word, or else one or more that name something."""

    # The word; or C for a column, V a value in its cells, N a number, D a date, T its title, X an unknown code.
    mark: str
    start: int  # among the tokens
    end: int
    text: str = ""  # as it was typed
    columns: list[Column] = field(default_factory=list)  # which it may name, the likeliest first
    cells: dict[Column, frozenset[str]] = field(default_factory=dict)  # the texts that it may be
    exact: bool = False  # it is the whole of the name or the cell
    is_synonym: bool = False
    titles: bool = False  # it is also in the table's title
    qualifies: bool = False  # and only says whose the rows are, as in "supplier invoices"
    number: float | None = None
    unit: str = ""
    period: Period | None = None
    used: bool = False

    @property
    def lemma(self) -> str:
        return lemma(folded(self.text))

    @property
    def is_plural(self) -> bool:
        return bool(re.search(r"(?i)(?:[^su'’]s|people|staff|children)$", self.text))


class UnplacedError(Exception):
    """Some words of the question have no place in the table."""

    def __init__(self, *terms: Term, why: str = "") -> None:
        super().__init__(" ".join(term.text for term in terms))
        self.terms = terms
        self.why = why
        self.is_near_miss = False  # they ask for a thing or a figure like the table's, which it lacks
        self.is_for_reading = False  # the rest of the question names one row, or the table is all words


class RedactedError(UnplacedError):
    """They name a column that `redact` hides some of."""


def tokens_of(question: str) -> list[Token]:
    tokens = []
    for match in _TOKEN.finditer(question):
        start = match.start()
        for piece in _RUN_TOGETHER.split(match[0]):
            word = folded(piece).replace("’", "'")
            if word != "'s":
                tokens.append(Token(_SPELLED_OUT.get(word) or respelled(word), start, start + len(piece)))
            start += len(piece)
    return tokens


class Terms(list[Term]):
    """Patterns are matched against the terms' marks, joined by spaces."""

    def matches(self, pattern: str) -> Iterator[list[Term]]:
        marks = " ".join(term.mark for term in self)
        for match in re.finditer(rf"(?<!\S)(?:{pattern})(?!\S)", marks):
            start = marks.count(" ", 0, match.start())
            yield self[start : start + match[0].count(" ") + 1]

    def find(self, pattern: str) -> list[Term]:
        """The first match of which nothing is used up yet."""
        return next((found for found in self.matches(pattern) if not any(t.used for t in found)), [])

    def take(self, pattern: str) -> list[Term]:
        return use(*self.find(pattern))

    def before(self, term: Term, pattern: str) -> list[Term]:
        """The terms that match `pattern` and end just before `term`."""
        return next(Terms(self[: self.index(term)]).matches(f"(?:{pattern})$"), [])

    def after(self, term: Term, pattern: str) -> list[Term]:
        return next(Terms(self[self.index(term) + 1 :]).matches(f"^(?:{pattern})"), [])

    def unused(self, marks: str) -> list[Term]:
        return [term for term in self if term.mark in marks.split() and not term.used]

    def nearest(self, term: Term, marks: str) -> list[Term]:
        """Those with one of these marks, the nearest first."""
        others = (other for other in self if other.mark in marks.split() and other is not term)
        return sorted(others, key=lambda other: max(other.start - term.end, term.start - other.end + 0.5))


def use(*terms: Term) -> list[Term]:
    for term in terms:
        term.used = True
    return list(terms)
