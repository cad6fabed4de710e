"""What Outlook keeps of a mail, an appointment or a contact: numbered properties, by their names in [MS-OXPROPS]."""

import locale
import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from email.parser import HeaderParser
from email.utils import format_datetime
from typing import NamedTuple

from dateutil import relativedelta, tz

from ragctl.extract.mail.dates import header_date
from ragctl.extract.mail.lines import Line, block_lines, html_lines, text_lines
from ragctl.extract.mail.message import Attachment, Message
from ragctl.extract.mail.mime import parse_message
from ragctl.extract.word.rtf import rtf_blocks
from ragctl.host.charset import decode, is_encoding

Tag = (
    int | tuple[int, int]
)  # a named property goes by its set, as the first field of its GUID, and its number

SUBJECT, BODY, CODE_PAGE, ATTACH_DATA, ATTACH_SHORT_NAME = 0x0037, 0x1000, 0x3FFD, 0x3701, 0x3704
_TRANSPORT_HEADERS, _DISPLAY_TO, _DISPLAY_CC = 0x007D, 0x0E04, 0x0E03
_SENDER_NAME, _SENDER_SMTP_ADDRESS, _SENDER_ADDRESS = 0x0C1A, 0x5D01, 0x0C1F
_SUBMIT_TIME, _DELIVERY_TIME, _INTERNET_CODE_PAGE, _LOCALE = 0x0039, 0x0E06, 0x3FDE, 0x3FF1
_RTF_COMPRESSED, _HTML, _ATTACH_NAMES, _ATTACH_MEDIA = (
    0x1009,
    0x1013,
    (0x3707, ATTACH_SHORT_NAME, 0x3001),
    0x370E,
)
_APPOINTMENT, _TASK, _ADDRESS = 0x62002, 0x62003, 0x62004
_START_ZONE = _APPOINTMENT, 0x825E
_MOMENTS: dict[str, Tag] = {
    "Starts": (_APPOINTMENT, 0x820D),
    "Ends": (_APPOINTMENT, 0x820E),
    "Due": (_TASK, 0x8105),
}
_DETAILS: dict[str, Tag] = {
    "Location": (_APPOINTMENT, 0x8208),
    "Repeats": (_APPOINTMENT, 0x8232),
    "Given name": 0x3A06,
    "Surname": 0x3A11,
    "Job title": 0x3A17,
    "Department": 0x3A18,
    "Company": 0x3A16,
    "Email": (_ADDRESS, 0x8083),
    "Second email": (_ADDRESS, 0x8093),
    "Third email": (_ADDRESS, 0x80A3),
    "Business phone": 0x3A08,
    "Mobile phone": 0x3A1C,
    "Home phone": 0x3A09,
    "Fax": 0x3A24,
    "Postal address": 0x3A15,
    "Business address": (_ADDRESS, 0x801B),
    "Home address": (_ADDRESS, 0x801A),
    "Website": 0x3A51,
}
_CODE_PAGES = {
    name: page
    for page, names in {
        874: "th",
        932: "ja",
        936: "zh_CN zh_SG zh_CHS",
        949: "ko",
        950: "zh",
        1250: "bs cs hr hu pl ro sk sl sq",
        1251: "be bg kk ky mk mn ru tt uk",
        1253: "el",
        1254: "tr",
        1255: "he",
        1256: "ar fa ur",
        1257: "et lt lv",
        1258: "vi",
        1252: "af ca da de en es eu fi fo fr gl id is it ms nb nl nn pt sv",
    }.items()
    for name in names.split()
}
_EPOCH = datetime(1601, 1, 1, tzinfo=UTC)


class Item(NamedTuple):
    """A message, or an attachment, whose data may be a message. Text that is not in Unicode is still bytes."""

    properties: Mapping[Tag, "str | bytes | int | Item"]
    attachments: Sequence["Item"] = ()

    def number(self, tag: Tag) -> int:
        return value if isinstance(value := self.properties.get(tag), int) else 0

    def data(self, tag: Tag) -> bytes:
        return value if isinstance(value := self.properties.get(tag), bytes) else b""

    def text(self, encoding: str | None, *tags: Tag) -> str:
        for value in map(self.properties.get, tags):
            if isinstance(value, bytes) and value.rstrip(b"\0"):
                value = decode(value.rstrip(b"\0"), encoding)
            if isinstance(value, str) and (value := value.strip("\0 \r\n")):
                return value
        return ""

    def moment(self, tag: Tag, zone: tzinfo = UTC) -> datetime | None:
        with suppress(OverflowError):
            if ticks := self.number(tag):
                return (_EPOCH + timedelta(seconds=ticks // 10_000_000)).astimezone(zone)
        return None


def as_message(item: Item, chosen: str | None) -> Message:
    encoding, zone = _encoding(item) or chosen, _zone(item)
    # Only the internet's header has the sender's time zone.
    headers = HeaderParser().parsestr(item.text(encoding, _TRANSPORT_HEADERS))
    sent = header_date(headers.get("Date", "")) or item.moment(_SUBMIT_TIME) or item.moment(_DELIVERY_TIME)
    name, address = (
        item.text(encoding, _SENDER_NAME),
        item.text(encoding, _SENDER_SMTP_ADDRESS, _SENDER_ADDRESS),
    )
    fields = {
        "From": f"{name} <{address}>".strip() if "@" in address and address != name else name,
        "To": item.text(encoding, _DISPLAY_TO),
        "Cc": item.text(encoding, _DISPLAY_CC),
        "Date": format_datetime(sent) if sent else "",
        **{label: " ".join(item.text(encoding, tag).split()) for label, tag in _DETAILS.items()},
        **{label: format_datetime(at) for label, tag in _MOMENTS.items() if (at := item.moment(tag, zone))},
    }
    body, attachments = _body(item, encoding, chosen), list(_attachments(item, encoding, chosen))
    # A signed mail's one attachment is the whole mail, as it was signed ([MS-OXOSMIME] 2.1.3.1).
    if item.attachments and item.attachments[0].text(encoding, _ATTACH_MEDIA).lower() == "multipart/signed":
        signed = parse_message(item.attachments[0].data(ATTACH_DATA), chosen)
        body, attachments = list(signed.body) or body, [*signed.attachments, *attachments[1:]]
    return Message(item.text(encoding, SUBJECT), fields, sent, body, attachments)


def _attachments(item: Item, encoding: str | None, chosen: str | None) -> Iterator[Attachment | Message]:
    for attached in item.attachments:
        if isinstance(inner := attached.properties.get(ATTACH_DATA), Item):
            yield as_message(inner, chosen)
        else:
            yield Attachment(
                attached.text(encoding, *_ATTACH_NAMES) or "attachment", attached.data(ATTACH_DATA)
            )


def _body(item: Item, encoding: str | None, chosen: str | None) -> list[Line]:
    from compressed_rtf import decompress

    if plain := item.text(encoding, BODY):
        return text_lines(plain)
    if data := item.data(_HTML):
        return html_lines(decode(data, _codec(item.number(_INTERNET_CODE_PAGE)) or encoding))
    if markup := item.text(encoding, _HTML):
        return html_lines(markup)
    data = item.data(_RTF_COMPRESSED)
    return block_lines(rtf_blocks(decode(decompress(data), chosen))) if data else []


def _encoding(item: Item) -> str | None:
    """Its code page, or else the one that Windows uses for its language."""
    name = locale.windows_locale.get(item.number(_LOCALE), "")
    return _codec(
        item.number(CODE_PAGE) or _CODE_PAGES.get(name) or _CODE_PAGES.get(name.partition("_")[0], 0)
    )


def _codec(code_page: int) -> str | None:
    return name if is_encoding(name := f"cp{code_page}") else None


def _zone(item: Item) -> tzinfo:
    """An appointment is kept in UTC, and meant on its organiser's clock: the last TZRULE of [MS-OXOCAL]."""
    if len(rule := item.data(_START_ZONE)[-44:]) < 44:
        return UTC
    bias, winter, summer = struct.unpack_from("<3i", rule)

    def change(at: int, earlier: int) -> relativedelta.relativedelta:
        month, weekday, week, hour, minute = struct.unpack_from("<2x5H", rule, at)
        is_last = week == 5
        day = relativedelta.weekday((weekday - 1) % 7, -1 if is_last else week)
        return relativedelta.relativedelta(
            month=month, day=31 if is_last else 1, weekday=day, hours=hour, minutes=minute + earlier
        )

    if not any(rule[14:16]):
        return tz.tzoffset(None, -60 * bias)
    offsets = (-60 * (bias + each) for each in (winter, summer))
    return tz.tzrange("", next(offsets), "summer", next(offsets), change(28, 0), change(12, summer))
