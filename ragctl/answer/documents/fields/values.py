"""Finds in a document the value that the generator gave, and types it as that document writes such values."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from typing import TypeVar

from ragctl.answer.check.exact import numbers
from ragctl.contract.fields import FieldType, Value
from ragctl.text.dates import DAY_FIRST, MONTH_FIRST, dates_in
from ragctl.text.languages import language_of
from ragctl.text.quantities import Quantity, amounts_in, plain_unit
from ragctl.text.spans import Span
from ragctl.text.words import stems

_WORD = re.compile(r"[^\W_]+")
_LETTERS = re.compile(r"[^\W\d_]+")
_GLUE = ("a", "an", "the", "of")
_GAP = r"[\W_]*(?:\(\w+\)[\W_]*)?"  # "two (2) years" is two years
_WITH_DECIMAL_COMMA = ("German", "French", "Spanish", "Italian", "Portuguese", "Dutch", "Czech")
_US_ADDRESS = re.compile(r"\b[A-Z]{2},? \d{5}(?:-\d{4})?\b|\bU\.?S\.?A\b|\bUnited States\b")
_SAMPLE_CHARS = 50_000

_Reading = TypeVar("_Reading")
_Found = Sequence[tuple[Span, Mapping[str, _Reading]]]  # each value's place, and its readings by convention


def places_of(said: str, type_: FieldType, text: str) -> list[Span]:
    """Where `text` has it, in any spelling."""
    if type_ is FieldType.DATE:
        return _alike(*(list(dates_in(each)) for each in (said, text)))
    if type_ is FieldType.NUMBER:
        return _alike(*([(span, _sizes(amount)) for span, amount in _amounts(each)] for each in (said, text)))
    words = [_spellings(word, text) for word in _WORD.findall(said)]
    pattern = rf"(?<![^\W_])(?<!\d[.,-]){_GAP.join(words)}(?![^\W_]|[.,-]\d)"
    return [_with_its_marks(found.span(), said, text) for found in re.finditer(pattern, text, re.I) if words]


def echo_in(written: str, question: str) -> int:
    """How much of its opening only repeats the question, as "the laws of the" does. A capital marks a name."""
    asked, words = stems(question), list(_WORD.finditer(written))
    idle = takewhile(
        lambda word: word[0].lower() in _GLUE or (word[0].islower() and stems(word[0]) & asked), words
    )
    skipped = list(idle)
    is_an_echo = len(skipped) < len(words) and any(word[0].lower() not in _GLUE for word in skipped)
    return len(written) - len(written[skipped[-1].end() :].lstrip(" :\n")) if is_an_echo else 0


def unit_of(written: str) -> str:
    return next((plain_unit(amount.unit).upper() for _, amount in _amounts(written)), "")


class Conventions:
    """How one document writes 03/04 and 1.200: as its other dates and numbers show, or else as its country does."""

    def __init__(self, text: str) -> None:
        self._text = text[:_SAMPLE_CHARS]

    def typed(self, written: str, type_: FieldType) -> Value:
        """None if it can be read in two ways."""
        if type_ is FieldType.DATE:
            return _settled(next(dates_in(written))[1], self._order)
        if type_ is FieldType.NUMBER:
            number = _settled(next(_amounts(written))[1].values, self._decimal_mark)
            return int(number) if number is not None and number.is_integer() else number
        return " ".join(written.split())

    @cached_property
    def _order(self) -> str:
        if shown := _agreed(readings for _, readings in dates_in(self._text)):
            return shown
        if self._language in _WITH_DECIMAL_COMMA or re.search("[£€₹]", self._text):
            return DAY_FIRST
        return MONTH_FIRST if _US_ADDRESS.search(self._text) else ""

    @cached_property
    def _decimal_mark(self) -> str:
        amounts = [amount for _, amount in amounts_in(self._text)]
        # Clause 4.2 and version 1.5 have a point in any language.
        if shown := _agreed(amount.values for amount in amounts if amount.unit):
            return shown
        if self._language in _WITH_DECIMAL_COMMA:
            return ","
        return "." if self._language or re.search("[$£¥₹]", self._text) else ""

    @cached_property
    def _language(self) -> str | None:
        return language_of(self._text)


def _alike(said: _Found[_Reading], found: _Found[_Reading]) -> list[Span]:
    """If both 03/04 and 04/03 could be what was said, and neither is written so, neither is."""
    wanted = said[0][1] if said else {}
    if same := [span for span, readings in found if readings == wanted]:
        return same
    possible = {span: tuple(each.items()) for span, each in found if {*each.values()} & {*wanted.values()}}
    plain = [span for span, each in possible.items() if len({value for _, value in each}) == 1]
    return plain or (list(possible) if len({*possible.values()}) == 1 else [])


def _sizes(amount: Quantity) -> dict[str, float]:
    """The sign is the document's to give."""
    return {mark: abs(value) for mark, value in amount.values.items()}


def _agreed(all_readings: Iterator[Mapping[str, _Reading]]) -> str:
    """The convention of those that allow only one, unless they differ."""
    votes = Counter(next(iter(readings)) for readings in all_readings if len(readings) == 1)
    return next(iter(votes)) if len(votes) == 1 else ""


def _settled(readings: Mapping[str, _Reading], convention: str) -> _Reading | None:
    return next(iter(readings.values())) if len({*readings.values()}) == 1 else readings.get(convention)


def _amounts(text: str) -> Iterator[tuple[Span, Quantity]]:
    yield from amounts_in(text)
    for word in re.finditer(r"[A-Za-z]+(?:-[A-Za-z]+)?", text):
        for number in _number_in(word[0]) or numbers(word[0]):
            yield word.span(), Quantity({".": float(number)})


def _spellings(word: str, text: str) -> str:
    """A number may be in figures in one, and in words in the other."""
    same = _number_in(word)
    others = (
        [*same, *(other for other in {*_LETTERS.findall(text)} if _number_in(other) == same)] if same else []
    )
    return f"(?:{'|'.join(map(re.escape, [word, *others]))})"


def _number_in(word: str) -> set[str]:
    return numbers(word, loosely=word.lower() == "one") if word.isalpha() or word.isdigit() else set()


def _with_its_marks(span: Span, said: str, text: str) -> Span:
    """Such as the $ before it, the point of Inc., or the bracket that it leaves open."""
    (start, end), words = span, [*_WORD.finditer(said)]
    before, after = said[: words[0].start()], said[words[-1].end() :]
    start -= len(before) * text.endswith(before, 0, start)
    end += len(after) * (text.startswith(after, end) and (after != "." or len(words[-1][0]) <= 4))
    return start, end + (
        text.count("(", start, end) > text.count(")", start, end) and text.startswith(")", end)
    )
