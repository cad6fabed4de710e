"""Paragraphs and grids as blocks: what is a heading, a clause, a list or a caption, and where notes go."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from ragctl.contract.blocks import Block, Kind, heading
from ragctl.extract.structure.tables import Row, merged_down, table_blocks
from ragctl.extract.word.elements import (
    Element,
    Grid,
    Paragraph,
    Role,
    cell_contents,
    paragraphs_in,
    words_of,
)
from ragctl.extract.word.headings import is_caption, with_headings
from ragctl.extract.word.lists import clauses_and_lists, end_of_list

_CONTENTS_TITLE = re.compile(r"(?:table of )?contents:?", re.IGNORECASE)
_PAGE_REFERENCE = re.compile(r"[ .…](?:(?:\w-)?\d{1,4}|[ivx]{1,6})$")


def document_blocks(
    body: Iterable[Element], headers: Iterable[Element] = (), footers: Iterable[Element] = ()
) -> Iterator[Block]:
    """The body, with each section's footnotes and comments at its end, then what the margins say."""
    elements = with_headings(_without_contents(list(_unboxed(body))))
    section: list[Element] = []
    for element in elements:
        if isinstance(element, Paragraph) and element.outline:
            yield from _section(section)
            yield heading(element.labelled, element.outline)
            section = [Paragraph("", notes=element.notes)]
        else:
            section.append(element)
    yield from _section(section)
    titled = any(isinstance(element, Paragraph) and element.role is Role.TITLE for element in elements[:1])
    for name, margin in (("Page header", headers), ("Page footer", footers)):
        lines = dict.fromkeys(found.text for found in paragraphs_in(margin) if re.search(r"\w", found.text))
        if lines:
            yield heading(name, 1 + titled)
            yield Block(Kind.PROSE, "\n".join(lines))


def _unboxed(elements: Iterable[Element]) -> Iterator[Element]:
    """A table that only frames a note or lays out a page gives way to its contents."""
    for element in elements:
        if isinstance(element, Grid) and _is_layout(element):
            yield from _unboxed(cell_contents(element))
        elif isinstance(element, Grid) or element.text.strip() or element.notes:
            yield element


def _is_layout(grid: Grid) -> bool:
    if all(len({id(cell) for cell in row}) <= 1 for row in grid.rows):
        return True
    # A heading style alone in a cell is only how the author made it bold.
    cells = (cell for row in grid.rows for cell in row if len(cell) > 1)
    return any(
        (isinstance(element, Grid) and len(element.rows) > 1)
        or (isinstance(element, Paragraph) and element.outline and element.text and words_of(cell[at + 1 :]))
        for cell in cells
        for at, element in enumerate(cell)
    )


def _without_contents(elements: list[Element]) -> list[Element]:
    """A style is no proof: people type on under a table of contents, and their text takes its style."""
    kept: list[Element] = []
    body = (found for found in paragraphs_in(elements) if found.role is not Role.CONTENTS)
    repeated = {text for found in body for text in (found.text, found.labelled)}
    for element in elements:
        if isinstance(element, Grid) or not _is_of_contents(element, repeated):
            kept.append(element)
        elif kept and _CONTENTS_TITLE.fullmatch(words_of(kept[-1:])):
            kept.pop()
    return kept


def _is_of_contents(line: Paragraph, repeated: set[str]) -> bool:
    text = line.text
    return line.role is Role.CONTENTS and bool(
        _CONTENTS_TITLE.fullmatch(text) or _PAGE_REFERENCE.search(text) or text in repeated
    )


def _section(elements: list[Element]) -> Iterator[Block]:
    visible = [element for element in elements if isinstance(element, Grid) or element.text]
    captions = _captions(visible)
    taken = set(captions.values())
    remaining = [(at, element) for at, element in enumerate(visible) if at not in taken]
    for _, run in groupby(remaining, key=lambda pair: isinstance(pair[1], Grid)):
        paragraphs = []
        for at, element in run:
            if isinstance(element, Paragraph):
                paragraphs.append(element)
            else:
                yield from _table(element, words_of([visible[captions[at]]]) if at in captions else "")
        yield from _text(paragraphs)
    yield from (Block(Kind.PROSE, note) for found in paragraphs_in(elements) for note in found.notes if note)


def _captions(elements: Sequence[Element]) -> dict[int, int]:
    """For the position of each table, that of its caption: just above it, or else just below."""
    found: dict[int, int] = {}
    for at, element in enumerate(elements):
        if isinstance(element, Grid):
            beside = (near for near in (at - 1, at + 1) if 0 <= near < len(elements))
            free = (near for near in beside if near != found.get(at - 2) and is_caption(elements[near]))
            if (near := next(free, None)) is not None:
                found[at] = near
    return found


def _table(grid: Grid, caption: str) -> Iterator[Block]:
    texts = {id(cell): cell for row in grid.rows for cell in row}
    words = {key: words_of(cell) for key, cell in texts.items()}
    above = [set[int](), *(set(map(id, row)) for row in grid.rows)]
    rows = (
        Row([merged_down(words[id(cell)]) if id(cell) in ids else words[id(cell)] for cell in row])
        for row, ids in zip(grid.rows, above, strict=False)
    )
    # Some authors mark every row to repeat on each page.
    header_rows = grid.header_rows if 0 < grid.header_rows < len(grid.rows) else None
    return table_blocks(rows, caption=caption, header_rows=header_rows)


def _text(paragraphs: Sequence[Paragraph]) -> Iterator[Block]:
    at = 0
    while at < len(paragraphs):
        first, stop = paragraphs[at], at + 1
        if first.item:
            stop = end_of_list(paragraphs, at)
            yield from clauses_and_lists(paragraphs[at:stop], paragraphs[at - 1].text if at else "")
        elif first.role is Role.CODE:
            while stop < len(paragraphs) and paragraphs[stop].role is Role.CODE:
                stop += 1
            yield Block(Kind.CODE, "\n".join(line.text for line in paragraphs[at:stop]))
        else:
            yield Block(Kind.PROSE, first.text)
        at = stop
