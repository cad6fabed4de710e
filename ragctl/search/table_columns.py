"""What a column holds. A cell that is more than a number or a date, such as "208 km (129 mi)", still has one."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import islice
from typing import Any

from ragctl.contract.tables import NO_YEAR, Column, Holds
from ragctl.text.dates import MONTH_NAMES, month_named

_SAMPLE = 200
_MOSTLY = 0.7
_NOTHING = re.compile(r"(?i)[-–—?.*]*|n/?a|null|nan")
_NAMES_YEARS = re.compile(r"(?i)year|season|date|built|founded|born|opened|since|yr|fy")
_NAMES_AMOUNTS = re.compile(
    r"(?i)price|cost|amount|total|qty|quantity|budget|salary|\bid\b|\bno\b|code|[($£€]"
)
_YEAR = r"(?P<year>1\d{3}|2[01]\d\d)"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?(?:[-–]\d\d?)?"
_MONTH = rf"(?P<name>{MONTH_NAMES})\b\.?"
_DATES = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"(?:[a-z]+day,? )?(?:{_DAY}[ -])?{_MONTH}(?:,?[ -]{_YEAR})?(?! ?\w)",
        rf"(?:[a-z]+day,? )?{_MONTH} {_DAY}\b(?:,? {_YEAR})?",
        rf"{_YEAR}-(?P<month>0[1-9]|1[0-2])$",
        rf"(?:c\. ?|FY ?)?{_YEAR}(?:$|[-–/, ]*[(\[*†]| ?[-–/,] ?(?:\d\d|present|$))",
    )
]
_DURATION = re.compile(r"(?:(\d+):)?(\d+):(\d\d(?:\.\d+)?)(?: ?[(\[*].*)?")
_TIED_PLACE = re.compile(r"T([1-9]\d?)")
_LEADING_NUMBER = re.compile(
    r"[~≈=$£€]?([-−]?\d+(?:,\d{3})*(?:\.\d+)?)(?:st|nd|rd|th|\.)?(?: ?[^\W\d_]{1,8}[²³]?)?(?: ?[(\[*†].*)?"
)


def typed_column(name: str, texts: Sequence[str], stored: Mapping[str, Any]) -> Column:
    """`stored` has the value that each text was indexed with."""
    values = {text: stored[text] for text in dict.fromkeys(texts)}
    if nothing := {text for text in values if len(text) < 5 and _NOTHING.fullmatch(text)}:
        texts = ["" if text in nothing else text for text in texts]
        values = {text: value for text, value in values.items() if text not in nothing} | {"": None}
    sample = [(text, values[text]) for text in islice(filter(None, texts), _SAMPLE)]
    readers: dict[Holds, Callable[[str, Any], Any]] = {Holds.DATE: _date, Holds.NUMBER: _number}
    if not _may_be_dates(name, [value for _, value in sample]):
        del readers[Holds.DATE]
    if sample and all(_TIED_PLACE.fullmatch(text) for text, _ in sample):  # T1, T2 and T3 are codes
        readers.clear()
    for holds, read in readers.items():
        if sum(read(*cell) is not None for cell in sample) > _MOSTLY * len(sample):
            return Column(name, holds, texts, {text: read(text, value) for text, value in values.items()})
    return Column(name, Holds.TEXT, texts, dict.fromkeys(values))


def _may_be_dates(name: str, values: Sequence[Any]) -> bool:
    """Numbers are years if the column's name says so, or if all are recent and it does not say otherwise."""
    numbers = [value for value in values if isinstance(value, float | int)]
    if not numbers or _NAMES_YEARS.search(name):
        return True
    return not _NAMES_AMOUNTS.search(name) and all(1800 <= number <= 2050 for number in numbers)


def _date(text: str, value: Any) -> str | None:
    if isinstance(value, str):
        return value
    match = next(filter(None, (form.match(text) for form in _DATES)), None)
    if not match:
        return None
    found = match.groupdict()
    month = month_named(found["name"]) if found.get("name") else found.get("month")
    parts = (f"{int(part):02}" for part in (month, found.get("day")) if part)
    return "-".join([found["year"] or NO_YEAR, *parts])


def _number(text: str, value: Any) -> float | None:
    if value is not None:
        return None if isinstance(value, str) else value
    if match := _DURATION.fullmatch(text):
        hours, minutes, seconds = (float(part or 0) for part in match.groups())
        return 3600 * hours + 60 * minutes + seconds
    if tied := _TIED_PLACE.fullmatch(text):
        return float(tied[1])
    # Plain digits that were given no value are a code, or are ambiguous as 1.234 is.
    match = None if re.fullmatch(r"[\d.,]*\d|\d+[A-Z]", text) else _LEADING_NUMBER.fullmatch(text)
    return float(match[1].replace(",", "").replace("−", "-")) if match else None
