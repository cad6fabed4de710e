"""PowerPoint decks: each slide's title, its shapes, then its speaker notes."""

from collections.abc import Iterable, Iterator
from typing import IO, TYPE_CHECKING

from ragctl.contract.blocks import Block, Kind, heading
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.tables import Row, table_blocks

if TYPE_CHECKING:
    from pptx.shapes.autoshape import Shape

_FURNITURE = ("sldNum", "dt", "ftr")


@register("pptx", suffixes="pptx pptm ppsx", container="zip", marker="ppt/presentation")
def read_pptx(file: IO[bytes], options: Options) -> Iterator[Block]:
    from pptx.package import Package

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


def _shapes(shapes: Iterable[object], page: int) -> Iterator[Block]:
    from pptx.shapes.autoshape import Shape
    from pptx.shapes.graphfrm import GraphicFrame
    from pptx.shapes.group import GroupShape

    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes, page)
        elif isinstance(shape, GraphicFrame) and shape.has_table:
            yield from table_blocks(
                (Row([cell.text for cell in row.cells]) for row in shape.table.rows), page
            )
        elif isinstance(shape, Shape):
            yield from _text(shape, page)


def _text(shape: "Shape", page: int) -> Iterator[Block]:
    role = shape.placeholder_format.type.xml_value if shape.is_placeholder else None
    items = [(p.level, words) for p in shape.text_frame.paragraphs if (words := " ".join(p.text.split()))]
    if len(items) > 1 and role in ("body", "obj"):
        yield Block(Kind.LIST, "\n".join(f"{'  ' * level}- {words}" for level, words in items), page=page)
    elif role not in _FURNITURE:
        yield from (Block(Kind.PROSE, words, page=page) for _, words in items)
