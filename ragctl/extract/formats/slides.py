"""PowerPoint decks: each slide's title, its shapes, then its speaker notes."""

from collections.abc import Iterable, Iterator
from itertools import groupby, product
from typing import IO, TYPE_CHECKING
from zipfile import ZipFile

from ragctl.contract.blocks import Block, Kind, heading
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.properties import modified
from ragctl.extract.structure.scripts import subscript, superscript
from ragctl.extract.structure.tables import Row, merged_down, table_blocks
from ragctl.extract.workbooks.charts import chart_blocks

if TYPE_CHECKING:
    from pptx.shapes.autoshape import Shape
    from pptx.table import Table
    from pptx.text.text import TextFrame, _Paragraph

_FURNITURE = ("sldNum", "dt", "ftr")


@register("pptx", suffixes="pptx pptm ppsx", container="zip", marker="ppt/presentation")
def read_pptx(file: IO[bytes], options: Options) -> Iterator[Block]:
    from pptx.package import Package

    yield from modified(ZipFile(file))
    # pptx.Presentation() would refuse slide shows and templates, which differ only in their label.
    deck = Package.open(file).presentation_part.presentation
    for page, slide in enumerate(deck.slides, 1):
        title = slide.shapes.title
        named = _frame_text(title.text_frame) if title is not None else ""
        blocks = list(_shapes((shape for shape in slide.shapes if shape != title), page))
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        if notes is not None and (spoken := _frame_text(notes)):
            blocks.append(Block(Kind.PROSE, spoken, page=page))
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
            yield from table_blocks(_grid(shape.table), page)
        elif isinstance(shape, GraphicFrame) and shape.has_chart:
            yield from chart_blocks(shape.chart_part.blob, page)
        elif isinstance(shape, Shape):
            yield from _text(shape, page)


def _text(shape: "Shape", page: int) -> Iterator[Block]:
    role = shape.placeholder_format.type.xml_value if shape.is_placeholder else None
    if role in _FURNITURE:
        return
    paragraphs = [(p, words) for p in shape.text_frame.paragraphs if (words := " ".join(_words(p).split()))]
    bulleted = len(paragraphs) > 1 and role in ("body", "obj")  # unless a paragraph says otherwise
    for is_list, run in groupby(paragraphs, lambda paragraph: _is_item(paragraph[0], bulleted)):
        if is_list:
            yield Block(Kind.LIST, "\n".join(_items(run)), page=page)
        else:
            yield from (Block(Kind.PROSE, words, page=page) for _, words in run)


def _is_item(paragraph: "_Paragraph", by_default: bool) -> bool:
    marks = {mark.tag.rpartition("}")[2] for mark in paragraph._p.iterfind("{*}pPr/*")}
    return "buNone" not in marks and (by_default or bool(marks & {"buChar", "buAutoNum", "buBlip"}))


def _items(paragraphs: Iterable[tuple["_Paragraph", str]]) -> Iterator[str]:
    numbers: dict[int, int] = {}  # the last at each level
    for paragraph, words in paragraphs:
        level, numbering = paragraph.level, paragraph._p.find("{*}pPr/{*}buAutoNum")
        last = numbers.get(level)
        numbers = {outer: number for outer, number in numbers.items() if outer < level}
        if numbering is not None:
            numbers[level] = last + 1 if last else int(numbering.get("startAt", 1))
        yield f"{'  ' * level}{f'{numbers[level]}.' if level in numbers else '-'} {words}"


def _grid(table: "Table") -> list[Row]:
    cells = [list(row.cells) for row in table.rows]
    texts: dict[tuple[int, int], str] = {}
    for top, row in enumerate(cells):
        for left, cell in enumerate(row):
            if not cell.is_spanned:
                down = range(top, min(top + cell.span_height, len(cells)))
                across = range(left, min(left + cell.span_width, len(row)))
                text = _frame_text(cell.text_frame)
                texts |= {
                    place: text if place[0] == top else merged_down(text) for place in product(down, across)
                }
    return [Row([texts.get((top, left), "") for left in range(len(row))]) for top, row in enumerate(cells)]


def _frame_text(frame: "TextFrame") -> str:
    return "\n".join(map(_words, frame.paragraphs)).strip()


def _words(paragraph: "_Paragraph") -> str:
    """python-pptx tells neither which runs are raised nor which are struck out."""
    parts = []
    for run in paragraph._p.content_children:
        style = next((dict(found.items()) for found in run.iterfind("{*}rPr")), {})
        if style.get("strike", "noStrike") == "noStrike":
            text, shift = run.text.replace("\v", "\n"), float(style.get("baseline", "0").rstrip("%"))
            parts.append((superscript if shift > 0 else subscript)(text) if shift and text.strip() else text)
    return "".join(parts)
