"""A message in the internet's format, as .eml files and mailboxes hold it."""

from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import MIMEPart

import webencodings

from ragctl.extract.charset import decode
from ragctl.extract.mail.dates import header_date
from ragctl.extract.mail.lines import Line, html_lines, text_lines
from ragctl.extract.mail.message import Attachment, Message

Content = Line | Attachment | Message


def parse_message(data: bytes, encoding: str | None) -> Message:
    return _message(message_from_bytes(data, policy=policy.default), encoding)


def _message(part: MIMEPart, encoding: str | None) -> Message:
    fields = {name: _header(part, name) for name in ("From", "To", "Cc", "Date")}
    contents = list(_contents(part, encoding))
    body = [found for found in contents if isinstance(found, Line)]
    attachments = [found for found in contents if not isinstance(found, Line)]
    return Message(_header(part, "Subject"), fields, header_date(fields["Date"]), body, attachments)


def _header(part: MIMEPart, name: str) -> str:
    try:
        return str(part.get(name, ""))
    except Exception:  # the parser of addresses trips over malformed ones in many ways
        return next(str(value) for key, value in part.raw_items() if key.lower() == name.lower())


def _contents(part: MIMEPart, encoding: str | None) -> Iterator[Content]:
    media = part.get_content_type()
    if media == "multipart/alternative":
        yield from _best_alternative(part, encoding)
    elif media == "multipart/related":  # the rest are the body's pictures and styles
        for root in list(part.iter_parts())[:1]:
            yield from _contents(root, encoding)
    elif media == "message/rfc822":
        yield _message(part.get_content(), encoding)
    elif part.is_multipart():
        for child in part.iter_parts():
            yield from _contents(child, encoding)
    elif part.get_filename() or part.is_attachment():
        yield Attachment(part.get_filename() or "attachment", _payload(part))
    elif part.get_content_maintype() in ("text", "multipart"):  # the latter has lost its boundaries
        yield from (html_lines if media == "text/html" else text_lines)(_text(part, encoding))
        yield Line("")


def _best_alternative(part: MIMEPart, encoding: str | None) -> list[Content]:
    """The plain version unless it is blank, and the attachments that some mailers put in the other."""
    versions = sorted(part.iter_parts(), key=lambda version: version.get_content_type() != "text/plain")
    for at, version in enumerate(versions):
        contents = list(_contents(version, encoding))
        if any(not isinstance(found, Line) or found.text.strip() for found in contents):
            others = (other for other in versions[at + 1 :] if other.get_content_type() == "multipart/mixed")
            files = (child for other in others for child in other.iter_parts() if child.get_filename())
            return [*contents, *(found for child in files for found in _contents(child, encoding))]
    return []


def _text(part: MIMEPart, encoding: str | None) -> str:
    """A part that declares no character set, or an unknown one, is read as a file would be."""
    if (label := part.get_content_charset("us-ascii")) != "us-ascii":
        # Mailers mean a label as browsers do: ISO-8859-1 is Windows-1252, and GB2312 is GBK.
        if (meant := webencodings.lookup(label)) and meant.name != "replacement":
            return str(webencodings.decode(_payload(part), meant)[0])
        with suppress(LookupError):
            return str(part.get_content())
    return decode(_payload(part), encoding)


def _payload(part: MIMEPart) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""
