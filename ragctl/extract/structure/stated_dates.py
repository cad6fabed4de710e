"""The date that a document's metadata states."""

import re

from ragctl.contract.blocks import Block, Kind
from ragctl.text.dates import DAY_FIRST, date_readings

_YEAR_FIRST = re.compile(r"\s*(\d{4})[-/]?(\d\d)[-/]?(\d\d)")


def stated_date(value: str, kind: Kind = Kind.DATE) -> list[Block]:
    """Nothing unless the year comes first: in other orders, day and month cannot be told apart."""
    found = _YEAR_FIRST.match(value)
    readings = date_readings("-".join(found.groups())) if found else {}
    return [Block(kind, readings[DAY_FIRST])] if readings else []
