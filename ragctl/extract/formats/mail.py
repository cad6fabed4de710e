"""Mail: a single message, a mailbox of them, one saved from Outlook, or what Outlook packs into winmail.dat."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO

from ragctl.contract.blocks import Block
from ragctl.extract.embedded import allowance_of
from ragctl.extract.registry import Options, register

# A Maildir message has no suffix.
_HEADERS = rb"(?:Return-Path|Received|Delivered-To): .*\n(?:[\w-]+:.*\n|[ \t].*\n){3}"
# Not every line that starts with "From " does: some programs leave those in a body unescaped.
# A list's archive writes the sender as "ann at example.org".
_STARTS_MESSAGE = re.compile(
    rb"(?:\xef\xbb\xbf)?From (?:\S*(?: \S{1,5} [\w-]+\.\S+)? +\w{3},? .*\d:\d\d.*|-? ?\r?)[\r\n]"
)
_ESCAPED = re.compile(rb">+From ")
_DELETED = re.compile(
    rb"(?:.+\n){0,5}X-Mozilla-Status: \w{3}[89a-f]\s"
)  # Thunderbird keeps these for a while


@register("email", suffixes="eml mht mhtml", resembles=_HEADERS)
def read_email(file: IO[bytes], options: Options) -> Iterator[Block]:
    from ragctl.extract.mail.message import message_blocks
    from ragctl.extract.mail.mime import parse_message

    data = file.read().removeprefix(codecs.BOM_UTF8).lstrip()
    if b"\n" not in data:  # as the old Mac OS saved it
        data = data.replace(b"\r", b"\n")
    return message_blocks(parse_message(data, options.encoding), _as_one_file(options))


@register("mbox", suffixes="mbox mbx", resembles=_STARTS_MESSAGE.pattern + rb"[\w-]+:")
def read_mbox(file: IO[bytes], options: Options) -> Iterator[Block]:
    from ragctl.extract.mail.message import message_blocks
    from ragctl.extract.mail.mime import parse_message

    options = _as_one_file(options)
    for data in _messages(file):
        if data and not _DELETED.match(data):
            yield from message_blocks(parse_message(data, options.encoding), options)


@register("outlook", suffixes="msg", container="ole", marker=r"__properties_version1\.0$")
def read_outlook(file: IO[bytes], options: Options) -> Iterator[Block]:
    from olefile import OleFileIO

    from ragctl.extract.mail.mapi import as_message
    from ragctl.extract.mail.message import message_blocks
    from ragctl.extract.mail.msg import MsgFile

    return message_blocks(
        as_message(MsgFile(OleFileIO(file)).item(), options.encoding), _as_one_file(options)
    )


@register("tnef", signature=rb"\x78\x9f\x3e\x22")
def read_winmail(file: IO[bytes], options: Options) -> Iterator[Block]:
    from ragctl.extract.mail.mapi import as_message
    from ragctl.extract.mail.message import message_blocks
    from ragctl.extract.mail.tnef import tnef_item

    return message_blocks(as_message(tnef_item(file.read()), options.encoding), _as_one_file(options))


def _as_one_file(options: Options) -> Options:
    """All the attachments draw on one allowance."""
    return options._replace(allowance=allowance_of(options))


def _messages(file: IO[bytes]) -> Iterator[bytes]:
    """The standard library's reader needs a path, which a mailbox in an archive does not have."""
    lines: list[bytes] = []
    for text in io.TextIOWrapper(file, "latin-1"):  # for its line ends, of whichever kind
        line = text.encode("latin-1")
        if _STARTS_MESSAGE.fullmatch(line):
            yield b"".join(lines).lstrip()
            lines = []
        else:
            lines.append(line[1:] if _ESCAPED.match(line) else line)
    yield b"".join(lines).lstrip()
