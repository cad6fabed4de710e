"""Finds the date that a title, a file's name or a question gives."""

import re
from contextlib import suppress
from datetime import date

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
MONTH_NAMES = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS).lower() + "|sept"
_YEAR, _DAY = r"(?P<year>199\d|20\d\d)", r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_GAP = r"[-_., ]{1,2}"
# The most exact first. 01/02/2024 is ambiguous, so only its year is taken.
_FORMS = [
    re.compile(rf"(?<![^\W_])(?<!\d\.){form}(?![^\W_])", re.IGNORECASE)
    for form in (
        rf"{_YEAR}(?P<gap>[-_./]?)(?P<month>[01]\d)(?P=gap)(?P<day>[0-3]\d)(?:T\d+)?",
        rf"(?P<day>[0-3]?\d)\.(?P<month>[01]?\d)\.{_YEAR}",
        rf"{_DAY}{_GAP}(?P<name>{MONTH_NAMES}){_GAP}{_YEAR}",
        rf"(?P<name>{MONTH_NAMES}){_GAP}{_DAY}{_GAP}{_YEAR}",
        rf"(?P<name>{MONTH_NAMES}){_GAP}{_YEAR}",
        rf"{_YEAR}[-_](?P<month>[01]\d)",
        rf"(?-i:(?<![A-Z]{{2}}-)){_YEAR}",  # not the number of a model, such as KX-2020
    )
]


def date_in(text: str) -> str | None:
    """In ISO 8601, and as exact as the text is: 2026, 2026-05 or 2026-05-12."""
    for form in _FORMS:
        for match in form.finditer(text):
            found = match.groupdict()
            month = month_named(found["name"]) if found.get("name") else int(found.get("month") or 1)
            with suppress(ValueError):
                whole = date(int(found["year"]), month or 0, int(found.get("day") or 1)).isoformat()
                return whole if "day" in found else whole[: 7 if len(found) > 1 else 4]
    return None


def month_named(word: str) -> int | None:
    return next((n for n, month in enumerate(MONTHS, 1) if month.startswith(word[:4].title())), None)
