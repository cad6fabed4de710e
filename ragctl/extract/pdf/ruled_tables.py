"""Tables whose cells are boxed in by rules."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise, product

from ragctl.extract.pdf.cells import cell_text, cells_of, split_band, starts_bold
from ragctl.extract.pdf.page import Grid, Rule, Rules, Span, rows_of

_WORD = re.compile(r"[^\W\d_]{3}")
_SLACK = 3.0  # points by which rules may miss each other
_MIN_FILLED = 0.25  # a chart's grid is emptier
_MAX_CELL_LINES = 30  # a frame round a page's columns holds more

_Position = tuple[int, int]


def ruled_tables(spans: list[Span], rules: Rules) -> Iterator[Grid]:
    for lattice in _lattices(rules):
        xs = _edges(lattice.vertical, lattice.horizontal)
        ys = _edges(lattice.horizontal, lattice.vertical)
        inside = [span for span in spans if xs[0] < _x(span) < xs[-1] and ys[0] < _y(span) < ys[-1]]
        if len(xs) > 2 and len(inside) > 1 and (grid := _grid(inside, xs, ys, lattice)):
            taken = set(inside)
            spans = [span for span in spans if span not in taken]
            yield grid


def _x(span: Span) -> float:
    return (span.left + span.right) / 2


def _y(span: Span) -> float:
    return span.baseline - 0.3 * span.size


def _lattices(rules: Rules) -> list[Rules]:
    """The sets of rules that touch one another."""
    groups: list[tuple[set[Rule], set[Rule]]] = []
    for wall in rules.vertical:
        floors = {
            rule for rule in rules.horizontal if rule.covers(wall.at, _SLACK) and wall.covers(rule.at, _SLACK)
        }
        walls = {wall}
        for group in [group for group in groups if group[0] & floors]:
            groups.remove(group)
            floors |= group[0]
            walls |= group[1]
        groups.append((floors, walls))
    return [Rules(sorted(floors), sorted(walls)) for floors, walls in groups if floors]


def _edges(rules: Sequence[Rule], across: Sequence[Rule]) -> list[float]:
    """Where the rules are, and the table's outer edges if it has no frame."""
    edges = sorted({rule.at for rule in rules})
    start, end = min(rule.start for rule in across), max(rule.end for rule in across)
    return [start] * (start < edges[0] - 2 * _SLACK) + edges + [end] * (end > edges[-1] + 2 * _SLACK)


def _grid(spans: list[Span], xs: list[float], ys: list[float], lattice: Rules) -> Grid | None:
    owners = _owners(xs, ys, lattice)
    contents: dict[_Position, list[Span]] = defaultdict(list)
    bands: dict[int, list[Span]] = defaultdict(list)
    for span in spans:
        row = bisect(ys, _y(span)) - 1
        contents[owners[row, bisect(xs, _x(span)) - 1]].append(span)
        bands[row].append(span)
    printed = {owner: rows_of(inside) for owner, inside in contents.items()}
    used = sorted({column for _, column in contents})
    if len(used) < 2 or len(contents) < _MIN_FILLED * len(set(owners.values())) or _hides_columns(printed):
        return None
    if not any(_WORD.search(span.text) for span in spans) and len(contents) < 0.8 * len(set(owners.values())):
        return None
    texts = {owner: cell_text([span for line in lines for span in line]) for owner, lines in printed.items()}
    columns = [(xs[at], xs[at + 1]) for at in used]
    rows: list[list[str]] = []
    for row in range(len(ys) - 1):
        lines = rows_of(bands[row])
        pieces = split_band(lines, columns, parted=len(ys) > 4 or len(lines) < 5) if lines else []
        if len(pieces) > 2 or (len(pieces) == 2 == len(lines) and len(ys) < 4):  # no rules between its rows
            rows += [cells_of(piece, columns) for piece in pieces]
        elif len(lines) > _MAX_CELL_LINES and len(ys) < 3:
            return None
        elif any((row, column) in texts for column in used):
            rows.append([texts.get(owners[row, column], "") for column in used])
    printed_rows = [rows_of(bands[row]) for row in sorted(bands) if bands[row]]
    return Grid(rows, spans, columns, ruled=True, has_header=starts_bold(printed_rows))


def _hides_columns(cells: dict[_Position, list[list[Span]]]) -> bool:
    """Whether only some columns have a rule between them, so that the gaps are the better guide."""
    lines = [line for cell in cells.values() for line in cell]
    return 3 * sum(len(line) > 1 and len(line[0].text) > 2 for line in lines) > len(lines)


def _owners(xs: list[float], ys: list[float], lattice: Rules) -> dict[_Position, _Position]:
    """For each position, the top left one of the cell that covers it."""
    walls, floors = defaultdict(list), defaultdict(list)
    for rule in lattice.vertical:
        walls[rule.at].append(rule)
    for rule in lattice.horizontal:
        floors[rule.at].append(rule)
    owners: dict[_Position, _Position] = {}
    for (row, (top, bottom)), (column, (left, right)) in product(
        enumerate(pairwise(ys)), enumerate(pairwise(xs))
    ):
        if column and not any(wall.covers((top + bottom) / 2) for wall in walls[left]):
            owners[row, column] = owners[row, column - 1]
        elif row and not any(floor.covers((left + right) / 2) for floor in floors[top]):
            owners[row, column] = owners[row - 1, column]
        else:
            owners[row, column] = row, column
    return owners
