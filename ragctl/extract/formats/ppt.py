"""PowerPoint 97-2003, by its names in [MS-PPT]: each slide's title, its shapes, then its speaker notes."""

import struct
from collections.abc import Iterator
from typing import IO, NamedTuple

from ragctl.contract.blocks import Block, Kind, heading
from ragctl.extract.limits import FailedError, SkippedError
from ragctl.extract.registry import Options, register
from ragctl.extract.structure.tables import Row, merged_down, table_blocks

_SLIDE_ATOM, _SLIDE_PERSIST, _PLACEHOLDER, _SLIDE_LIST, _USER_EDIT = 1007, 1011, 3011, 4080, 4085
_OUTLINE_REFERENCE, _TEXT_HEADER, _TEXT_CHARS, _TEXT_BYTES = 3998, 3999, 4000, 4008
_GROUP, _SHAPE, _CHILD_ANCHOR, _MORE_OPTIONS = 0xF003, 0xF004, 0xF00F, 0xF122
_IS_TABLE, _ENCRYPTED = 0x039F, 0xF3D1C4DF
_SLIDES, _NOTES = 0, 2  # instances of a list
_TITLE_TYPES, _NOTES_TYPE = (0, 6), 2
_FURNITURE = range(7, 11)  # the date, number, footer and header


class _Record(NamedTuple):
    kind: int
    instance: int
    body: memoryview
    is_container: bool

    @property
    def children(self) -> Iterator["_Record"]:
        at = 0
        while self.is_container and at + 8 <= len(self.body):
            yield (child := _record_at(self.body, at))
            at += 8 + len(child.body)

    def find(self, *kinds: int) -> Iterator["_Record"]:
        """The outermost, at any depth."""
        for child in self.children:
            yield from [child] if child.kind in kinds else child.find(*kinds)

    def number(self, at: int = 0, size: int = 4) -> int:
        return int.from_bytes(self.body[at : at + size], "little")


class _Text(NamedTuple):
    type: int
    words: str


@register("ppt", suffixes="ppt pps pot", container="ole", marker="PowerPoint Document$")
def read_ppt(file: IO[bytes], options: Options) -> Iterator[Block]:
    from olefile import OleFileIO

    storage = OleFileIO(file)
    if not storage.exists("Current User"):
        raise SkippedError("a file of powerpoint 95 or older: save it as pptx")
    user = _record_at(memoryview(storage.openstream("Current User").read()), 0)
    if user.number(4) == _ENCRYPTED:
        raise FailedError("needs a password")
    document, objects = _last_saved(
        memoryview(storage.openstream("PowerPoint Document").read()), user.number(8)
    )
    notes = {entry.number(12): objects[entry.number()] for entry, _ in _listed(document, _NOTES)}
    for page, (entry, outline) in enumerate(_listed(document, _SLIDES), 1):
        slide = objects[entry.number()]
        blocks = list(_shapes(slide, outline, page))
        spoken = (notes[atom.number(16)] for atom in slide.find(_SLIDE_ATOM) if atom.number(16) in notes)
        texts = (text for note in spoken for text in _texts(note, []) if text.type == _NOTES_TYPE)
        blocks += [Block(Kind.PROSE, text.words, page=page) for text in texts if text.words]
        titles = [block.text for block in blocks if block.level]
        if blocks:  # with no heading of its own, a slide would be filed under the one before
            yield heading(" ".join(titles) or f"Slide {page}", page=page)
        yield from (block for block in blocks if not block.level)


def _record_at(data: memoryview, at: int) -> _Record:
    version, kind, size = struct.unpack_from("<HHI", data, at)
    if at + 8 + size > len(data):
        raise FailedError("truncated or damaged")
    return _Record(kind, version >> 4, data[at + 8 : at + 8 + size], version & 0xF == 0xF)


def _last_saved(stream: memoryview, at: int) -> tuple[_Record, dict[int, _Record]]:
    """The document, and its objects by their ids. A fast save leaves the old ones in the file."""
    last = edit = _record_at(stream, at)
    objects: dict[int, _Record] = {}
    while edit.kind == _USER_EDIT:
        directory = _record_at(stream, edit.number(12))
        numbers = (number for (number,) in struct.iter_unpack("<I", directory.body))
        for run in numbers:
            for id_, offset in zip(
                range(run & 0xFFFFF, (run & 0xFFFFF) + (run >> 20)), numbers, strict=False
            ):
                objects.setdefault(id_, _record_at(stream, offset))
        if not 0 < edit.number(8) < at:
            return objects[last.number(16)], objects
        edit = _record_at(stream, at := edit.number(8))
    raise FailedError("truncated or damaged")


def _listed(document: _Record, instance: int) -> list[tuple[_Record, list[_Text]]]:
    """Each slide's entry, and the text of its placeholders, which older versions keep here."""
    entries: list[tuple[_Record, list[_Text]]] = []
    lists = (found for found in document.find(_SLIDE_LIST) if found.instance == instance)
    for record in (record for found in lists for record in found.children):
        if record.kind == _SLIDE_PERSIST:
            entries.append((record, []))
        elif entries:
            _add_text(entries[-1][1], record)
    return entries


def _add_text(texts: list[_Text], record: _Record) -> None:
    if record.kind == _TEXT_HEADER:
        texts.append(_Text(record.number(), ""))
    elif texts and record.kind in (_TEXT_CHARS, _TEXT_BYTES):
        words = str(record.body, "utf-16-le" if record.kind == _TEXT_CHARS else "latin-1", "replace")
        texts[-1] = texts[-1]._replace(words=words.replace("\r", "\n").replace("\v", " ").strip())


def _texts(shape: _Record, outline: list[_Text]) -> list[_Text]:
    texts: list[_Text] = []
    for record in shape.find(_OUTLINE_REFERENCE, _TEXT_HEADER, _TEXT_CHARS, _TEXT_BYTES):
        texts += outline[record.number() :][:1] if record.kind == _OUTLINE_REFERENCE else []
        _add_text(texts, record)
    return texts


def _shapes(parent: _Record, outline: list[_Text], page: int) -> Iterator[Block]:
    for shape in parent.find(_GROUP, _SHAPE):
        if shape.kind == _GROUP:
            yield from table_blocks(_grid(shape), page) if _is_table(shape) else _shapes(shape, outline, page)
        elif not any(role.number(4, 1) in _FURNITURE for role in shape.find(_PLACEHOLDER)):
            for text in (
                text for text in _texts(shape, outline) if text.words.strip("*")
            ):  # * stands for a field
                if text.type in _TITLE_TYPES:
                    yield heading(text.words, page=page)
                else:
                    yield from (Block(Kind.PROSE, line, page=page) for line in text.words.split("\n"))


def _is_table(group: _Record) -> bool:
    options = (
        found for own in list(group.children)[:1] if own.kind == _SHAPE for found in own.find(_MORE_OPTIONS)
    )
    return any(found.number(6 * at, 2) == _IS_TABLE for found in options for at in range(found.instance))


def _grid(table: _Record) -> Iterator[Row]:
    """A table is a group of boxes. Its rules are boxes too, of no width or no height."""
    boxes = (
        (struct.unpack_from("<4i", anchor.body), " ".join(text.words for text in _texts(shape, [])))
        for shape in list(table.children)[1:]
        for anchor in shape.find(_CHILD_ANCHOR)
    )
    cells = [(box, words) for box, words in boxes if box[0] < box[2] and box[1] < box[3]]
    lefts, tops = (sorted({box[side] for box, _ in cells}) for side in (0, 1))
    for y in tops:
        row = [
            (box, words if box[1] == y else merged_down(words))
            for box, words in cells
            if box[1] <= y < box[3]
        ]
        yield Row([next((words for box, words in row if box[0] <= x < box[2]), "") for x in lefts])
