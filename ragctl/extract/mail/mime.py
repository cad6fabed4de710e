"""A message in the internet's format, as .eml files and mailboxes hold it."""

from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage, MIMEPart

from ragctl.extract.mail.dates import header_date
from ragctl.extract.mail.lines import Line, html_lines, text_lines
from ragctl.extract.mail.message import Attachment, Message
from ragctl.host.charset import decode_labelled

Content = Line | Attachment | Message

_WRAPPERS = ("application/ms-tnef", "application/vnd.ms-tnef", "application/pkcs7-mime")


class _Part(EmailMessage):
    def get_content_maintype(self) -> str:
        """The standard forbids encoding an attached message, so the parser would go into it undecoded."""
        main, transfer = super().get_content_maintype(), str(self.get("Content-Transfer-Encoding", ""))
        is_encoded = transfer.strip().lower() in ("base64", "quoted-printable")
        return "application" if main == "message" and is_encoded else main


def parse_message(data: bytes, encoding: str | None) -> Message:
    return _message(message_from_bytes(data, _Part, policy=policy.default), encoding)


def _message(part: MIMEPart, encoding: str | None) -> Message:
    fields = {name: _header(part, name) for name in ("From", "To", "Cc", "Date")}
    contents = list(_contents(part, encoding))
    body = [found for found in contents if isinstance(found, Line)]
    attachments = [found for found in contents if not isinstance(found, Line)]
    return Message(_header(part, "Subject"), fields, header_date(fields["Date"]), body, attachments)


def _header(part: MIMEPart, name: str) -> str:
    raw = next((str(value) for key, value in part.raw_items() if key.lower() == name.lower()), "")
    # As plain words: the parser of addresses drops a name in brackets, and trips over what is malformed.
    return str(policy.default.header_fetch_parse("Comments", raw)).strip()


def _contents(part: MIMEPart, encoding: str | None) -> Iterator[Content]:
    media = part.get_content_type()
    if media == "multipart/alternative":
        yield from _best_alternative(part, encoding)
    elif media == "multipart/related":  # the rest are the body's pictures and styles
        for root in list(part.iter_parts())[:1]:
            yield from _contents(root, encoding)
    elif media in ("message/rfc822", "message/global"):
        is_parsed = part.is_multipart()
        yield _message(part.get_content(), encoding) if is_parsed else parse_message(_payload(part), encoding)
    elif part.is_multipart():
        for child in part.iter_parts():
            yield from _contents(child, encoding)
    elif part.get_filename() or part.is_attachment() or media in _WRAPPERS:
        yield Attachment(part.get_filename() or "attachment", _payload(part))
    elif part.get_content_maintype() in ("text", "multipart"):  # the latter has lost its boundaries
        text = decode_labelled(_payload(part), part.get_content_charset("us-ascii"), encoding)
        yield from (html_lines if media == "text/html" else text_lines)(text)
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


def _payload(part: MIMEPart) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""
