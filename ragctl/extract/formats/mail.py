"""Email: the subject, who and when, the body, then each attachment under its name."""

import codecs
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from email import message_from_bytes, policy
from email.message import MIMEPart
from typing import IO

from ragctl.contract.blocks import Block, Kind, heading
from ragctl.extract.charset import decode
from ragctl.extract.formats.webpage import html_blocks
from ragctl.extract.registry import HEAD_BYTES, Options, identify, register
from ragctl.extract.structure.lines import paragraphs, read_lines

# A Maildir message has no suffix.
_HEADERS = rb"(?:Return-Path|Received|Delivered-To): .*\n(?:[\w-]+:.*\n|[ \t].*\n){3}"


@register("email", suffixes="eml mht mhtml", resembles=_HEADERS)
def read_email(file: IO[bytes], options: Options) -> Iterator[Block]:
    data = file.read().removeprefix(codecs.BOM_UTF8).lstrip()
    for block in _message(message_from_bytes(data, policy=policy.default), options):
        yield block._replace(lines=None)  # they would count lines of a decoded part, not of the file


def _message(message: MIMEPart, options: Options) -> Iterator[Block]:
    yield heading(str(message.get("Subject", "")))
    fields = (f"{name}: {message[name]}" for name in ("From", "To", "Cc", "Date") if message[name])
    yield Block(Kind.ROW, "; ".join(fields))
    yield from _part(message, options)


def _part(part: MIMEPart, options: Options) -> Iterator[Block]:
    media = part.get_content_type()
    if media == "multipart/alternative":
        yield from _best_alternative(part, options)
    elif media == "multipart/related":  # the rest are the body's pictures and styles
        for root in list(part.iter_parts())[:1]:
            yield from _part(root, options)
    elif media == "message/rfc822":
        yield from _nested(_message(part.get_content(), options))
    elif part.is_multipart():
        for child in part.iter_parts():
            yield from _part(child, options)
    elif part.get_filename() or part.is_attachment():
        yield from _attachment(part, options)
    elif media == "text/html":
        yield from _nested(html_blocks(_text(part, options)))
    elif part.get_content_maintype() in ("text", "multipart"):  # the latter has lost its boundaries
        yield from read_lines(io.StringIO(_text(part, options), newline=None), paragraphs)


def _best_alternative(part: MIMEPart, options: Options) -> list[Block]:
    """The plain version unless it is blank, and the attachments that some mailers put in the other."""
    versions = sorted(part.iter_parts(), key=lambda version: version.get_content_type() != "text/plain")
    for at, version in enumerate(versions):
        if blocks := list(_part(version, options)):
            others = (other for other in versions[at + 1 :] if other.get_content_type() == "multipart/mixed")
            files = (child for other in others for child in other.iter_parts() if child.get_filename())
            return [*blocks, *(block for child in files for block in _attachment(child, options))]
    return []


def _attachment(part: MIMEPart, options: Options) -> Iterator[Block]:
    name = part.get_filename() or "attachment"
    data = _payload(part)
    yield heading(name, 2)
    # A locked or damaged attachment must not cost the message. Parsers raise all manner of things.
    with suppress(Exception):
        form = identify(name, data[:HEAD_BYTES])
        yield from _nested(_nested(form.read(io.BytesIO(data), options)))


def _nested(blocks: Iterable[Block]) -> Iterator[Block]:
    return (block._replace(level=block.level + 1) if block.level else block for block in blocks)


def _text(part: MIMEPart, options: Options) -> str:
    """A part that declares no character set, or an unknown one, is read as a file would be."""
    if part.get_content_charset("us-ascii") != "us-ascii":
        with suppress(LookupError):
            return str(part.get_content())
    return decode(_payload(part), options.encoding)


def _payload(part: MIMEPart) -> bytes:
    payload = part.get_payload(decode=True)
    return payload if isinstance(payload, bytes) else b""
