"""Running headers, footers and page numbers: what a page's margins share with its neighbours'."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from ragctl.extract.pdf.page import Page, Span, rows_of

_MARGIN = 0.16  # of the page's height
_SHALLOW_MARGIN = 0.11  # further in, only a row with the page's number is furniture
_EDGE = 0.075  # the body keeps out of it
_MAX_ROWS = 3
_NUMERAL = re.compile(r"\d+")
_PAGE_WORDS = r"\b(?:page|seite|página|pagina|p\.)\s*\d+(?:\s*(?:of|von|de|di|sur|/)\s*\d+)?"
_FOLIO = re.compile(rf"(?i)[-–\s]*(?:{_PAGE_WORDS}|\d{{1,4}}(?:\s*(?:of|/)\s*\d+)?|[ivx]{{1,6}})[-–\s]*")
_SECTION = re.compile(r"(?i)(?:chapter|appendix|section|part|kapitel|chapitre)\b|[A-Z\d]\d?(?:\.\d+)*\.? \D")
_FACT = re.compile(r"\d|: \S|@")


class Margins(NamedTuple):
    """The rows at the top and the bottom of a page that a gap sets apart from its body."""

    number: int
    rows: list[list[Span]]


def margins_of(page: Page) -> Margins:
    depth = _MARGIN * (page.bottom - page.top)
    rows = rows_of(page.spans)
    head = [row for row in _set_apart(rows) if row[0].baseline < page.top + depth]
    if head and _heads_columns(head[-1], rows[len(head)]):
        head.pop()
    foot = [row for row in _set_apart(rows[::-1]) if row[0].baseline > page.bottom - depth]
    if not foot and len(rows) > 1 and len(rows[-1]) == 1 and rows[-1][0].text == str(page.number):
        foot = rows[-1:]
    return Margins(page.number, head + foot)


def _set_apart(rows: Sequence[list[Span]]) -> Sequence[list[Span]]:
    """The outermost rows, as far as the last gap that is wider than those within the text."""
    steps = [abs(inner[0].baseline - outer[0].baseline) for outer, inner in pairwise(rows[: _MAX_ROWS + 3])]
    for count in range(min(_MAX_ROWS, len(steps)), 0, -1):
        step, size = steps[count - 1], rows[count - 1][0].size
        if step > 3 * size or (step > 1.7 * size and step > 1.15 * min(steps[count:], default=0)):
            return rows[:count]
    return []


def _heads_columns(row: list[Span], below: list[Span]) -> bool:
    """A table's header is repeated on each page too, but its cells stand over those of the next row."""
    if (
        len(row) != len(below)
        or len(row) < (2 if row[0].bold else 3)
        or any(_FOLIO.fullmatch(s.text) for s in row)
    ):
        return False
    return all(name.overlaps(cell.left, cell.right) for name, cell in zip(row, below, strict=True))


class Furniture:
    """Takes the furniture off each page of one document in turn."""

    def __init__(self) -> None:
        self._kept: set[str] = set()
        self._places: set[tuple[int, float]] = set()

    def remove(self, page: Page, own: Margins, neighbours: Sequence[Margins], body_size: float) -> None:
        """What states a fact, such as a document's number, becomes an aside of the first page that has it."""
        removed: set[Span] = set()
        page.asides = [aside for aside in page.asides if aside not in self._kept]
        self._kept.update(page.asides)
        for row in own.rows:
            # Slides repeat their titles, but in larger type and with no page number beside them.
            largest = (1.6 if any(span.text.isdecimal() for span in row) else 1.2) * body_size
            if any(span.size > largest or span.is_field for span in row):
                continue
            depth = min(row[0].baseline - page.top, page.bottom - row[0].baseline) / (page.bottom - page.top)
            twins = [
                (span, other.number - own.number)
                for other in neighbours
                for span in chain(*other.rows)
                if span.is_level_with(row[0])
            ]
            words = [_running_words(span, twins, own.number) for span in row]
            texts = [span.text if text is None else text for span, text in zip(row, words, strict=True)]
            numbered = texts != [span.text for span in row]
            repeated = depth < _SHALLOW_MARGIN and any(text is not None for text in words)
            place = round(row[0].baseline), row[0].size
            # A header that names the section changes too often to have a twin, but keeps its place.
            named = place in self._places and all(_SECTION.match(span.text) for span in row)
            if (numbered or repeated or named) and not _is_table_row(row, page):
                self._places.add(place)
                removed.update(row)
                page.asides += self._new_facts(texts)
            elif depth < _EDGE and row[0].size < 0.95 * body_size and not row[0].text[0].islower():
                removed.update(row)  # on this page alone, so it is kept, but out of the sentences' way
                page.asides.append(" ".join(texts))
        if removed:
            page.spans = [span for span in page.spans if span not in removed]

    def _new_facts(self, texts: list[str]) -> list[str]:
        texts = [text for text in texts if text and not _SECTION.match(text)]
        new = [text for text in dict.fromkeys(texts) if text not in self._kept]
        self._kept.update(new)
        return [" ".join(new)] if any(map(_FACT.search, new)) else []


def _running_words(span: Span, twins: list[tuple[Span, int]], number: int) -> str | None:
    """The span's text without its page number, or None if it is not furniture."""
    text = span.text
    if _FOLIO.fullmatch(text):
        counts = not text.isdecimal() or text == str(number)
        if counts or any(twin.text == str(int(text) + ahead) for twin, ahead in twins):
            return ""
    for twin, ahead in twins:
        for candidate, rest in _on_other_page(text, ahead, number):
            if candidate == twin.text:
                return re.sub(f"(?i){_PAGE_WORDS}", "", rest).strip(" -–—|·•,")
    return None


def _on_other_page(text: str, ahead: int, number: int) -> Iterator[tuple[str, str]]:
    """How the text might read so many pages on, and what of it would not be the page number."""
    yield text, text
    for numeral in _NUMERAL.finditer(text):
        before, after = text[: numeral.start()], text[numeral.end() :]
        if len(numeral[0]) < 7:
            # An invoice's number may also rise by one a page, but is nowhere near the page's own.
            is_folio = int(numeral[0]) <= number + 2 and not re.search(f"(?i){_PAGE_WORDS}", text)
            yield f"{before}{int(numeral[0]) + ahead}{after}", before + after if is_folio else text


def _is_table_row(row: list[Span], page: Page) -> bool:
    """Whether the walls of a table that fills the page run through it."""
    walls = [wall for wall in page.rules.vertical if wall.covers(row[0].baseline)]
    return len(walls) > 2 and max(wall.end - wall.start for wall in walls) > _MARGIN * (
        page.bottom - page.top
    )
