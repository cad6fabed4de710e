"""When a message was sent: from its header, or from the words with which a reply introduces it."""

import re
from contextlib import suppress
from datetime import datetime, timedelta
from email.utils import parsedate_to_datetime

from ragctl.text.dates import parsed

_JUST_EARLIER = timedelta(seconds=1)
_TIME_ZONES = timedelta(days=1)  # a quoted time is on the clock of whoever quoted it
_ADDRESS = re.compile(r"\S+@\S+")
_UP_TO_TIME = re.compile(r".*?\d:\d\d(?::\d\d)?(?:\s?[AP]M\b)?(?: [+-]\d{4})?", re.IGNORECASE)
_DAY_FIRST = re.compile(r"\b\d\d?\.\d\d?\.\d\d")
_YEAR_FIRST = re.compile(r"\d{4}[-/.]\d")


def header_date(text: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(text)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    return None


def quoted_date(text: str, reply: datetime | None) -> datetime | None:
    """Always before the reply. 03/04 is read only if the reply's own date rules out one of its meanings."""
    text = _ADDRESS.sub("", text[:300])
    if timed := _UP_TO_TIME.match(text):  # a name after it may be April or Jan
        text = timed[0]
    orders = [False] if _YEAR_FIRST.search(text) else [True] if _DAY_FIRST.search(text) else [True, False]
    readings = {found for day_first in orders if (found := _parsed(text, day_first, reply))}
    if reply is None:
        return readings.pop() if len(readings) == 1 else None
    readings = {found for found in readings if found < reply + _TIME_ZONES}
    return min(readings.pop() if len(readings) == 1 else reply, reply - _JUST_EARLIER)


def _parsed(text: str, day_first: bool, reply: datetime | None) -> datetime | None:
    found = parsed(text, day_first=day_first, fuzzy=True, zoned=bool(reply and reply.tzinfo))
    if not found or not (found.has_month and found.has_day):
        return None
    if reply is None:
        return found.moment if found.has_year else None
    sent = found.moment.replace(tzinfo=found.moment.tzinfo or reply.tzinfo)
    if found.has_year:
        return sent
    with suppress(ValueError):  # 29 February
        return sent.replace(year=reply.year - ((sent.month, sent.day) > (reply.month, reply.day)))
    return None
