"""Cuts a grid into its tables, which may stand side by side or one under another."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import chain, groupby, islice, pairwise, tee
from operator import itemgetter

from ragctl.extract.structure.tables.grid import SAMPLE_ROWS, Row, column_of, trimmed, used_columns
from ragctl.extract.structure.tables.names import could_be_names, is_field_name, names_values
from ragctl.extract.structure.tables.values import is_value, mostly_values

_CONTEXT_ROWS = 8  # how far to look on either side of a row that may start a table


def regions(rows: Iterator[Row]) -> Iterator[Iterator[Row]]:
    """The rows of each table, with its titles and notes. Each must be read before the next is asked for."""
    for side in _side_by_side(rows):
        for _, band in groupby(_stacked(side), key=itemgetter(0)):
            yield from _side_by_side(row for _, row in band)


def _side_by_side(rows: Iterator[Row]) -> Iterator[Iterator[Row]]:
    sample = list(islice(rows, SAMPLE_ROWS))
    rows = chain(sample, rows)
    starts = _table_starts([row for row in sample if not row.is_lone])
    if not starts:
        yield rows
        return
    edges = pairwise([0, *starts, None])
    for copy, (start, stop) in zip(tee(rows, len(starts) + 1), edges, strict=True):
        yield _between(copy, start or 0, stop)


def _between(rows: Iterator[Row], start: int, stop: int | None) -> Iterator[Row]:
    for row in rows:
        merged_from_the_left = start and row.cell(start - 1) and row.is_lone
        if not merged_from_the_left and (cells := trimmed(row.cells[start:stop])):
            yield row._replace(cells=cells)


def _table_starts(rows: list[Row]) -> list[int]:
    """The columns, each after an empty one, at which another table starts. Empty columns also space one out."""
    used = used_columns(rows)
    runs = [[column for _, column in run] for _, run in groupby(enumerate(used), lambda at: at[1] - at[0])]
    return [right[0] for left, right in pairwise(runs) if len(left) > 1 and _stands_alone(rows, left, right)]


def _stands_alone(rows: list[Row], left: list[int], right: list[int]) -> bool:
    beside, own = ([row for row in rows if any(map(row.cell, side))] for side in (left, right))
    if len(right) == 1:  # remarks in the margin, unless a name heads them
        return own[0] is not beside[0] or len(own) == 1
    has_labels = not mostly_values(column_of(own[1:], right[0]))
    same_first_name = own[0].cell(right[0]) == beside[0].cell(left[0])
    return has_labels or same_first_name or (len(own) != len(beside) and own[-1] is not beside[-1])


def _stacked(rows: Iterator[Row]) -> Iterator[tuple[int, Row]]:
    """Each row with the number of its table. Lone rows wait until it is known which table they go with."""
    table = last_number = 0
    header: Row | None = None
    recent: deque[Row] = deque(maxlen=_CONTEXT_ROWS)
    waiting: list[Row] = []
    ahead = deque(islice(rows, _CONTEXT_ROWS))
    while ahead:
        row = ahead.popleft()
        ahead.extend(islice(rows, 1))
        if row.is_lone and len(waiting) < SAMPLE_ROWS:
            waiting.append(row)
            continue
        gap = row.number - last_number - 1
        if header and (gap or _has_no_digits(row)) and _starts_table(row, ahead, header, recent, gap):
            titles = _last_run(waiting, last_number)
            yield from ((table, note) for note in waiting[: len(waiting) - len(titles)])
            table, header, waiting = table + 1, None, titles
            recent.clear()
        for each in (*waiting, row):
            yield table, each
        if header:
            recent.append(row)
        header, waiting, last_number = header or row, [], row.number
    yield from ((table, note) for note in waiting)


def _starts_table(row: Row, ahead: Sequence[Row], header: Row, above: Sequence[Row], gap: int) -> bool:
    """Whether a row is a new header. Gaps also set apart the groups and totals of one table."""
    if not gap and not (above and not _has_no_digits(above[-1]) and all(map(is_field_name, row.filled))):
        return False
    below = _run_after(row, ahead)
    if not below or not could_be_names(row, below):
        return False
    if (
        row.filled[0][0].isupper() and row.filled[-1].islower() and not is_field_name(row.filled[0])
    ):  # "Cy | not known"
        return False
    if row.cells == header.cells:  # a page break repeats the header, and so does a second table under a title
        return gap > 1
    values = [at for at, cell in enumerate(row.cells) if is_value(cell)]
    if len(values) == 1 and len(row.cells) == len(header.cells) and names_values(header, [row]):
        return False  # an amount of 2008 is no year
    if names_values(row, below) or (names_values(row, above) and not any(map(is_value, row.cells))):
        return True
    names = row.filled
    fields = sum(is_field_name(name) or name in header.cells for name in names)
    reach = max(len(each.cells) for each in (header, *above))
    reshaped = len(row.cells) != reach and all(len(each.cells) == len(row.cells) for each in below)
    return 2 * fields > len(names) or (reshaped and (fields > 0 or len(row.cells) > reach))


def _has_no_digits(row: Row) -> bool:
    return not re.search("[0-9]", "".join(row.cells))


def _run_after(row: Row, ahead: Sequence[Row]) -> list[Row]:
    """The rows that follow without a gap, but for one empty row under a header."""
    run = list(islice(ahead, 1))
    for previous, following in pairwise(ahead):
        if following.number > previous.number + 1:
            break
        run.append(following)
    spaced = bool(run) and run[0].number > row.number + 1
    return [] if spaced and len(run) < 2 else [each for each in run if not each.is_lone]


def _last_run(rows: list[Row], number_before: int) -> list[Row]:
    """The rows after the last gap among them, or the very last if there is no gap."""
    numbers = [number_before, *(row.number for row in rows)]
    starts = [at for at, (a, b) in enumerate(pairwise(numbers)) if b > a + 1]
    return rows[starts[-1] :] if starts else rows[-1:]
