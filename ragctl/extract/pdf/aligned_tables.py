"""Tables that only alignment shows, and what looks like one: columns of prose drawn row by row."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import mean, median

from ragctl.extract.pdf.cells import Columns, Line, cells_of, columns_under, logical_rows, starts_bold
from ragctl.extract.pdf.page import Grid, Page, Span, rows_of
from ragctl.extract.pdf.spelling import MARKER, OPTION, RIGHT_TO_LEFT, UNSPACED

_LABEL = re.compile(rf"{MARKER}|\[\d+\]|\(?[A-Z\d]\d?(?:\.\d+)+[.)]?")
_TAG = re.compile(
    r"\[.+\]|\(\d+(?:\.\d+)*\)"
)  # at the right margin: an equation's number, or a kind of definition
_WORD = re.compile(r"[^\W\d_]{3}|[\u3040-\u9fff]")
_MAX_STEP = 3.2  # ems from one row to the next
_PROSE_WIDTH = 10  # ems: a line of a newspaper's column is longer


def aligned_tables(spans: list[Span], page: Page) -> Iterator[Grid | list[Span]]:
    """Each table, and the spans of each stretch of prose in columns, in reading order."""
    if not spans:
        return
    order = {span: at for at, span in enumerate(spans)}
    for flow in _flows(spans):
        for lines in _aligned_runs(rows_of(flow)):
            columns = _columns(lines)
            if len(columns) < 2:
                continue
            members = [span for line in lines for span in line]
            stacks: list[list[Span]] = [[] for _ in columns]
            for span in members:
                stacks[columns_under(span, columns)[0]].append(span)
            if (_is_code(stacks) and not page.is_typewritten) or _are_drawn_as_columns(stacks, order):
                continue
            if all(map(_is_running_text, stacks)):
                backwards = RIGHT_TO_LEFT.match(members[0].text)
                yield [span for stack in stacks[:: -1 if backwards else 1] for span in stack]
            elif _is_table(lines, columns, stacks):
                rows = logical_rows(lines, columns, page.rules.horizontal)
                if len(rows) > 1:
                    cells = [cells_of(row, columns) for row in rows]
                    yield Grid(cells, members, columns, has_header=starts_bold(rows))


def _flows(spans: list[Span]) -> list[list[Span]]:
    """Cuts where drawing goes back up to the page's next column, and not just to a row's next cell."""
    flows = [spans[:1]]
    for at, (before, span) in enumerate(pairwise(spans), 1):
        if span.baseline < before.baseline - 2 * span.size:
            beside = [other for other in flows[-1][-80:] if other.baseline > span.baseline - span.size]
            long = sum(other.right - other.left > _PROSE_WIDTH * other.size for other in beside)
            next_is_prose = (
                _is_running_text(spans[at : at + 5]) and span.right - span.left > _PROSE_WIDTH * span.size
            )
            if span.left < before.left or long > 12 or (long > 4 and next_is_prose):
                flows.append([])
        flows[-1].append(span)
    return flows


def _aligned_runs(lines: list[Line]) -> Iterator[list[Line]]:
    at = 0
    while at < len(lines):
        first = lines[at]
        at += 1
        if len(first) < 2 or (len(first) == 2 and _LABEL.fullmatch(first[0].text)):
            continue
        run, fullest = [first], first
        while at < len(lines) and _fits(lines[at], run, fullest):
            run.append(lines[at])
            fullest = lines[at] if len(lines[at]) >= len(fullest) else fullest
            at += 1
        while len(run[-1]) == 1 and not _is_wrapped_cell(run[-1][0], run[-2], fullest):
            run.pop()
        if sum(len(line) > 1 for line in run) > 1:
            yield run


def _fits(line: Line, run: list[Line], fullest: Line) -> bool:
    span, above = line[0], run[-1][0]
    step = span.baseline - above.baseline
    if step > _MAX_STEP * above.size or span.size > 1.15 * max(other.size for other in fullest):
        return False
    # Extra space may part the rows of one table, but not if a new header follows it.
    spaced = len(run) > 2 and step > 1.6 * max(b[0].baseline - a[0].baseline for a, b in pairwise(run[-12:]))
    if spaced and (all(other.bold for other in line) or len(line) != len(fullest)):
        return False
    if len(line) == 2 and _LABEL.fullmatch(span.text) and line[1].bold:
        return False
    bridging = sum(sum(other.overlaps(cell.left, cell.right) for cell in fullest) > 1 for other in line)
    return not bridging or len(line) > 2


def _is_wrapped_cell(span: Span, above: Line, fullest: Line) -> bool:
    close = span.baseline - above[0].baseline < 1.45 * span.size
    return close and (span.left > fullest[0].right or span.text[0].islower())


def _columns(lines: list[Line]) -> Columns:
    """The fullest lines come first, so that a cell across two columns does not make them one."""
    columns: Columns = []
    for line in sorted(lines, key=len, reverse=True):
        for span in line:
            under = [at for at, column in enumerate(columns) if span.overlaps(*column)]
            if not under:
                columns.append((span.left, span.right))
            elif len(under) == 1:
                left, right = columns[under[0]]
                columns[under[0]] = min(left, span.left), max(right, span.right)
    return sorted(columns)


def _is_code(stacks: list[list[Span]]) -> bool:
    """In a fixed-width font, but for a remark between its lines."""
    first, *rest = stacks
    return any(span.monospaced for span in first) and all(span.monospaced for stack in rest for span in stack)


def _are_drawn_as_columns(stacks: list[list[Span]], order: dict[Span, int]) -> bool:
    """Whether each is a column of phrases that was drawn whole before the next, as a page's columns are."""
    if not all(
        stack and max(span.right - span.left for span in stack) > _PROSE_WIDTH * stack[0].size
        for stack in stacks
    ):
        return False
    return all(order[left[-1]] < order[right[0]] for left, right in pairwise(stacks))


def _is_running_text(stack: Sequence[Span]) -> bool:
    """Whether lines fill their column, and sentences run on from one to the next."""
    if len(stack) < 3:
        return False
    widths = [span.right - span.left for span in stack]
    if median(widths) < max(0.75 * max(widths), 9 * stack[0].size):
        return False
    if UNSPACED.match(stack[0].text) or RIGHT_TO_LEFT.match(stack[0].text):
        return median(widths) > 0.9 * max(widths)
    runs_on = mean(
        below.text[0].islower() or (above.text[-1] in ",-" or above.text.split()[-1] in ("the", "of", "and"))
        for above, below in pairwise(stack)
    )
    return runs_on >= 0.4 and median(span.text.count(" ") for span in stack) >= 3


def _is_table(lines: list[Line], columns: Columns, stacks: list[list[Span]]) -> bool:
    spans = [span for line in lines for span in line]
    if any(span.is_field for span in spans) or _is_display(lines, stacks):
        return False
    # A chart's labels and a formula's parts line up too, but leave gaps and hold few words.
    is_full = len(lines) > 3 and len(spans) > 0.9 * len(lines) * len(columns)
    if not is_full and sum(bool(_WORD.search(span.text)) for span in spans) < max(
        2, 0.6 * min(len(columns), len(lines))
    ):
        return False
    if len(columns) == 2 and _is_hanging_list(*stacks):
        return False
    straying = sum(len(columns_under(span, columns)) > 1 for span in spans)
    straying += sum(len(line) - len({columns_under(span, columns)[0] for span in line}) for line in lines)
    neat = sum(map(_is_aligned, stacks))
    return (
        6 * straying <= len(spans)
        and neat >= max(2, 0.6 * len(columns))
        and len(spans) > 0.3 * len(lines) * len(columns)
    )


def _is_display(lines: list[Line], stacks: list[list[Span]]) -> bool:
    """Equations, tagged definitions, or bulleted items with a tab in them."""
    equations = sum(any("=" in (span.text[0], span.text[-1]) for span in line) for line in lines)
    tagged = len(stacks) == 2 and all(_TAG.fullmatch(span.text) for span in stacks[1])
    return tagged or 2 * equations >= len(lines) or all(span.text[0] == "•" for span in stacks[0])


def _is_hanging_list(labels: list[Span], texts: list[Span]) -> bool:
    """Items with their numbers, or options with their descriptions. A bold row over them makes a table."""
    if not labels or not texts or (labels[0].bold and texts[0].bold):
        return False
    marked = mean(bool(_LABEL.fullmatch(span.text) or OPTION.match(span.text)) for span in labels)
    defined = all(span.bold for span in labels) and mean(span.text.count(" ") > 4 for span in texts) > 0.6
    return (
        marked > 0.5 and bool(OPTION.match(labels[0].text) or _LABEL.fullmatch(labels[0].text))
    ) or defined


def _is_aligned(stack: list[Span]) -> bool:
    """Whether most of a column's spans share a left edge, a right edge or a middle. Figures share a point."""
    if len(stack) < 2:
        return False
    if all(span.text[-1].isdigit() for span in stack[1:]) and len(stack) > 2:
        return True
    for edges in zip(*((span.left, span.right, (span.left + span.right) / 2) for span in stack), strict=True):
        usual = sorted(edges)[len(edges) // 2]
        if sum(abs(edge - usual) < 0.3 * stack[0].size for edge in edges) >= max(2, 0.5 * len(stack)):
            return True
    return False
