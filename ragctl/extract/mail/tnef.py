"""winmail.dat, by its names in [MS-OXTNEF]: a run of attributes, some of which are lists of properties."""

import io
from collections.abc import Iterator

from ragctl.extract.limits import FailedError
from ragctl.extract.mail import mapi
from ragctl.extract.mail.mapi import Item, Tag

Value = str | bytes | int | Item

_SIGNATURE = b"\x78\x9f\x3e\x22"
_STARTS_ATTACHMENT, _CODE_PAGE, _PROPERTY_LISTS = 0x9002, 0x9007, (0x9003, 0x9005)
_AS_PROPERTY = {
    0x8004: mapi.SUBJECT,
    0x800C: mapi.BODY,
    0x800F: mapi.ATTACH_DATA,
    0x8010: mapi.ATTACH_SHORT_NAME,
}
_OF_ATTACHMENT = 2
_OBJECT, _UNICODE, _SEVERAL = 0x0D, 0x1F, 0x1000
_SIZED = (_OBJECT, 0x1E, _UNICODE, 0x102)
_WIDE = {0x05: 8, 0x06: 8, 0x07: 8, 0x14: 8, 0x40: 8, 0x48: 16}  # every other type takes four bytes
_FIRST_NAMED, _GUID_BYTES = 0x8000, 16
_LEAST_ATTRIBUTE_BYTES = 11


class _Stream(io.BytesIO):
    def take(self, size: int) -> bytes:
        if len(data := self.read(size)) < size:
            raise FailedError("truncated")
        return data

    def number(self, size: int = 4) -> int:
        return int.from_bytes(self.take(size), "little")

    def padded(self) -> bytes:
        data = self.take(self.number())
        self.read(-len(data) % 4)
        return data


def tnef_item(data: bytes) -> Item:
    stream = _Stream(data[len(_SIGNATURE) + 2 :])
    message: dict[Tag, Value] = {}
    attachments: list[dict[Tag, Value]] = []
    while stream.tell() + _LEAST_ATTRIBUTE_BYTES <= len(stream.getbuffer()):
        level, name = stream.number(1), stream.number() & 0xFFFF
        content, _checksum = stream.take(stream.number()), stream.take(2)
        attachments += [{}] if name == _STARTS_ATTACHMENT else []
        owner = attachments[-1] if level == _OF_ATTACHMENT and attachments else message
        if name in _PROPERTY_LISTS:
            owner |= dict(_properties(_Stream(content)))
        elif name in _AS_PROPERTY:
            owner.setdefault(_AS_PROPERTY[name], content)
        elif name == _CODE_PAGE:
            message[mapi.CODE_PAGE] = _Stream(content).number()
    return Item(message, [Item(attachment) for attachment in attachments])


def _properties(stream: _Stream) -> Iterator[tuple[Tag, Value]]:
    for _ in range(stream.number()):
        kind, number = stream.number(2), stream.number(2)
        tag: Tag = number
        if number >= _FIRST_NAMED:
            group, by_text = int.from_bytes(stream.take(_GUID_BYTES)[:4], "little"), stream.number()
            tag = group, -len(stream.padded()) if by_text else stream.number()
        count = stream.number() if kind & _SEVERAL or kind in _SIZED else 1
        yield from [(tag, _value(stream, kind & ~_SEVERAL)) for _ in range(count)][:1]


def _value(stream: _Stream, kind: int) -> Value:
    if kind not in _SIZED:
        return stream.number(_WIDE.get(kind, 4))
    data = stream.padded()
    if kind == _OBJECT:
        data = data[_GUID_BYTES:]
        return tnef_item(data) if data.startswith(_SIGNATURE) else data
    return data.decode("utf-16-le", "replace") if kind == _UNICODE else data
