"""`ragctl query`."""

from dataclasses import replace
from functools import partial
from typing import Annotated

from typer import Argument, Option

from ragctl.cli import inputs, options
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session
from ragctl.cli.sources import say_hits
from ragctl.cli.terminal import tell
from ragctl.contract.requests import Mode, QueryRequest
from ragctl.contract.results import QueryResult


@with_session(several=True)
def query(
    session: Session,
    text: Annotated[
        list[str] | None, Argument(metavar="TEXT", help="What to look for, quoted or not; - reads stdin.")
    ] = None,
    k: Annotated[int, Option("-k", metavar="N", help="How many hits to show.")] = QueryRequest.k,
    mode: Annotated[
        Mode, Option(help="Only hybrid is reranked; keyword loads no model.")
    ] = QueryRequest.mode,
    no_rerank: Annotated[bool, Option("--no-rerank", help="Skip the reranker.")] = not QueryRequest.rerank,
    path: options.PathFilter = None,
    since: options.Since = None,
    until: options.Until = None,
    private: Annotated[
        bool, Option("--private", help="Search a ragctl server by vector, with the query encrypted.")
    ] = False,
    opens: options.Open = False,
    batch: options.Batch = None,
) -> ExitCode:
    """Find the passages that best match TEXT."""
    template = QueryRequest(
        "?", k, mode, not no_rerank, options.path_filter(path), since=since, until=until, private=private
    )
    if batch:
        inputs.require_batch_alone(text, opens=opens)
        return inputs.run_batch(session, batch, lambda line: replace(template, text=line))
    result = session.run(replace(template, text=inputs.single(text)))
    code = session.finish(result, partial(_render, several=session.reads_several))
    if opens:
        from ragctl.cli.opening import open_first

        open_first(result.hits)
    return code


def _render(result: QueryResult, *, several: bool) -> None:
    if not result.hits:
        tell("Nothing matches.")
    say_hits(result.hits, several=several)
