"""Tables of contents and indexes, which repeat a document's words and answer nothing."""

import re
from itertools import pairwise

from ragctl.extract.pdf.page import Page, Span, lines_of

_TITLE = re.compile(
    r"(?i)(?:table of )?contents|(?:\w+ )?index|list of (?:figures|tables)|inhalt(?:sverzeichnis)?|sommaire"
    r"|(?:stichwort|abbildungs|tabellen|sach)verzeichnis|table des matières|[íi]ndice|contenido|inhoud|目次|目录"
)
_PAGE_NUMBER = re.compile(r"[\s.…·](\d{1,4}|[ivx]{1,5})$")
_LEADER = re.compile(r"(?:[.·_] ?){4}|…{2}")
_INDEX_ENTRY = re.compile(r"[^\d\s],? \d{1,4}(?:(?:, ?|[-–])\d{1,4})*,?$")
_MIN_ENTRIES = 3
_MAX_WRAP = 4  # lines from one entry's page number to the next's


def remove_contents(page: Page, *, continuing: bool) -> bool:
    """Whether the page ended in contents or an index. `continuing` says that the page before did."""
    if sum(span.text[-1] in "0123456789" for span in page.spans) < (1 if continuing else _MIN_ENTRIES):
        return False
    lines = lines_of(page.spans)
    dropped: list[Span] = []
    ends_page = False
    for run in _runs_of_entries(lines):
        above = range(max(run[0] - _MAX_WRAP, 0), run[0])
        title = next((at for at in above if _TITLE.fullmatch(lines[at].text)), None)
        carried = continuing and run[0] < _MAX_WRAP
        entries = [lines[at].text for at in run]
        if _is_contents(entries, titled=title is not None, carried=carried) or (
            (title is not None or carried) and _is_index(entries)
        ):
            dropped += lines[0 if carried else run[0] if title is None else title : run[-1] + 1]
            ends_page = run[-1] >= len(lines) - 2
    gone = {span for line in dropped for span in line.parts or [line]}
    page.spans = [span for span in page.spans if span not in gone]
    return ends_page


def _runs_of_entries(lines: list[Span]) -> list[list[int]]:
    runs: list[list[int]] = []
    for at, line in enumerate(lines):
        if _PAGE_NUMBER.search(line.text[-6:]):
            if not runs or at - runs[-1][-1] > _MAX_WRAP:
                runs.append([])
            runs[-1].append(at)
    return runs


def _is_contents(entries: list[str], *, titled: bool, carried: bool) -> bool:
    """Page numbers rise, and a price list's or a packing list's numbers do not."""
    numbers = [
        int(number[0]) for entry in entries if (number := re.search(r"(?<![\d,])(?<!\d\.)\d+$", entry))
    ]
    rising = 10 * sum(a > b for a, b in pairwise(numbers)) <= len(numbers) and 2 * len(numbers) > len(entries)
    led = 2 * sum(bool(_LEADER.search(entry)) for entry in entries) >= len(entries)
    numbered = 2 * sum(entry[0].isdigit() for entry in entries) >= len(entries)
    if carried:
        return rising and (led or (numbered and len(entries) >= _MIN_ENTRIES))
    return rising and len(entries) >= _MIN_ENTRIES and (titled or (led and numbered))


def _is_index(entries: list[str]) -> bool:
    cited = sum(
        bool(_LEADER.search(entry) or (", " in entry and _INDEX_ENTRY.search(entry))) for entry in entries
    )
    return len(entries) >= 2 * _MIN_ENTRIES and 3 * cited >= 2 * len(entries)
