"""The structures of a Word 97-2003 file, by their names in [MS-DOC]: its characters and their properties."""

import struct
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from ragctl.extract.limits import FailedError, SkippedError

if TYPE_CHECKING:
    from olefile import OleFileIO

Sprms = dict[int, bytes]  # each property's operand

STORIES = ("body", "footnotes", "margins", "macros", "comments", "endnotes", "boxes", "margin boxes")
_TABLES = {
    "Stshf": 1,
    "PlcffndRef": 2,
    "PlcffndTxt": 3,
    "PlcfandRef": 4,
    "PlcfandTxt": 5,
    "PlcfHdd": 11,
    "PlcfBteChpx": 12,
    "PlcfBtePapx": 13,
    "SttbfFfn": 15,
    "Clx": 33,
    "PlcfendRef": 46,
    "PlcfendTxt": 47,
    "PlfLst": 73,
    "PlfLfo": 74,
}
ISTD, DEF_TABLE, _HUGE_PAPX = 0x4600, 0xD608, 0x6646
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)  # by a sprm's top three bits; 0 where the operand says
_WORD_97 = 0xC0
_ENCRYPTED, _SECOND_TABLE, _COMPRESSED = 0x100, 0x200, 1 << 30
_PAGE = 512


def number(data: bytes, at: int = 0, size: int = 2) -> int:
    return int.from_bytes(data[at : at + size], "little")


def wide_text(data: bytes, at: int) -> str:
    """Text that follows its own length."""
    return data[at + 2 : at + 2 + 2 * number(data, at)].decode("utf-16-le", "replace")


def sprms(data: bytes) -> Sprms:
    found, at = {}, 0
    while at + 2 < len(data):
        code, at = number(data, at), at + 2
        size = _OPERAND_BYTES[code >> 13]
        if not size:
            size, at = (number(data, at) - 1, at + 2) if code == DEF_TABLE else (data[at], at + 1)
        found[code] = data[at : at + size]
        at += size
    return found


class DocFile:
    def __init__(self, storage: "OleFileIO[str]") -> None:
        self._main = main = storage.openstream("WordDocument").read()
        if number(main) & 0xFF00 != 0xA500:
            raise FailedError("damaged: no word document inside")
        if number(main, 2) < _WORD_97:
            raise SkippedError("a file of word 95 or older: save it as docx")
        if number(main, 10) & _ENCRYPTED:
            raise FailedError("needs a password")
        self._tables = storage.openstream("1Table" if number(main, 10) & _SECOND_TABLE else "0Table").read()
        self.data = storage.openstream("Data").read() if storage.exists("Data") else b""
        bounds = list(accumulate(struct.unpack_from("<8I", main, 0x4C), initial=0))
        self.stories = dict(zip(STORIES, pairwise(bounds), strict=True))
        self._starts, self._offsets = self._pieces()
        self._characters = self._formats("PlcfBteChpx")
        self._paragraphs = self._formats("PlcfBtePapx")

    def table(self, name: str, *, to_end: bool = False) -> bytes:
        start, size = struct.unpack_from("<2I", self._main, 0x9A + 8 * _TABLES[name])
        return self._tables[start : None if to_end and size else start + size]

    def positions(self, name: str, item_bytes: int = 0) -> list[int]:
        """Of a PLC, which is n + 1 positions and then n items."""
        return _positions(self.table(name), item_bytes)

    def runs(self, start: int, stop: int) -> Iterator[tuple[int, str, Sprms, Sprms]]:
        """Each stretch in one format: its position, its text, and its own and its paragraph's properties."""
        while start < stop:
            piece = bisect_right(self._starts, start) - 1
            if piece >= len(self._offsets):
                raise FailedError("truncated or damaged")
            offset = self._offsets[piece]
            width, offset = (1, (offset - _COMPRESSED) // 2) if offset & _COMPRESSED else (2, offset)
            offset += width * (start - self._starts[piece])
            end = offset + width * (min(stop, self._starts[piece + 1]) - start)
            if end > len(self._main):
                raise FailedError("truncated or damaged")
            character, end = _format_at(self._characters, offset, end)
            paragraph, end = _format_at(self._paragraphs, offset, end)
            length = max((end - offset) // width, 1)
            raw = self._main[offset : offset + width * length]
            yield start, raw.decode("cp1252" if width == 1 else "utf-16-le", "replace"), character, paragraph
            start += length

    def _pieces(self) -> tuple[list[int], list[int]]:
        clx, at = self.table("Clx"), 0
        while clx[at : at + 1] == b"\x01":
            at += 3 + number(clx, at + 1)
        plc = clx[at + 5 : at + 5 + number(clx, at + 1, 4)]
        starts = _positions(plc, 8)
        return starts, [number(plc, 4 * len(starts) + 8 * piece + 2, 4) for piece in range(len(starts) - 1)]

    def _formats(self, name: str) -> tuple[list[int], list[Sprms]]:
        """Where each run or paragraph ends in the file, and its properties."""
        plc = self.table(name)
        ends: list[int] = []
        formats = []
        for at in range(4 * len(_positions(plc, 4)), len(plc), 4):
            start = _PAGE * (number(plc, at, 4) & 0x3FFFFF)
            page = self._main[start : start + _PAGE]
            if len(page) < _PAGE:
                raise FailedError("truncated or damaged")
            count = page[-1]
            ends += struct.unpack_from(f"<{count}I", page, 4)
            read, stride = (self._papx, 13) if name == "PlcfBtePapx" else (_chpx, 1)
            offsets = page[4 * (count + 1) :: stride][:count]
            formats += [read(page, 2 * offset) if offset else {} for offset in offsets]
        return ends, formats

    def _papx(self, page: bytes, at: int) -> Sprms:
        at, size = (at + 1, 2 * page[at] - 1) if page[at] else (at + 2, 2 * page[at + 1])
        found = {ISTD: page[at : at + 2]} | sprms(page[at + 2 : at + size])
        if _HUGE_PAPX in found:
            at = number(found[_HUGE_PAPX], size=4)
            found |= sprms(self.data[at + 2 : at + 2 + number(self.data, at)])
        return found


def _chpx(page: bytes, at: int) -> Sprms:
    return sprms(page[at + 1 : at + 1 + page[at]])


def _positions(plc: bytes, item_bytes: int) -> list[int]:
    return list(struct.unpack_from(f"<{(len(plc) + item_bytes) // (4 + item_bytes)}I", plc))


def _format_at(formats: tuple[list[int], list[Sprms]], offset: int, end: int) -> tuple[Sprms, int]:
    ends, properties = formats
    at = bisect_right(ends, offset)
    return (properties[at], min(end, ends[at])) if at < len(ends) else ({}, end)
