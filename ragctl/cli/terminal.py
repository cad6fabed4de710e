"""Writes to the terminal. Whatever comes from a document or a user passes through `safe` first."""

import errno
import json
import os
import re
import sys
import time
from contextlib import suppress
from dataclasses import asdict
from typing import Any, TextIO

import typer

from ragctl.contract.errors import PartialError, RagctlError

# Control characters, and those that reorder text. Tabs and line feeds are layout, and stay.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class _Line:
    """The line that stdout is on. On a terminal and in a log, stderr shares it."""

    def __init__(self) -> None:
        self.is_open = False
        self.remarks: list[str] = []


_line = _Line()


def safe(text: str) -> str:
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    return safe(text).replace("\n", "\\n")


def is_interactive(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def paint(text: str, *, err: bool = False, **style: Any) -> str:
    return typer.style(text, **style) if text and _takes_style(sys.stderr if err else sys.stdout) else text


def link(text: str, uri: str) -> str:
    """An OSC 8 hyperlink, which Linux's own console would print as it is. `uri` is percent-encoded."""
    if not _takes_style(sys.stdout) or os.environ.get("TERM") == "linux":
        return text
    return f"\x1b]8;;{uri}\x1b\\{text}\x1b]8;;\x1b\\"


def say(text: str = "", *, end: str = "\n") -> None:
    write(text + end)
    if text + end:
        _line.is_open = not (text + end).endswith("\n")
        _tell_what_waits()


def write(data: bytes | str) -> None:
    """Bytes go out as they are, whatever the console's code page and line ends."""
    try:
        typer.echo(data, nl=False)
    except OSError as error:
        if is_closed_pipe(error):
            raise
        raise PartialError(
            "output_failed",
            f"Cannot write the output: {error.strerror}.",
            "Free some disk space, or send it elsewhere.",
        ) from error


def tell(message: str, *, label: str = "", colour: str = "yellow") -> None:
    """A remark on stderr. If `say` has left a line open, it waits for the end of that."""
    prefix = paint(f"{label}: ", err=True, fg=colour, bold=True) if label else ""
    _line.remarks.append(prefix + safe(message))
    _tell_what_waits()


def is_mid_line() -> bool:
    return _line.is_open


def end_line() -> None:
    """Finish an answer that was cut off, so that an error or a prompt starts on a line of its own."""
    with suppress(OSError, PartialError):
        say(end="\n" * _line.is_open)
    _line.is_open = False
    _tell_what_waits()


def is_closed_pipe(error: OSError) -> bool:
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL)


def prompt_passphrase(label: str, *, confirm: bool) -> str:
    """Empty where nobody is there to type it: cron must fail, not hang."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr and sys.stderr.isatty()):
        return ""
    try:
        return str(typer.prompt(label, hide_input=True, confirmation_prompt=confirm, err=True))
    except typer.Abort:
        raise KeyboardInterrupt from None


def say_json(outcome: Any) -> None:
    if isinstance(outcome, RagctlError):
        record = {"error": {"code": outcome.code, "message": outcome.message, "hint": outcome.hint}}
    else:
        record = asdict(outcome)
    say(json.dumps(record))  # ASCII, so that no console's code page can garble it


def say_table(rows: list[list[str]]) -> None:
    """Aligned columns under a header. They are never cut to the terminal's width."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for number, row in enumerate(rows):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        say(paint(safe(line), bold=True) if number == 0 else safe(line))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def local_time(unix_time: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(unix_time))


def _takes_style(stream: TextIO | None) -> bool:
    return is_interactive(stream) and not os.environ.get("NO_COLOR")


def _tell_what_waits() -> None:
    while _line.remarks and not _line.is_open:
        with suppress(OSError):  # a log that cannot take a remark is no reason to stop the work
            typer.echo(_line.remarks.pop(0), err=True)
