"""Tables of contents and indexes, which repeat a document's words and answer nothing."""

import re
from itertools import pairwise

from ragctl.extract.pdf.page import Page, Span, lines_of

_CONTENTS = re.compile(
    r"(?i)(?:table of )?contents|index|list of (?:figures|tables)|inhalt|(?:inhalts|abbildungs|tabellen)verzeichnis"
    r"|sommaire|table des matières|[íi]ndice|contenido|inhoud|目次|目录"
)
_INDEX = re.compile(r"(?i).{0,40}\bindex|(?:stichwort|sach)verzeichnis|(?:sach)?register")
_PAGE_NUMBER = re.compile(r"[\s.…·](\d{1,4}|[ivx]{1,5})$")
_LEADER = re.compile(r"(?:[.·_] ?){4}|…{2}")
_INDEX_ENTRY = re.compile(r"[^\d\s], \d{1,4}(?:(?:, ?|[-–])\d{1,4})*,?$")
_MIN_ENTRIES = 3
_MAX_WRAP = 4  # lines from one entry's page number to the next's


def remove_contents(page: Page, page_count: int, *, continuing: bool) -> bool:
    """Whether the page ended in contents or an index. `continuing` says that the page before did."""
    if sum(span.text[-1] in "0123456789" for span in page.spans) < (1 if continuing else _MIN_ENTRIES):
        return False
    lines = lines_of(page.spans)
    dropped: list[Span] = []
    ends_page = False
    for run in _runs_of_entries(lines):
        entries = [lines[at].text for at in run]
        for title, fits in ((_CONTENTS, _is_contents), (_INDEX, _is_index)):
            above = range(max(run[0] - _MAX_WRAP, 0), run[0])
            start = 0 if continuing and run[0] < _MAX_WRAP else None
            start = next((at for at in above if title.fullmatch(lines[at].text)), start)
            if fits(entries, page_count, expected=start is not None):
                dropped += lines[run[0] if start is None else start : run[-1] + 1]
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


def _page_numbers(entries: list[str]) -> list[int]:
    return [int(number[0]) for entry in entries if (number := re.search(r"(?<!\d)\d{1,4}$", entry))]


def _is_contents(entries: list[str], page_count: int, *, expected: bool) -> bool:
    """Page numbers rise and stay within the document. A price list's or a packing list's numbers do not."""
    numbers = _page_numbers(entries)
    if 2 * len(numbers) <= len(entries) or 10 * sum(a > b for a, b in pairwise(numbers)) > len(numbers):
        return False
    led = 2 * sum(bool(_LEADER.search(entry)) for entry in entries) >= len(entries)
    numbered = 2 * sum(entry[0].isdigit() for entry in entries) >= len(entries)
    if max(numbers) > page_count + 1:  # perhaps a part of a longer work
        return expected and led and numbered
    return (expected and led) or (len(entries) >= _MIN_ENTRIES and (expected or (led and numbered)))


def _is_index(entries: list[str], page_count: int, *, expected: bool) -> bool:
    cited = sum(bool(_LEADER.search(entry) or _INDEX_ENTRY.search(entry)) for entry in entries)
    within = sum(number <= page_count for number in _page_numbers(entries))
    return expected and len(entries) >= _MIN_ENTRIES and 3 * min(cited, within) >= 2 * len(entries)
