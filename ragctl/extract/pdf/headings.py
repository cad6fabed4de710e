"""Which paragraphs are headings, and how they nest: by the outline, their numbers, and their type."""

import re
from typing import NamedTuple

from ragctl.extract.pdf.paragraphs import Paragraph
from ragctl.extract.pdf.spelling import ITEM, OPTION
from ragctl.text.dates import date_in, month_named

CAPTION = re.compile(
    r"(?i)(?:table|tab\.|tabelle|tableau|tabla|tabella)\s*[A-Z]?[\dIVX]+(?:[.-]\d+)*(?![a-z])"
)
CHAPTER = re.compile(r"(?i)(?:chapter|appendix|part|annex|kapitel|chapitre|capítulo) (?:\d+|[A-Z]|[IVX]+)\.?")

_FIGURE = re.compile(r"(?i)(?:figure|fig\.|abbildung|figura)\s*\d")
_NUMBER = re.compile(r"((?:\d{1,2}|[A-Z](?=\.\d))(?:\.\d{1,2})*)\.?\s+(?=\S)")
_WORD = re.compile(r"[^\W\d_]{2}")
_MAX_LINES = 4
_MAX_CHARS = 300
_MAX_PLAIN_WORDS = 10


class _Open(NamedTuple):
    level: int
    prominence: tuple[float, bool, bool]
    number_depth: int
    bookmarked: bool


def is_heading(
    paragraph: Paragraph, following: Paragraph | None, body_size: float, item: Paragraph | None
) -> bool:
    """`item` is the last of the list that comes just before it."""
    if paragraph.outline_level:
        return True
    if len(paragraph.lines) > _MAX_LINES or paragraph.lines[0].is_field:
        return False
    text = paragraph.text
    if len(text) > _MAX_CHARS or not _WORD.search(text) or CAPTION.match(text) or _FIGURE.match(text):
        return False
    if following is None and _is_date(text):  # a title page's; a diary's has text under it
        return False
    number, asks = _NUMBER.match(text), text.endswith("?")
    if OPTION.match(text) or (ITEM.match(text) and not number) or text.endswith((",", ";")):
        return False
    if paragraph.size > 1.14 * body_size:
        return asks or bool(number) or (len(text) < 150 and not (text.endswith(".") and len(text) > 60))
    if paragraph.size < 0.85 * body_size or text.endswith((".", ":")) or paragraph.monospaced:
        return False
    if number and (_is_next_step(paragraph, following) or _is_next_step(item, paragraph)):
        return False
    title = text[number.end() :] if number else text
    if paragraph.bold:
        return not title[0].islower() and (asks or (len(paragraph.lines) < 3 and len(text) < 120))
    # In the body's own type, only a section's number or capitals tell.
    marked = bool(number and "." in number[1] and title[0].isupper()) or (title.isupper() and len(title) > 5)
    is_short = len(paragraph.lines) == 1 and title.count(" ") < _MAX_PLAIN_WORDS
    leads = following is not None and len(following.text) > 60 and not following.text.isupper()
    return marked and leads and (is_short or asks) and not re.search(r"[=:]|\d$", title)


def _is_date(text: str) -> bool:
    return bool(date_in(text)) and all(map(month_named, re.findall(r"[^\W\d_]{3,}", text)))


def _is_next_step(first: Paragraph | None, second: Paragraph | None) -> bool:
    """A heading has text under it. A step or a clause is followed at once by the next."""
    if not (
        first and second and (before := _NUMBER.match(first.text)) and (after := _NUMBER.match(second.text))
    ):
        return False
    stem, dot, last = before[1].rpartition(".")
    return after[1] == f"{stem}{dot}{int(last) + 1}" and (first.bold or not second.bold)


class Sections:
    """The headings that the reader is under."""

    def __init__(self) -> None:
        self._open: list[_Open] = []

    def enter(self, heading: Paragraph, text: str) -> int:
        """The heading's level."""
        number = _NUMBER.match(text)
        depth = number[1].count(".") + 1 if number else int(bool(CHAPTER.match(text)))
        prominence = round(2 * heading.size) / 2, heading.bold, text.isupper() and len(text) > 3
        new = _Open(heading.outline_level, prominence, depth, bool(heading.outline_level))
        while self._open and not _contains(self._open[-1], new):
            self._open.pop()
        level = new.level or (self._open[-1].level + 1 if self._open else 1)
        self._open.append(new._replace(level=level))
        return level


def _contains(outer: _Open, inner: _Open) -> bool:
    if inner.bookmarked:
        return outer.bookmarked and outer.level < inner.level
    if outer.number_depth and inner.number_depth and outer.prominence[0] <= inner.prominence[0]:
        return outer.number_depth < inner.number_depth
    if outer.prominence == inner.prominence:
        return outer.number_depth > 0
    return outer.prominence > inner.prominence
