"""Shows where a hit or a citation comes from."""

import textwrap
from collections.abc import Sequence

from ragctl.cli.terminal import one_line, paint, safe, say
from ragctl.contract.results import Citation, Hit

_CHARS_AROUND = 120
_COPIES_NAMED = 3


def say_hits(hits: Sequence[Hit]) -> None:
    for hit in hits:
        start, end = hit.highlight
        before, after = hit.text[:start], hit.text[end:]
        if len(before) > _CHARS_AROUND:
            before = "…" + before[-_CHARS_AROUND:].split(" ", 1)[-1]
        if len(after) > _CHARS_AROUND:
            after = after[:_CHARS_AROUND].rsplit(" ", 1)[0] + "…"
        excerpt = safe(before) + paint(safe(hit.text[start:end]), bold=True, fg="yellow") + safe(after)
        if hit is not hits[0]:
            say()
        say(place_of(hit))
        say(textwrap.indent(excerpt.replace("\n\n", "\n"), "    "))
        if hit.copies:
            more = f" and {len(hit.copies) - _COPIES_NAMED} more" * (len(hit.copies) > _COPIES_NAMED)
            say(paint(f"    Also in {one_line(', '.join(hit.copies[:_COPIES_NAMED]))}{more}", dim=True))


def place_of(source: Hit | Citation) -> str:
    """`path:line`, as editors and terminals understand it, then the page and the heading."""
    place = paint(one_line(source.path) + (f":{source.lines[0]}" if source.lines else ""), fg="cyan")
    page = f"page {source.page}" if source.page else ""
    heading = paint(one_line(source.heading or ""), bold=True)
    stale = paint("(stale: the file has changed since it was indexed)", fg="red") if source.stale else ""
    return "  ".join(filter(None, [place, page, heading, stale]))
