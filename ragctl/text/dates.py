"""The one reader of dates. It gives as much of ISO 8601 as the text does: 2026, 2026-05 or 2026-05-12."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from functools import cache, lru_cache
from typing import NamedTuple

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
WEEKDAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
MONTH_NAMES = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS).lower() + "|sept"
NO_YEAR = "0000"
DAY_FIRST, MONTH_FIRST = "dmy", "mdy"

_LANGUAGES = ("de", "es", "fr", "it", "nl", "pt", "da", "nb", "sv", "pl")
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 2))  # leap years, and long months
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:.*)?", re.ASCII)
_CLOCK = re.compile(r",? (\d\d?):(\d\d)(?::(\d\d))?(?:\.\d+)? ?([ap]m)?$", re.ASCII | re.IGNORECASE)
_YEAR_FIRST = re.compile(r"[12]\d{3}(?:([-/.])\d\d?\1\d\d?|-(?:0[1-9]|1[0-2]))", re.ASCII)
_YEAR_LAST = re.compile(r"(\d\d?)(?:([-/.])\d\d?\2\d{4}|/\d\d?/\d\d)|(\d\d)([-.])\d\d\4\d\d", re.ASCII)
_IN_WORDS = re.compile(
    r"""(?:[^\W\d]+\.?,?\ )?(?P<day>\d\d?(?:st|nd|rd|th|er|\.)?[ -](?:of\ |de\ )?)?(?P<month>[^\W\d]{3,12})\.?
    (?(day)|(?P<late_day>\ \d\d?(?:st|nd|rd|th)?)?) (?:,?\ (?:de\ )?(?P<year>\d{4})|-(?P<short>\d{4}|\d\d))?""",
    re.VERBOSE,
)
_YEAR, _DAY, _GAP = r"(?:199\d|20\d\d)", r"[0-3]?\d(?:st|nd|rd|th)?", r"[-_., ]{1,2}"
# The most exact first. 01/02/2024 is ambiguous, so only its year is taken.
_IN_A_TITLE = [
    re.compile(rf"(?<![^\W_])(?<!\d\.)({form})(?:T\d+)?(?![^\W_])", re.IGNORECASE)
    for form in (
        rf"{_YEAR}(?P<gap>[-_./]?)[01]\d(?P=gap)[0-3]\d",
        rf"[0-3]?\d\.[01]?\d\.{_YEAR}",
        rf"(?:{_DAY}{_GAP}(?:{MONTH_NAMES})|(?:{MONTH_NAMES}){_GAP}{_DAY}){_GAP}{_YEAR}",
        rf"(?:{MONTH_NAMES}){_GAP}{_YEAR}|{_YEAR}[-_][01]\d",
        rf"(?-i:(?<![A-Z]{{2}}-)){_YEAR}",  # not the number of a model, such as KX-2020
    )
]
_MONTH_WORD, _ORDINAL = r"[^\W\d_]{3,12}", r"(?:\ ?(?:st|nd|rd|th|er|[ˢᵗⁿᵈʳʰᵉº°]{1,2}|\^\(\w\w\))|\.)?"
_IN_A_TEXT = re.compile(
    rf"""(?<![^\W_])(?<!\d[-/.])(?:
        (?P<figures>[12]\d{{3}}(?P<a>[-/.])\d\d?(?P=a)\d\d?|\d\d?(?P<b>[-/.])\ ?\d\d?(?P=b)\ ?(?:\d{{4}}|\d\d))
      | (?P<day>\d\d?){_ORDINAL}[\s-]*(?:(?:day\s+)?of\s+|de\s+)?(?P<month>{_MONTH_WORD})\.?,?
        (?:\s+(?:del?\s+)?(?P<year>\d{{4}})|-?(?P<short>\d{{4}}|(?<=-)\d\d))
      | (?P<early_month>{_MONTH_WORD})\.?\s+(?P<late_day>\d\d?){_ORDINAL}\s?[,\s]\s*(?P<late_year>\d{{4}})
    )(?!\d|[-/.]\d) | (?P<asian>\d{{4}}\ ?[年년]\ ?\d\d?\ ?[月월]\ ?\d\d?)\ ?[日일]""",
    re.VERBOSE | re.IGNORECASE,
)


class Parsed(NamedTuple):
    moment: datetime
    has_year: bool
    has_month: bool
    has_day: bool

    @property
    def iso(self) -> str:
        year, month, day = self.moment.date().isoformat().split("-")
        return "-".join(
            [year if self.has_year else NO_YEAR, *[month] * self.has_month, *[day] * self.has_day]
        )


def parsed(text: str, *, day_first: bool = False, fuzzy: bool = False, zoned: bool = False) -> Parsed | None:
    """What differs between two defaults is what the text leaves out."""
    from dateutil.parser import parse

    with suppress(ValueError, OverflowError):
        one, other = (
            parse(text, default=default, dayfirst=day_first, fuzzy=fuzzy, ignoretz=not zoned)
            for default in _DEFAULTS
        )
        return Parsed(one, one.year == other.year, one.month == other.month, one.day == other.day)
    return None


def date_readings(text: str) -> dict[str, str]:
    """For a text that is a date and nothing else: its value under each order of day and month that allows it."""
    if _ISO.fullmatch(text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text).replace(tzinfo=None, microsecond=0)
            return _in_either_order(moment.isoformat().removesuffix("T00:00:00"))
    if not (clock := _CLOCK.search(text)):
        return _days(text)
    hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
    if clock[4]:
        hour = hour % 12 + 12 * (clock[4].lower() == "pm")
    time = f"T{hour:02}:{minute:02}:{second:02}".removesuffix("T00:00:00")
    return {order: day + time for order, day in _days(text[: clock.start()]).items()}


def date_in(text: str) -> str | None:
    """The one that a title, a file's name or a question gives."""
    for form in _IN_A_TITLE:
        for match in form.finditer(text):
            written = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", match[1]).replace("_", "-")
            if written.isdigit():
                return written
            if found := _days(re.sub(_GAP, " ", written) if re.search("[A-Za-z]", written) else written):
                return found[DAY_FIRST]
    return None


def dates_in(text: str) -> Iterator[tuple[tuple[int, int], dict[str, str]]]:
    """Each full date of a running text: its place, and its value under each order that allows it."""
    at = 0
    while match := _IN_A_TEXT.search(text, at):
        if match["figures"] or match["asian"]:
            written = re.sub("[年년月월]", "-", (match["figures"] or match["asian"]).replace(" ", ""))
        else:
            year = match["year"] or match["short"] or match["late_year"]
            written = f"{match['day'] or match['late_day']} {match['month'] or match['early_month']}-{year}"
        if readings := _days(written):
            yield match.span(), readings
        at = match.end() if readings else match.start() + 1


def month_named(word: str) -> int | None:
    """In English, in full or for short."""
    if not re.fullmatch(MONTH_NAMES, word.lower()):
        return None
    return [month[:3] for month in MONTHS].index(word[:3].title()) + 1


@lru_cache(maxsize=1 << 14)
def _days(text: str) -> dict[str, str]:
    if last := _YEAR_LAST.fullmatch(text):
        first, found = int(last[1] or last[3]), {}
        # dateutil takes the other order where the one that it was asked for is impossible.
        if (day := parsed(text, day_first=True)) and day.moment.day == first:
            found[DAY_FIRST] = day.iso
        if "." not in text and (day := parsed(text)) and day.moment.month == first:
            found[MONTH_FIRST] = day.iso
        return found
    spelled = text if _YEAR_FIRST.fullmatch(text) else _in_english(text)
    return _in_either_order(day.iso) if spelled and (day := parsed(spelled)) else {}


def _in_english(text: str) -> str | None:
    if not (match := _IN_WORDS.fullmatch(text)):
        return None
    day, year = match["day"] or match["late_day"] or "", match["year"] or match["short"] or ""
    month = month_named(match["month"]) or _foreign_months(short=bool(year)).get(match["month"].lower())
    if not month or not (day or year):
        return None
    if len(year) == 2:
        year = ("20" if year < "69" else "19") + year  # the POSIX rule
    day = re.sub(r"\D", "", day)
    return f"{MONTHS[month - 1]} {day} {year}" if not day or 1 <= int(day) <= 31 else None


@cache
def _foreign_months(*, short: bool) -> dict[str, int]:
    """Without a year, "5 set" and "2 out" are no dates."""
    from babel.dates import get_month_names

    return {
        name.lower().rstrip("."): number
        for language in _LANGUAGES
        for width in (("wide", "abbreviated") if short else ("wide",))
        for context in ("format", "stand-alone")
        for number, name in get_month_names(width, context, language).items()
    }


def _in_either_order(iso: str) -> dict[str, str]:
    return {DAY_FIRST: iso, MONTH_FIRST: iso}
