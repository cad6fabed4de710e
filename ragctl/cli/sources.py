"""Shows where a hit or a citation comes from."""

import os
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path

from ragctl.cli.terminal import is_interactive, link, one_line, paint, safe, say
from ragctl.contract.results import Citation, Hit
from ragctl.text.places import position

_CHARS_AROUND = 120
_COPIES_NAMED = 3


def say_hits(hits: Sequence[Hit], *, several: bool = False) -> None:
    for hit in hits:
        start, end = hit.highlight
        before, after = hit.text[:start], hit.text[end:]
        if len(before) > _CHARS_AROUND:
            before = "…" + before[-_CHARS_AROUND:].split(" ", 1)[-1]
        if len(after) > _CHARS_AROUND:
            after = after[:_CHARS_AROUND].rsplit(" ", 1)[0] + "…"
        excerpt = safe(before) + marked(hit.text[start:end]) + safe(after)
        if hit is not hits[0]:
            say()
        say(place_of(hit, several=several))
        say(textwrap.indent(excerpt.replace("\n\n", "\n"), "    "))
        if hit.copies:
            more = f" and {len(hit.copies) - _COPIES_NAMED} more" * (len(hit.copies) > _COPIES_NAMED)
            say(paint(f"    Also in {one_line(', '.join(hit.copies[:_COPIES_NAMED]))}{more}", dim=True))


def marked(text: str) -> str:
    return paint(safe(text), bold=True, fg="yellow")


def place_of(source: Hit | Citation, *, several: bool = False) -> str:
    """`path:line`, as editors understand it, then the page and the heading. Of `several` collections, which."""
    place = linked(source.path, f":{source.lines[0]}" if source.lines else "", source.page)
    collection = paint(f"in {source.collection}", fg="magenta") if several else ""
    heading = paint(one_line(source.heading or ""), bold=True) if source.heading != source.sheet else ""
    stale = paint("(stale: the file has changed since it was indexed)", fg="red") if source.stale else ""
    return "  ".join(filter(None, [place, collection, one_line(position(source)), heading, stale]))


def linked(path: str, after: str = "", page: int | None = None) -> str:
    shown = paint(one_line(path) + after, fg="cyan")
    if not (is_interactive(sys.stdout) and os.path.isabs(path)):
        return shown
    uri = uri_of(path, page)
    if sys.platform != "win32":
        # With the host named, a terminal at the near end of ssh will not open a file of its own by that path.
        uri = uri.replace("file://", f"file://{os.uname().nodename}", 1)
    return link(shown, uri)


def uri_of(path: str, page: int | None) -> str:
    return Path(path).as_uri() + (f"#page={page}" if page and is_pdf(path) else "")


def is_pdf(path: str) -> bool:
    return path.lower().endswith(".pdf")
