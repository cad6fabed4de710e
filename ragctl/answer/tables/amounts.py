"""Finds the numbers and dates in a question."""

import re
from collections.abc import Iterator, Sequence
from datetime import date

from ragctl.answer.tables.terms import Period, Term, Token
from ragctl.answer.tables.vocabulary import NUMBER_WORDS, ORDINALS
from ragctl.text.dates import MONTH_NAMES, month_named

CURRENCIES = {"$": "usd", "£": "gbp", "€": "eur", "¥": "jpy", "₹": "inr", "%": "percent"}
_SCALES = {"k": 1e3, "thousand": 1e3, "grand": 1e3, "million": 1e6, "bn": 1e9, "billion": 1e9}
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_YEAR, _DAY = r"(?P<year>1\d{3}|2[01]\d\d)", r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_MONTH, _OF_YEAR = rf"(?P<name>{MONTH_NAMES})\b\.?", rf"(?:,? (?:of )?{_YEAR})?"
_NUMBERED = ("floor", "place", "position", "round", "grade", "level", "tier", "stage")
_NTH = ("first", "second", "third", "fourth")
_DATES = [
    re.compile(rf"\b(?:{form})(?![^\W_])", re.IGNORECASE)
    for form in (
        rf"{_YEAR}-(?P<month>0[1-9]|1[0-2])(?:-(?P<day>[0-3]\d))?",
        rf"(?P<day>1[3-9]|2\d|3[01])[/.](?P<month>0?[1-9]|1[0-2])[/.]{_YEAR}",
        rf"(?P<month>0?[1-9]|1[0-2])/(?P<day>1[3-9]|2\d|3[01])/{_YEAR}",
        rf"{_DAY} (?:of )?{_MONTH}{_OF_YEAR}",
        rf"{_MONTH} {_DAY}{_OF_YEAR}",
        rf"(?!may (?!\d|of|and|or|to))(?!^may){_MONTH}{_OF_YEAR}",
        rf"(?P<share>[qh])(?P<nth>[1-4]){_OF_YEAR}",
        rf"(?P<nth>{'|'.join(_NTH)}) (?P<share>quarter|half){_OF_YEAR}",
        r"(?<!the )(?<!'s )(?P<shift>last|this|next) (?P<span>year|month)(?! (?:that|in which|\w+ing))",
    )
]


def numbers_in(question: str, tokens: Sequence[Token]) -> Iterator[Term]:
    for at, token in enumerate(tokens):
        following = tokens[at + 1].word if at + 1 < len(tokens) else ""
        before, after = question[: token.start], question[token.end :]
        if token.word in NUMBER_WORDS and token.word != "one":
            yield Term("N", at, at + 1, number=NUMBER_WORDS[token.word])
        elif token.word in ORDINALS and following in _NUMBERED:
            yield Term("N", at, at + 1, number=ORDINALS[token.word], unit="th")
        elif _NUMBER.fullmatch(token.word):
            number = float(token.word.replace(",", "")) * (-1 if re.search(r"(?:^|\s)[-−]$", before) else 1)
            signs = (before.rstrip()[-1:], after.lstrip()[:1])
            unit = next((CURRENCIES[sign] for sign in signs if sign in CURRENCIES), "")
            scale = 1e6 if unit and following == "m" else _SCALES.get(following)
            is_ordinal = bool(re.match(r"(?:st|nd|rd|th)\b", after))
            term = Term("N", at, at + 1 + bool(scale or is_ordinal), number=number * (scale or 1))
            term.unit = "th" if is_ordinal else unit
            if not (term.unit or scale) and re.fullmatch(_YEAR, token.word):
                term.period = Period(int(token.word))
            yield term


def dates_in(question: str, tokens: Sequence[Token]) -> Iterator[Term]:
    """They may overlap."""
    for form in _DATES:
        for match in form.finditer(question):
            inside = [at for at, token in enumerate(tokens) if match.start() <= token.start < match.end()]
            yield Term("D", inside[0], inside[-1] + 1, period=_period(match.groupdict()))


def _period(found: dict[str, str]) -> Period:
    if found.get("shift"):
        today, shift = date.today(), ("last", "this", "next").index(found["shift"].lower()) - 1
        if found["span"].lower() == "year":
            return Period(today.year + shift)
        year, month = divmod(12 * today.year + today.month - 1 + shift, 12)
        return Period(year, (month + 1, month + 1))
    year_given = int(found["year"]) if found["year"] else None
    if found.get("share"):
        nth = int(found["nth"]) if found["nth"].isdigit() else _NTH.index(found["nth"].lower()) + 1
        length = 3 if found["share"][0] in "qQ" else 6
        return Period(year_given, (length * (nth - 1) + 1, length * nth))
    month = month_named(found["name"]) or 0 if found.get("name") else int(found["month"])
    return Period(year_given, (month, month), int(found["day"]) if found.get("day") else None)
