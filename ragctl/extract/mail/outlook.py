"""An Outlook .msg file: a folder of numbered properties, by their names in [MS-OXPROPS]."""

import codecs
import struct
from collections import defaultdict
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.parser import HeaderParser
from email.utils import format_datetime
from typing import TYPE_CHECKING

from ragctl.extract.charset import decode
from ragctl.extract.mail.dates import header_date
from ragctl.extract.mail.lines import Line, block_lines, html_lines, text_lines
from ragctl.extract.mail.message import Attachment, Message
from ragctl.extract.word.rtf import rtf_blocks

if TYPE_CHECKING:
    from olefile import OleFileIO

_SUBJECT, _TRANSPORT_HEADERS, _DISPLAY_TO, _DISPLAY_CC = 0x0037, 0x007D, 0x0E04, 0x0E03
_SENDER_NAME, _SENDER_SMTP_ADDRESS, _SENDER_ADDRESS = 0x0C1A, 0x5D01, 0x0C1F
_SUBMIT_TIME, _DELIVERY_TIME, _CODE_PAGE, _INTERNET_CODE_PAGE = 0x0039, 0x0E06, 0x3FFD, 0x3FDE
_BODY, _RTF_COMPRESSED, _HTML = 0x1000, 0x1009, 0x1013
_ATTACH_DATA, _ATTACH_NAMES = 0x3701, (0x3707, 0x3704, 0x3001)
_UNICODE, _STRING8, _BINARY, _OBJECT = "001F", "001E", "0102", "000D"
_PROPERTIES = "__properties_version1.0"
_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)


class OutlookFile:
    def __init__(self, storage: "OleFileIO[str]", encoding: str | None) -> None:
        self._storage, self._encoding = storage, encoding
        self._attachments: dict[str, dict[str, None]] = defaultdict(dict)  # the folders under each message
        for *parents, name in storage.listdir(streams=False, storages=True):
            if name.startswith("__attach"):
                self._attachments["".join(f"{parent}/" for parent in parents)][name] = None

    def message(self, folder: str = "") -> Message:
        numbers = self._numbers(folder)
        encoding = _codec(numbers.get(_CODE_PAGE)) or self._encoding

        def text(*tags: int, within: str = folder) -> str:
            return next(filter(None, (self._text(within, tag, encoding) for tag in tags)), "")

        # Only the internet's header has the sender's time zone.
        sent = header_date(HeaderParser().parsestr(text(_TRANSPORT_HEADERS)).get("Date", "")) or _time(
            numbers
        )
        name, address = text(_SENDER_NAME), text(_SENDER_SMTP_ADDRESS, _SENDER_ADDRESS)
        fields = {
            "From": f"{name} <{address}>".strip() if "@" in address and address != name else name,
            "To": text(_DISPLAY_TO),
            "Cc": text(_DISPLAY_CC),
            "Date": format_datetime(sent) if sent else "",
        }
        attachments: list[Attachment | Message] = []
        for attached in (f"{folder}{name}/" for name in self._attachments[folder]):
            inner = f"{_stream(attached, _ATTACH_DATA, _OBJECT)}/"
            if self._storage.exists(inner + _PROPERTIES):
                attachments.append(self.message(inner))
            else:
                data = self._read(_stream(attached, _ATTACH_DATA, _BINARY))
                attachments.append(Attachment(text(*_ATTACH_NAMES, within=attached) or "attachment", data))
        plain = text(_BODY)
        body = text_lines(plain) if plain else self._rich_body(folder, numbers, text(_HTML))
        return Message(text(_SUBJECT), fields, sent, body, attachments)

    def _rich_body(self, folder: str, numbers: dict[int, int], markup: str) -> list[Line]:
        from compressed_rtf import decompress

        if data := self._read(_stream(folder, _HTML, _BINARY)):
            markup = decode(data, _codec(numbers.get(_INTERNET_CODE_PAGE)) or self._encoding, markup=True)
        if markup:
            return html_lines(markup)
        data = self._read(_stream(folder, _RTF_COMPRESSED, _BINARY))
        return block_lines(rtf_blocks(decode(decompress(data), self._encoding))) if data else []

    def _numbers(self, folder: str) -> dict[int, int]:
        """The properties of fixed size. A 32-bit one leaves the rest of its slot undefined."""
        entries = self._read(folder + _PROPERTIES)[24 if folder else 32 :]
        rows = struct.iter_unpack("<HH4xQ", entries[: len(entries) // 16 * 16])
        return {tag: value & 0xFFFFFFFF if kind == 3 else value for kind, tag, value in rows}

    def _text(self, folder: str, tag: int, encoding: str | None) -> str:
        if wide := self._read(_stream(folder, tag, _UNICODE)):
            return wide.decode("utf-16-le", "replace").strip("\0 \r\n")
        narrow = self._read(_stream(folder, tag, _STRING8)).rstrip(b"\0")
        return decode(narrow, encoding).strip() if narrow else ""

    def _read(self, path: str) -> bytes:
        return self._storage.openstream(path).read() if self._storage.exists(path) else b""


def _stream(folder: str, tag: int, kind: str) -> str:
    return f"{folder}__substg1.0_{tag:04X}{kind}"


def _time(numbers: dict[int, int]) -> datetime | None:
    with suppress(OverflowError):
        if ticks := numbers.get(_SUBMIT_TIME) or numbers.get(_DELIVERY_TIME):
            return _EPOCH + timedelta(seconds=ticks // 10_000_000)
    return None


def _codec(code_page: int | None) -> str | None:
    with suppress(LookupError):
        return codecs.lookup(f"cp{code_page}").name
    return None
