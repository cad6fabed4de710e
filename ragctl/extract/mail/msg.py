"""An Outlook .msg file, by its names in [MS-OXMSG]: a folder for each item, and a stream for each property."""

import re
import struct
from collections import defaultdict
from typing import TYPE_CHECKING

from ragctl.extract.mail.mapi import Item, Tag

if TYPE_CHECKING:
    from olefile import OleFileIO

_PROPERTY = re.compile(r"__substg1\.0_([0-9a-f]{4})(001f|001e|0102|000d)")
_FIXED, _NAMES = "__properties_version1.0", "__nameid_version1.0/__substg1.0_000{}0102"
_UNICODE, _OBJECT, _INTEGER, _TIME = "001f", "000d", 0x03, 0x40
_FIRST_NAMED, _FIRST_GUID = 0x8000, 3


class MsgFile:
    def __init__(self, storage: "OleFileIO[str]") -> None:
        self._storage = storage
        self._folders: dict[str, list[str]] = defaultdict(list)
        for *parents, name in storage.listdir(storages=True):
            self._folders["".join(f"{parent}/" for parent in parents).lower()].append(name.lower())
        guids = self._read(_NAMES.format(2))
        self._named: dict[int, Tag] = {
            _FIRST_NAMED + index: (int.from_bytes(guids[at : at + 4], "little"), number)
            for number, kind, index in _rows("<IHH", self._read(_NAMES.format(3)))
            if not kind & 1 and (at := 16 * ((kind >> 1) - _FIRST_GUID)) >= 0
        }

    def item(self, folder: str = "", header_bytes: int = 32) -> Item:
        names = self._folders[folder]
        found: dict[int, str | bytes | int | Item] = {
            tag: value & 0xFFFFFFFF if kind == _INTEGER else value  # the rest of its slot is undefined
            for kind, tag, value in _rows("<HH4xQ", self._read(folder + _FIXED)[header_bytes:])
            if kind in (_INTEGER, _TIME)
        }
        for name, tag, kind in (
            match.group(0, 1, 2) for name in names if (match := _PROPERTY.fullmatch(name))
        ):
            if kind != _OBJECT:
                data = self._read(folder + name)
                found[int(tag, 16)] = data.decode("utf-16-le", "replace") if kind == _UNICODE else data
            elif _FIXED in self._folders[inner := f"{folder}{name}/"]:
                found[int(tag, 16)] = self.item(inner, 24)
        attachments = [self.item(f"{folder}{name}/", 8) for name in names if name.startswith("__attach")]
        return Item({self._named.get(tag, tag): value for tag, value in found.items()}, attachments)

    def _read(self, path: str) -> bytes:
        return self._storage.openstream(path).read() if self._storage.exists(path) else b""


def _rows(layout: str, data: bytes) -> list[tuple[int, ...]]:
    return list(struct.iter_unpack(layout, data[: len(data) - len(data) % struct.calcsize(layout)]))
