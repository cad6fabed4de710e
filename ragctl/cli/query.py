"""`ragctl query`."""

import textwrap
from collections.abc import Sequence
from typing import Annotated

from typer import Argument, Option

from ragctl.cli import inputs, options
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session
from ragctl.cli.terminal import one_line, paint, safe, say, tell
from ragctl.contract.requests import Mode, QueryRequest
from ragctl.contract.results import Citation, Hit, QueryResult

_CHARS_AROUND = 120
_COPIES_NAMED = 3


@with_session()
def query(
    session: Session,
    text: Annotated[str | None, Argument(metavar="TEXT", help="What to look for; - reads stdin.")] = None,
    k: Annotated[int, Option("-k", metavar="N", help="How many hits to show.")] = QueryRequest.k,
    mode: Annotated[
        Mode, Option(help="Only hybrid is reranked; keyword loads no model.")
    ] = QueryRequest.mode,
    no_rerank: Annotated[bool, Option("--no-rerank", help="Skip the reranker.")] = not QueryRequest.rerank,
    path: options.PathFilter = None,
    batch: options.Batch = None,
) -> ExitCode:
    """Find the passages that best match TEXT."""

    def request_for(text: str) -> QueryRequest:
        return QueryRequest(text, k, mode, not no_rerank, options.path_filter(path))

    if batch:
        return inputs.run_batch(session, batch, text, request_for)
    return session.finish(session.run(request_for(inputs.single(text))), _render)


def _render(result: QueryResult) -> None:
    if not result.hits:
        tell("Nothing matches.")
    say_hits(result.hits)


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
