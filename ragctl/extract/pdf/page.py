"""What is on a printed page, whether PDFium or OCR found it. x grows to the right and y down the page."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(slots=True, eq=False)
class Span:
    """Words on one baseline with no wide gap among them, or the `parts` of a line joined together."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    bold: bool = False
    monospaced: bool = False
    is_field: bool = False  # a form's label with its value
    parts: Sequence["Span"] = ()

    def overlaps(self, left: float, right: float) -> bool:
        return self.left < right and left < self.right

    def is_level_with(self, other: "Span") -> bool:
        return abs(self.baseline - other.baseline) < 0.45 * max(self.size, other.size)


class Rule(NamedTuple):
    """A level or plumb line: `at` is its y or its x, and it runs from `start` to `end` on the other axis."""

    at: float
    start: float
    end: float

    def covers(self, position: float, slack: float = 0) -> bool:
        return self.start - slack <= position <= self.end + slack


class Rules(NamedTuple):
    horizontal: Sequence[Rule] = ()
    vertical: Sequence[Rule] = ()
    bars: Sequence[Rule] = ()  # the horizontal ones again, each at its exact height, as a fraction needs


class Bookmark(NamedTuple):
    title: str
    level: int


@dataclass
class Page:
    number: int
    spans: list[Span]  # in the order in which they were drawn
    top: float
    bottom: float
    rules: Rules = field(default_factory=Rules)
    asides: list[str] = field(default_factory=list)  # text outside the flow, such as a stamp up the margin
    bookmarks: Sequence[Bookmark] = ()
    is_typewritten: bool = (
        False  # all of its document is in a fixed-width font, which then does not mean code
    )
    is_unread: bool = False  # a picture, and OCR is off
    is_recognised: bool = False  # by OCR, which cannot tell sizes of type


@dataclass
class Grid:
    """A table's cells. A merged cell's text is in every position that it covers."""

    rows: list[list[str]]
    spans: list[Span]  # what it was made of
    columns: list[tuple[float, float]]
    ruled: bool = False
    has_header: bool = False  # its first row alone is bold


def line_of(spans: Sequence[Span]) -> Span:
    if len(spans) == 1:
        return spans[0]
    longest = max(spans, key=lambda span: len(span.text))
    return Span(
        " ".join(span.text for span in spans),
        min(span.left for span in spans),
        max(span.right for span in spans),
        longest.baseline,
        longest.size,
        bold=longest.bold and all(span.bold or not span.text[0].isalpha() for span in spans),
        monospaced=all(span.monospaced for span in spans),
        is_field=any(span.is_field for span in spans),
        parts=spans,
    )


def lines_of(spans: Iterable[Span]) -> list[Span]:
    """Joins spans that were drawn one after another on the same baseline."""
    return [line_of(run) for run in _level_runs(spans)]


def rows_of(spans: Iterable[Span]) -> list[list[Span]]:
    """Spans as the eye finds them, down the page and then across, in whatever order they were drawn."""
    rows = _level_runs(sorted(spans, key=lambda span: span.baseline))
    return [sorted(row, key=lambda span: span.left) if len(row) > 1 else row for row in rows]


def type_sizes(spans: Iterable[Span]) -> Counter[float]:
    """How many characters are set in each size."""
    sizes: Counter[float] = Counter()
    for span in spans:
        sizes[span.size] += len(span.text)
    return sizes


def _level_runs(spans: Iterable[Span]) -> list[list[Span]]:
    runs: list[list[Span]] = []
    for span in spans:
        if runs and span.is_level_with(runs[-1][0]):
            runs[-1].append(span)
        else:
            runs.append([span])
    return runs
