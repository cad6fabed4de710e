"""Finds the rows of a table that only sum up the others, and so must not be counted with them."""

import math
import re
from collections.abc import Sequence
from typing import Any

Cells = Sequence[Sequence[Any]]  # a row, each cell as its text and its value

_TOTAL = r"(?:grand |sub[- ]?|running |overall )?(?:totals?|totaal|totale|summe|gesamt)"
_SAYS_ONLY_TOTAL = re.compile(rf"(?i)\W*(?:{_TOTAL}|sum|average|mean|overall)\W*(?:\(.*\)|\d.*)?")
_SAYS_TOTAL = re.compile(rf"(?i)^\W*(?:{_TOTAL}|all|sum)\b|\b{_TOTAL}\W*$")
_LABEL_CHARS = 60
_MOST_ADDED = 300  # rows, for any but the last: thousands may be of a customer called Total Care


def total_rows(rows: Sequence[Cells], parts: Sequence[int]) -> set[int]:
    """ "Total" is one. "Total station" or a row with no label is one only if its figures add up or it has gaps."""
    totals: set[int] = set()
    start = since = 0  # where this part of the table began, and the rows after the last total
    for at, row in enumerate(rows):
        if at and parts[at] != parts[at - 1]:
            start = at
        label = next((text for text, value in row if text and value is None), "")
        is_last = at + 1 == len(rows) or parts[at + 1] != parts[at]
        if not label:
            is_total = at > 1 and not row[0][0] and _has_gaps(row, rows[0])
            is_total = is_total and _adds_up(rows, at, {0, start, since}, totals)
        elif len(label) > _LABEL_CHARS:
            is_total = False
        elif _SAYS_ONLY_TOTAL.fullmatch(label):
            is_total = "total" in label.lower() or _stands_out(rows, at, label, is_last=is_last)
        else:
            is_total = bool(at and _SAYS_TOTAL.search(label)) and (
                ("total" in label.lower() and _has_gaps(row, rows[0]))
                or _adds_up(rows, at, {0, start, since}, totals)
            )
        if is_total:
            totals.add(at)
            since = at + 1
    return totals


def _stands_out(rows: Sequence[Cells], at: int, label: str, *, is_last: bool) -> bool:
    """ "Average" may be a rating, and "Overall" a garment."""
    return _has_gaps(rows[at], rows[0]) or (is_last and rows[at][0][0] == label)


def _has_gaps(row: Cells, usual: Cells) -> bool:
    """Whether it has words in no more than one cell, and leaves empty some that are usually filled."""
    words = {text for text, value in row if text and value is None}
    return len(words) < 2 and any(
        other and not text for (text, _), (other, _) in zip(row, usual, strict=True)
    )


def _adds_up(rows: Sequence[Cells], at: int, starts: set[int], totals: set[int]) -> bool:
    """Whether most of its figures are the sums of those above, from one of `starts` on."""
    figures = {
        column: value for column, (_, value) in enumerate(rows[at]) if isinstance(value, float) and value
    }
    for start in sorted(starts, reverse=True):
        if at - start > _MOST_ADDED and at + 1 < len(rows):
            continue
        above = [rows[n] for n in range(start, at) if n not in totals]
        sums = {c: sum(row[c][1] for row in above if isinstance(row[c][1], float)) for c in figures}
        agreeing = sum(math.isclose(sums[c], figures[c], rel_tol=1e-3) for c in figures)
        if agreeing and 2 * agreeing >= len(figures):
            return True
    return False
