"""A page's spans as its tables and paragraphs, in reading order."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median_low

from ragctl.extract.pdf.aligned_tables import aligned_tables
from ragctl.extract.pdf.page import Grid, Page, Span, line_of, lines_of
from ragctl.extract.pdf.ruled_tables import ruled_tables
from ragctl.extract.pdf.spelling import ITEM, OPTION, SENTENCE_END, UNSPACED

_CLAUSE = re.compile(r"\d{1,2}(?:\.\d{1,2})+\.? [A-Z]|\[\d+\] ")


@dataclass(slots=True)
class Paragraph:
    lines: list[Span]
    page: int
    outline_level: int = 0  # where a bookmark names it

    @property
    def left(self) -> float:
        return min(line.left for line in self.lines[:2])

    @property
    def size(self) -> float:
        return self.lines[0].size

    @property
    def text(self) -> str:
        """For looking at: words that are broken over lines are not yet mended."""
        return " ".join(line.text for line in self.lines)

    @property
    def bold(self) -> bool:
        return all(line.bold for line in self.lines)

    @property
    def monospaced(self) -> bool:
        return all(line.monospaced for line in self.lines)


def page_parts(page: Page) -> list[Paragraph | Grid]:
    parts: list[Paragraph | Grid] = []
    for is_text, run in groupby(_with_tables(page), key=lambda part: isinstance(part, Span)):
        found = list(run)
        if is_text:
            lines = lines_of(span for span in found if isinstance(span, Span))
            parts += _paragraphs(list(_with_terms_apart(lines)), page)
        else:
            parts += [grid for grid in found if isinstance(grid, Grid)]
    return parts


def _with_tables(page: Page) -> Iterator[Span | Grid]:
    """Each table, and each stretch of columns, takes the place of the first of its spans."""
    groups: dict[Span, Grid | list[Span]] = {}
    for grid in ruled_tables(page.spans, page.rules):
        groups |= dict.fromkeys(grid.spans, grid)
    for found in aligned_tables([span for span in page.spans if span not in groups], page):
        groups |= dict.fromkeys(found.spans if isinstance(found, Grid) else found, found)
    placed = set()
    for span in page.spans:
        if (group := groups.get(span)) is None:
            yield span
        elif id(group) not in placed:
            placed.add(id(group))
            yield from [group] if isinstance(group, Grid) else group


def _with_terms_apart(lines: list[Span]) -> Iterator[Span]:
    """A short term shares its line with the start of its description, as fields may share theirs."""
    for line in lines:
        if not line.parts:
            yield line
            continue
        term, *rest = line.parts
        if line.is_field and all(part.is_field for part in line.parts):
            yield from line.parts
        elif OPTION.match(term.text) or (term.bold and not rest[0].bold and not ITEM.match(line.text)):
            is_numbered = term.text[0].isdigit() or line.monospaced
            yield from [line] if is_numbered else [term, line_of(rest)]
        else:
            yield line


def _paragraphs(lines: list[Span], page: Page) -> Iterator[Paragraph]:
    steps = ((below.baseline - above.baseline) / above.size for above, below in pairwise(lines))
    usual = sorted(step for step in steps if 0.8 < step < 2.6)
    leading = median_low(usual[: len(usual) // 2 + 1] or [1.2])
    bookmarked = _bookmarked(lines, page)
    paragraph, margin = Paragraph([lines[0]], page.number, bookmarked.get(0, 0)), lines[0].right
    for at, below in enumerate(lines[1:], 1):
        margin = max(margin, below.right)
        if len(paragraph.lines) == 1:  # two short lines say nothing of where the margin is
            nearby = (line.right for line in lines[max(at - 6, 0) : at + 6] if line.left < below.right)
            margin = max(margin, 0.4 * below.left + 0.6 * max(nearby, default=0))
        if at in bookmarked or (
            not paragraph.outline_level and _starts_paragraph(paragraph.lines, below, margin, leading)
        ):
            yield paragraph
            paragraph, margin = Paragraph([], page.number, bookmarked.get(at, 0)), below.right
        paragraph.lines.append(below)
    yield paragraph


def _bookmarked(lines: list[Span], page: Page) -> dict[int, int]:
    """The level of each line that starts a bookmark's title, and 0 for the line after its end."""
    levels: dict[int, int] = {}
    keys = [_key(line.text) for line in lines] if page.bookmarks else []
    for title, level in page.bookmarks:
        wanted, found = _key(title), []
        for start, key in enumerate(keys):
            end = start + 1
            while key and key != wanted and wanted.startswith(key) and end < len(keys):
                key, end = key + _key(lines[end].text, numbered=False), end + 1
            if key and key == wanted and not levels.get(start):
                found.append((start, end))
        if found:
            start, end = max(found, key=lambda place: (lines[place[0]].size, lines[place[0]].bold))
            levels[start] = level
            levels.setdefault(end, 0)
    return levels


def _key(title: str, *, numbered: bool = True) -> str:
    """A title's letters and digits, without its number, which a bookmark may leave out."""
    if numbered:
        title = re.sub(r"^(?:\d+|[A-Z](?=\.))(?:\.\d+)*\.?\s", "", title)
    return re.sub(r"[\W_]", "", title).casefold()


def _starts_paragraph(lines: list[Span], below: Span, margin: float, leading: float) -> bool:
    above = lines[-1]
    size = max(above.size, below.size)
    step = (below.baseline - above.baseline) / size
    if abs(step) < 0.45 or above.is_field or below.is_field:  # the first is a term and its description
        return True
    resized = abs(above.size - below.size) > 0.08 * size and not (above.monospaced or below.monospaced)
    if resized and min(len(above.text), len(below.text)) > 3 and (above.bold or not below.text[0].islower()):
        return True
    if step < 0:  # the top of the next column
        return (
            bool(SENTENCE_END.search(above.text)) or above.bold != below.bold or not below.text[0].islower()
        )
    if step > 1.25 * leading:
        return True
    return _breaks_in_close_lines(lines, below, margin)


def _breaks_in_close_lines(lines: list[Span], below: Span, margin: float) -> bool:
    above, size = lines[-1], below.size
    if above.monospaced and below.monospaced and lines[0].monospaced:
        return False
    indented = below.left > above.left + 0.7 * size
    if len(lines) == 1 and indented and (OPTION.match(above.text) or (above.bold and not below.bold)):
        return not ITEM.match(above.text)
    if below.text[0].islower() and not below.text.startswith((")", "."), 1):
        return indented and len(lines) == 1 and above.right < (above.left + margin) / 2 and not above.parts
    ends_sentence = SENTENCE_END.search(above.text) is not None
    first_word = (below.right - below.left) * len(below.text.partition(" ")[0]) / len(below.text)
    stops_short = above.right + (size if UNSPACED.match(below.text) else first_word) + 2 * size < margin
    if ITEM.match(below.text) or _CLAUSE.match(below.text):
        in_list = bool(ITEM.match(lines[0].text)) and below.left < lines[0].left + size
        return ends_sentence or stops_short or in_list or below.bold or below.text[0] not in "(0123456789-–"
    if above.text.endswith("-"):
        return False
    if above.bold != below.bold and (len(lines) < 4 and lines[0].bold if above.bold else ends_sentence):
        return True
    if above.bold and below.bold and not ends_sentence:  # a heading wraps early
        return stops_short and above.right < (above.left + margin) / 2
    return stops_short or (ends_sentence and indented and not (len(lines) == 1 and ITEM.match(above.text)))
