"""A table's printed lines as rows of cells, once its columns are known: which lines are one wrapped row."""

import re
from collections.abc import Sequence
from itertools import pairwise

from ragctl.extract.pdf.page import Rule, Span
from ragctl.extract.pdf.spelling import joined

Columns = list[tuple[float, float]]
Line = list[Span]

_LEADER = re.compile(r" ?(?:\. ?){4,}$| \.{2,}$")
_MAX_WRAP = 12  # lines of a row to look back over
_FIGURE = re.compile(r"[-+−<>~$£€(]?\d")


def columns_under(span: Span, columns: Columns) -> list[int]:
    """The columns that a span reaches into, or else the nearest."""
    under = [at for at, (left, right) in enumerate(columns) if span.overlaps(left, right)]
    middle = span.left + span.right
    return under or [min(range(len(columns)), key=lambda at: abs(sum(columns[at]) - middle))]


def cell_text(spans: Sequence[Span]) -> str:
    return joined([text for span in spans if (text := _LEADER.sub("", span.text))])


def cells_of(lines: Sequence[Sequence[Span]], columns: Columns) -> list[str]:
    pieces: list[list[Span]] = [[] for _ in columns]
    for line in lines:
        for span in line:
            for at in columns_under(span, columns):
                pieces[at].append(span)
    return [cell_text(cell) for cell in pieces]


def starts_bold(rows: Sequence[Sequence[Line]]) -> bool:
    first, *rest = (all(span.bold for line in row for span in line) for row in rows[:2])
    return first and rest == [False]


def logical_rows(lines: list[Line], columns: Columns, rules: Sequence[Rule]) -> list[list[Line]]:
    bands = _bands(lines, rules)
    # Three bands may be a header, a body and a total. Short ones that are parted alike are rows.
    parted = len(bands) > 3 or (len(bands) == 3 and len(bands[1]) < 2 * len(bands[2]))
    return [row for band in bands for row in split_band(band, columns, parted=parted)]


def split_band(band: list[Line], columns: Columns, *, parted: bool) -> list[list[Line]]:
    """Lines with nothing drawn between them. If the table's rows are `parted`, only figures start another."""
    rows = [[band[0]]]
    for above, line in pairwise(band):
        cells, so_far = cells_of([line], columns), cells_of(rows[-1][-_MAX_WRAP:], columns)
        filled = [(cell, earlier) for cell, earlier in zip(cells, so_far, strict=True) if cell]
        figures = any(_FIGURE.match(cell) and _FIGURE.match(earlier) for cell, earlier in filled[1:])
        wraps = all(
            earlier.endswith(("-", ","))
            or cell[0] == "("
            or (cell[0].islower() and not earlier[:1].islower())
            for cell, earlier in filled
        )
        keyed = bool(cells[0] and so_far[0])
        if (
            not filled or line[0].baseline - above[0].baseline < 0.8 * line[0].size
        ):  # cells centred on their row
            starts = False
        elif parted:
            starts = keyed and figures and not wraps
        else:
            starts = not wraps and (keyed or (figures and len(filled) > 1))
        if starts:
            rows.append([])
        rows[-1].append(line)
    return rows


def _bands(lines: list[Line], rules: Sequence[Rule]) -> list[list[Line]]:
    """Lines between one rule or extra space and the next."""
    steps = [below[0].baseline - above[0].baseline for above, below in pairwise(lines)]
    size = lines[0][0].size
    leading = max(min(steps, default=0), 1.1 * size)
    bands = [[lines[0]]]
    for step, (above, below) in zip(steps, pairwise(lines), strict=True):
        ruled = any(
            above[0].baseline < rule.at < below[0].baseline
            and rule.start < below[0].right
            and rule.end > max(below[-1].left, above[-1].right)
            for rule in rules
        )
        if ruled or step > min(1.2 * leading, 1.6 * size):
            bands.append([])
        bands[-1].append(below)
    return bands
