"""Which paragraphs are headings, and how deep: by their style, or by their look where the author used none."""

import re
from itertools import pairwise

from ragctl.extract.word.elements import Element, Grid, Paragraph, Role
from ragctl.extract.word.lists import is_clause_number
from ragctl.extract.word.numbering import BULLET

_MAX_CHARS = 90
_MAX_STYLED_CHARS = 200
_SENTENCE_END = re.compile(r"[.!;,。]$")
_VALUE = re.compile(r"^\D+: .*\d")  # "Total due: $500" is bold for emphasis
_CAPTION = re.compile(r"(?:Table|Tabelle|Tableau|Tabla|Tabella|Tab\.) [A-Z]?[\d.-]*\d(?:$|[.:]| [-–—A-Z])")
_MAX_CAPTION_CHARS = 200
_TYPED_NUMBER = re.compile(r"\d+(?:\.\d+)*")


def with_headings(elements: list[Element]) -> list[Element]:
    """`elements`, in which a paragraph has an `outline` exactly if it is a heading. A title is above them all."""
    elements = [_demoted(element) for element in elements]
    styled = any(isinstance(element, Paragraph) and element.outline for element in elements)
    levels = _clause_titles(elements) | ({} if styled else _bold_lines(elements))
    titled = any(isinstance(element, Paragraph) and element.role is Role.TITLE for element in elements)
    for at, element in enumerate(elements):
        if isinstance(element, Paragraph) and element.text:
            if element.role is Role.TITLE:
                elements[at] = element._replace(outline=1)
            elif level := element.outline or levels.get(at):
                elements[at] = element._replace(outline=level + titled)
    return elements


def is_caption(element: Element) -> bool:
    if isinstance(element, Grid) or len(element.text) > _MAX_CAPTION_CHARS:
        return False
    of_picture = element.text.lower().startswith(("fig", "abb", "illustration"))
    return bool(_CAPTION.match(element.text)) or (element.role is Role.CAPTION and not of_picture)


def _demoted(element: Element) -> Element:
    """Contracts number their clauses with heading styles, and a whole sentence is not a heading."""
    if isinstance(element, Paragraph) and element.outline:
        text = element.text
        is_sentence = text.endswith((".", ";", ":", "; and", "; or")) and len(text.split()) > 4
        if not text or len(text) > _MAX_STYLED_CHARS or (element.item and is_sentence):
            return element._replace(outline=0)
    return element


def _is_short(found: Paragraph) -> bool:
    text = found.text
    return found.role is Role.BODY and 0 < len(text) <= _MAX_CHARS and not _SENTENCE_END.search(text)


def _clause_titles(elements: list[Element]) -> dict[int, int]:
    """Such as "3. Payment" just above clause 3.1."""
    levels, above = {}, 0
    for at, (this, following) in enumerate(pairwise(elements)):
        if not isinstance(this, Paragraph):
            continue
        above = this.outline or above
        if not (this.item and isinstance(following, Paragraph) and following.item) or this.text.endswith(":"):
            continue
        opens_clauses = following.item.level > this.item.level and is_clause_number(following.item.label)
        if opens_clauses and _is_short(this):
            levels[at] = above + 1 + this.item.level
    return levels


def _bold_lines(elements: list[Element]) -> dict[int, int]:
    """Short bold lines that have something under them. Larger type and shorter numbers rank higher."""
    ranks = {
        at: (-element.size, _number_depth(element))
        for at, element in enumerate(elements[:-1])
        if isinstance(element, Paragraph) and _looks_like_heading(element, elements[at + 1])
    }
    if 0 in ranks and 1 in ranks and ranks[0] >= ranks[1]:  # a title, in the same type as its first heading
        ranks[0] = (float("-inf"), 0)
    # Bold lines of one rank in a row are an address or a warning, and only the last can head anything.
    ranks = {at: rank for at, rank in ranks.items() if at + 1 not in ranks or ranks[at + 1] > rank}
    order = {rank: level for level, rank in enumerate(sorted(set(ranks.values())), 1)}
    return {at: order[rank] for at, rank in ranks.items()}


def _looks_like_heading(found: Paragraph, following: Element) -> bool:
    if not (found.bold and _is_short(found)) or "\n" in found.text or _VALUE.match(found.text):
        return False
    if not found.item:
        return not is_caption(found)
    sibling = isinstance(following, Paragraph) and following.item and following.item.level <= found.item.level
    return not (sibling or found.item.label.startswith(BULLET))


def _number_depth(found: Paragraph) -> int:
    typed = _TYPED_NUMBER.match(found.text)
    return found.item.level if found.item else typed[0].count(".") if typed else 0
