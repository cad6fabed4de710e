"""The date that a document's metadata states."""

import re
from datetime import date

from ragctl.contract.blocks import Block, Kind

_YEAR_FIRST = re.compile(r"\s*(\d{4})[-/]?(\d\d)[-/]?(\d\d)")


def stated_date(value: str, kind: Kind = Kind.DATE) -> list[Block]:
    """Nothing unless the year comes first: in other orders, day and month cannot be told apart."""
    found = _YEAR_FIRST.match(value)
    try:
        return [Block(kind, date(*map(int, found.groups())).isoformat())] if found else []
    except ValueError:
        return []
