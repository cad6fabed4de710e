"""Tables drawn in characters: boxed, ruled under their header, or only aligned."""

import re
from itertools import pairwise
from typing import NamedTuple

from ragctl.extract.structure.lines import indent_of, next_filled
from ragctl.extract.structure.tables import Row

_BORDER = re.compile(r" *(?=.*[-=─━═]{2})[+|\u2500-\u257f][-=+|: \u2500-\u257f]*$|[ -]*-\+-[-+]*$")
_WALL = re.compile("[|│┃║]")
_RULE = re.compile(r" *[-=─]{2,}(?: +[-=─]{2,})* *$")
_CELL = re.compile(r"\S+(?: \S+)*")
_NAME = re.compile(r"[^\W\d_][^=;{}]{0,39}(?<![.,:])")


class Grid(NamedTuple):
    rows: list[Row]
    header_rows: int | None
    stop: int


def find_grid(lines: list[str], at: int, *, borders_part_rows: bool = False) -> Grid | None:
    below = lines[at + 1] if at + 1 < len(lines) else ""
    if _BORDER.match(lines[at]) or (_WALL.search(lines[at]) and _BORDER.match(below)):
        return _boxed(lines, at, borders_part_rows)
    return _aligned(lines, at) if below else None


def _boxed(lines: list[str], start: int, borders_part_rows: bool) -> Grid | None:
    bands: list[list[int]] = [[]]  # the lines between one border and the next
    stop = start
    while stop < len(lines) and ((border := _BORDER.match(lines[stop])) or _WALL.search(lines[stop])):
        if border:
            bands.append([])
        else:
            bands[-1].append(stop)
        stop += 1
    bands = [band for band in bands if band]
    if not bands:
        return None
    fullest = max(([wall.start() for wall in _WALL.finditer(lines[at])] for b in bands for at in b), key=len)
    rows: list[Row] = []
    for number, band in enumerate(bands):
        # Where borders part the rows, or set off the header, the lines between them are one row.
        is_one_row = borders_part_rows or len(bands) > 2 or (number == 0 and len(bands) == 2)
        for at in band:
            cells = _walled_cells(lines[at], fullest)
            _add(rows, cells, at, continues=at > band[0] and (is_one_row or not cells[0]))
    if max(len(row.cells) for row in rows) < 2:  # a box around a notice
        return None
    return Grid(rows, 1 if len(bands) == 2 else None, stop)


def _walled_cells(line: str, all_walls: list[int]) -> list[str]:
    walls = [wall.start() for wall in _WALL.finditer(line)]
    cells = []
    for left, right in pairwise([-1, *walls, len(line)]):
        text = line[left + 1 : right].strip()
        if text or 0 <= left < right < len(line):
            merged = len(walls) < len(all_walls) and sum(left < wall < right for wall in all_walls)
            cells += [text] * (1 + merged)
    return cells or [""]


def _aligned(lines: list[str], start: int) -> Grid | None:
    top = start + bool(_RULE.match(lines[start]))
    if "  " not in lines[top].strip():
        return None
    rule = _RULE.match(lines[top + 1]) if top + 1 < len(lines) else None
    names = list(_CELL.finditer(lines[top]))
    dashes = list(re.finditer(r"\S+", rule[0] if rule else lines[start] * (top > start)))
    columns = [found.span() for found in (dashes if len(dashes) > 1 else names)]
    is_ruled = rule is not None or len(dashes) > 1
    if not is_ruled and (len(names) < 3 or not all(_NAME.fullmatch(name[0]) for name in names)):
        return None
    rows: list[Row] = []
    stop = start
    while stop < len(lines) and (lines[stop].strip() or (is_ruled and _resumes(columns, lines, stop))):
        stop = next_filled(lines, stop)
        if not _RULE.match(lines[stop]):
            cells = _cells_under(columns, lines[stop])
            if cells is None or (not any(cells[1:]) and indent_of(lines[stop]) < columns[0][0]):
                break
            if not is_ruled and cells[0] and sum(map(bool, cells)) < max(2, len(columns) - 1):
                break
            _add(rows, cells, stop, continues=bool(rows) and not cells[0])
        stop += 1
    return Grid(rows, 1 if rule else None, stop) if len(rows) >= (2 if is_ruled else 3) else None


def _resumes(columns: list[tuple[int, int]], lines: list[str], gap: int) -> bool:
    """Whether a table goes on after a gap: with a full row, which is not the header of another."""
    at = next_filled(lines, gap)
    if at + 1 >= len(lines) or _RULE.match(lines[at + 1]) or (gap and _RULE.match(lines[gap - 1])):
        return False
    return len(_CELL.findall(lines[at])) == len(columns) > 1 and all(_cells_under(columns, lines[at]) or [""])


def _cells_under(columns: list[tuple[int, int]], line: str) -> list[str] | None:
    """Each run of words goes to the column that it overlaps or is nearest. None if one overlaps two."""
    cells, column = [""] * len(columns), 0
    for run in _CELL.finditer(line):
        while column + 1 < len(columns) and run.start() - columns[column][1] >= max(
            columns[column + 1][0] - run.end(), 0
        ):
            column += 1
        if column + 1 < len(columns) and run.end() > columns[column + 1][0]:
            return None
        cells[column] = f"{cells[column]} {run[0]}".lstrip()
    return cells


def _add(rows: list[Row], cells: list[str], at: int, *, continues: bool) -> None:
    first = at + 1
    if continues and len(rows[-1].cells) == len(cells):
        above = rows.pop()
        first = above.lines[0] if above.lines else first
        cells = [
            f"{old[:-1]}{new}" if old.endswith("‐") else f"{old} {new}".strip()
            for old, new in zip(above.cells, cells, strict=True)
        ]
    rows.append(Row(cells, (first, at + 1)))
