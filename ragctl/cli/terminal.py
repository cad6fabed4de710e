"""Writes to the terminal. Whatever comes from a document or a user passes through `safe` first."""

import json
import os
import re
import sys
from dataclasses import asdict
from typing import Any, TextIO

import typer

from ragctl.contract.errors import RagctlError

# Control characters, and those that reorder text. Tabs and line feeds are layout, and stay.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def safe(text: str) -> str:
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    return safe(text).replace("\n", "\\n")


def is_interactive(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def paint(text: str, *, err: bool = False, **style: Any) -> str:
    if not text or os.environ.get("NO_COLOR") or not is_interactive(sys.stderr if err else sys.stdout):
        return text
    return typer.style(text, **style)


def say(text: str = "", *, end: str = "\n") -> None:
    typer.echo(text + end, nl=False)


def tell(message: str, *, label: str = "", colour: str = "yellow") -> None:
    """A remark on stderr."""
    prefix = paint(f"{label}: ", err=True, fg=colour, bold=True) if label else ""
    typer.echo(prefix + safe(message), err=True)


def prompt_passphrase(label: str, *, confirm: bool) -> str:
    """Empty where nobody is there to type it: cron must fail, not hang."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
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
