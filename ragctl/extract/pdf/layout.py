"""Printed lines back into paragraphs, lists and headings, for PDF pages and OCR."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from ragctl.contract.blocks import Block, Kind, heading

_LIGATURE = re.compile("[\ufb00-\ufb06]")
_INVISIBLE = re.compile("[\x00-\x08\x0e-\x1f\xad\ufffe\uffff]")
_ITEM = re.compile(r"(?:[•◦▪■●‣\uf0a7\uf0b7]\s*|[-–*]\s+|\(?(?:\d{1,2}|[a-z])[.)]\s+)\S")
_SYMBOL_BULLET = re.compile("^[\uf0a7\uf0b7]")  # Word's bullets, in the Symbol font's private range
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)\]]*$")
UNSPACED = re.compile("[\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")


class Line(NamedTuple):
    """A line and where it is. `baseline` grows down the page; `size` is the height of its type."""

    text: str
    left: float
    right: float
    baseline: float
    size: float


def page_blocks(lines: list[Line], page: int, *, exact_sizes: bool = True) -> Iterator[Block]:
    lines = [line._replace(text=text) for line in lines if (text := _plain(line.text))]
    if len(lines) > 1 and lines[-1].text == str(page):
        lines.pop()
    if not lines:
        return
    sizes: Counter[float] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
    body_size = sizes.most_common(1)[0][0]
    if not exact_sizes:
        lines = [line._replace(size=body_size) for line in lines]
    everything = " ".join(line.text for line in lines).lower()
    items: list[str] = []
    for paragraph in _paragraphs(lines):
        text = _joined(paragraph, everything)
        size = min(line.size for line in paragraph)
        is_heading = size > 1.15 * body_size and len(text) < 150 and re.search(r"[^\W\d]{2}", text)
        if _ITEM.match(text) and not is_heading:
            items.append(text)
            continue
        yield Block(Kind.LIST, "\n".join(items), page=page)
        items = []
        if is_heading:
            yield heading(text, 1 if size > 1.5 * body_size else 2, page)
        else:
            yield Block(Kind.PROSE, text, page=page)
    yield Block(Kind.LIST, "\n".join(items), page=page)


def _plain(text: str) -> str:
    text = _LIGATURE.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text.rstrip())
    if text.endswith("\xad"):
        text += "-"
    return _SYMBOL_BULLET.sub("•", " ".join(_INVISIBLE.sub("", text).split()))


def _paragraphs(lines: list[Line]) -> Iterator[list[Line]]:
    steps = ((below.baseline - above.baseline) / above.size for above, below in pairwise(lines))
    leading = median_low([step for step in steps if 0.8 < step < 2.6] or [1.2])
    paragraph, margin = [lines[0]], lines[0].right
    for above, below in pairwise(lines):
        if _starts_paragraph(above, below, max(margin, below.right), leading):
            yield paragraph
            paragraph, margin = [], below.right
        paragraph.append(below)
        margin = max(margin, below.right)
    yield paragraph


def _starts_paragraph(above: Line, below: Line, margin: float, leading: float) -> bool:
    size = max(above.size, below.size)
    step = (below.baseline - above.baseline) / size
    ends_sentence = _SENTENCE_END.search(above.text) is not None
    if abs(step) < 0.7:  # the same line, broken at a superscript
        return False
    if abs(above.size - below.size) > 0.12 * size and min(len(above.text), len(below.text)) > 3:
        return True
    if step < 0:  # the top of the next column
        return ends_sentence or not below.text[0].islower()
    if step > 1.25 * leading or (_is_table_row(above) and _is_table_row(below)):
        return True
    first_word = (below.right - below.left) * len(below.text.split()[0]) / len(below.text)
    if UNSPACED.match(below.text):
        first_word = size
    stops_short = above.right + first_word + 2 * size < margin
    if _ITEM.match(below.text):
        return ends_sentence or stops_short or not below.text[0].isalnum() or bool(_ITEM.match(above.text))
    if below.text[0].islower() or above.text.endswith("-"):
        return False
    return stops_short or (
        ends_sentence and below.left > above.left + 0.7 * size and not _ITEM.match(above.text)
    )


def _is_table_row(line: Line) -> bool:
    """Gaps between cells make a line wider than its characters, even fixed-width ones, account for."""
    return line.right - line.left > 0.7 * line.size * len(line.text) and not UNSPACED.search(line.text)


def _joined(paragraph: list[Line], everything: str) -> str:
    pieces = []
    for above, below in pairwise(line.text for line in paragraph):
        if above.endswith("-") and above[-2:-1].isalnum():
            # The hyphen stays in a name or a number, and where the page spells the word with one.
            word = above.rsplit(" ", 1)[-1] + re.split(r"\W", below, maxsplit=1)[0]
            broken = above[-2].isalpha() and below[0].islower() and word.lower() not in everything
            pieces.append(above[:-1] if broken else above)
        else:
            pieces.append(above if UNSPACED.match(above[-1]) and UNSPACED.match(below) else above + " ")
    return "".join(pieces) + paragraph[-1].text
