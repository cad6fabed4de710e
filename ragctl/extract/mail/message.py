"""A message as blocks: its date and subject, who wrote to whom, its own words, its attachments, what it quotes."""

import io
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from ragctl.contract.blocks import Block, Kind, heading
from ragctl.extract.embedded import embedded_blocks, inside, under_heading, unread
from ragctl.extract.limits import NotADocumentError
from ragctl.extract.mail.dates import quoted_date
from ragctl.extract.mail.lines import Line, blocks_of
from ragctl.extract.mail.quotes import split_quotes
from ragctl.extract.registry import Options


class Attachment(NamedTuple):
    name: str
    data: bytes


class Message(NamedTuple):
    subject: str
    fields: dict[str, str]  # as they are shown: From, To, Cc and Date, and an appointment's or a contact's
    sent: datetime | None
    body: Sequence[Line]
    attachments: Sequence["Attachment | Message"]


def message_blocks(message: Message, options: Options) -> Iterator[Block]:
    own, quotes = split_quotes(message.body)
    yield _dated(message.sent)
    yield heading(message.subject.strip() or "(no subject)")
    yield Block(Kind.PROSE, "; ".join(f"{name}: {value}" for name, value in message.fields.items() if value))
    yield from under_heading(blocks_of(own), 1)
    for attachment in message.attachments:
        yield from _keeping_date(_attachment(attachment, options), message.sent)
    sent = message.sent
    for quote in quotes:
        sent = quoted_date(quote.date, sent)
        yield _dated(sent)
        yield heading("Quoted earlier message", 2)
        yield Block(Kind.PROSE, quote.attribution)
        yield from under_heading(blocks_of(quote.lines), 2)


def _attachment(attachment: Attachment | Message, options: Options) -> Iterator[Block]:
    if isinstance(attachment, Message):
        yield from under_heading(message_blocks(attachment, options), 1)
        return
    yield heading(attachment.name, 2)
    try:
        yield from under_heading(
            embedded_blocks(attachment.name, io.BytesIO(attachment.data), inside(options)), 2
        )
    except ImportError:
        raise
    except NotADocumentError:
        return
    except Exception as error:  # parsers raise all manner of things, and none must cost the message
        yield unread(attachment.name, error)


def _keeping_date(blocks: Iterable[Block], sent: datetime | None) -> Iterator[Block]:
    """The message's date holds wherever an attachment gives none of its own."""
    current = ours = _dated(sent)
    for block in blocks:
        if block.kind is Kind.DATE:
            current = block = block if block.text else ours
        yield block
    if current != ours:
        yield ours


def _dated(moment: datetime | None) -> Block:
    return Block(Kind.DATE, moment.isoformat() if moment else "")
