"""PowerPoint decks: each slide's title, its shapes, then its speaker notes."""

from collections.abc import Iterable, Iterator
from typing import IO

from pptx.package import Package
from pptx.shapes.autoshape import Shape
from pptx.shapes.base import BaseShape
from pptx.shapes.graphfrm import GraphicFrame
from pptx.shapes.group import GroupShape

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.readers import heading
from ragctl.extract.structure.tables import Row, table_blocks

_FURNITURE = ("sldNum", "dt", "ftr")


def read_pptx(file: IO[bytes]) -> Iterator[Block]:
    # pptx.Presentation() would refuse slide shows and templates, which differ only in their label.
    deck = Package.open(file).presentation_part.presentation
    for page, slide in enumerate(deck.slides, 1):
        title = slide.shapes.title
        named = title.text_frame.text.strip() if title is not None else ""
        blocks = list(_shapes((shape for shape in slide.shapes if shape != title), page))
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and notes.text.strip():
            blocks.append(Block(Kind.PROSE, notes.text.replace("\v", "\n").strip(), page=page))
        if named or blocks:  # with no heading of its own, a slide would be filed under the one before
            yield heading(named or f"Slide {page}", page=page)
        yield from blocks


def _shapes(shapes: Iterable[BaseShape], page: int) -> Iterator[Block]:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes, page)
        elif isinstance(shape, GraphicFrame) and shape.has_table:
            yield from table_blocks(
                (Row([cell.text for cell in row.cells]) for row in shape.table.rows), page
            )
        elif isinstance(shape, Shape):
            yield from _text(shape, page)


def _text(shape: Shape, page: int) -> Iterator[Block]:
    role = shape.placeholder_format.type.xml_value if shape.is_placeholder else None
    items = [(p.level, words) for p in shape.text_frame.paragraphs if (words := " ".join(p.text.split()))]
    if len(items) > 1 and role in ("body", "obj"):
        yield Block(Kind.LIST, "\n".join(f"{'  ' * level}- {words}" for level, words in items), page=page)
    elif role not in _FURNITURE:
        yield from (Block(Kind.PROSE, words, page=page) for _, words in items)
