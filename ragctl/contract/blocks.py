"""A document as a flat run of blocks: what extractors produce and chunks are made of."""

from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    """Indexes store these values, so none is ever renamed."""

    HEADING = "heading"
    PROSE = "prose"
    LIST = "list"  # a whole list, each item starting a line with its bullet or number
    TERM = "term"  # what the next blocks define: an option's name in a definition list
    ROW = "row"  # one record or table row
    CODE = "code"
    SCAN = "scan"  # no text: stands for a page or image that only OCR can read


class Block(NamedTuple):
    kind: Kind
    text: str
    lines: tuple[int, int] | None = None  # 1-based and inclusive, where the format has lines
    page: int | None = None  # the page, slide or sheet, 1-based
    level: int = 0  # a heading's depth, 1 at the top
    title: str = ""  # a heading's words without their markup


def heading(title: str, level: int = 1, page: int | None = None) -> Block:
    title = " ".join(title.split())
    return Block(Kind.HEADING, title, page=page, level=level, title=title)


def unread_scan(page: int) -> Block:
    return Block(Kind.SCAN, "", page=page)
