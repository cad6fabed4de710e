"""`ragctl extract`."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

from ragctl.cli import inputs, options, terminal
from ragctl.cli.exits import ExitCode
from ragctl.cli.rows import Format, RowPrinter
from ragctl.cli.session import Session, with_session
from ragctl.config import absolute
from ragctl.contract.errors import InputError
from ragctl.contract.fields import Field
from ragctl.contract.requests import ExtractRequest


@with_session(several=True)
def extract(
    session: Session,
    paths: Annotated[
        list[str] | None,
        Argument(
            metavar="PATH", help="Files or folders, in place of the index; - reads a document from stdin."
        ),
    ] = None,
    field: Annotated[
        list[str] | None,
        Option(metavar="NAME[:TYPE]=QUESTION", help="A column. TYPE is text, number, date, yesno or list."),
    ] = None,
    fields: Annotated[str | None, Option(metavar="FILE", help="Take one field a line from FILE.")] = None,
    format_: Annotated[
        Format, Option("--format", help="jsonl has the quotes, and prints each row when done.")
    ] = Format.TABLE,
    sources: Annotated[
        bool, Option("--sources", help="Add each value's confidence, place and quote.")
    ] = False,
    path: options.PathFilter = None,
    since: options.Since = None,
    until: options.Until = None,
    max_time: Annotated[
        float | None, Option(metavar="SECONDS", help="Begin no document after this; the next run goes on.")
    ] = None,
    min_confidence: Annotated[
        float | None, Option(metavar="P", help="Leave a cell empty below this confidence, from 0 to 1.")
    ] = None,
    stdin_name: options.StdinName = None,
) -> ExitCode:
    """Fill in the same fields for each document. Exit 1 if every cell is empty, and 3 if a document is missing."""
    first, *others = paths or [""]
    if any(map(inputs.is_pipe, paths or ())) and (others or fields == "-"):
        raise InputError("usage", "A piped document is read by itself.", "Give the rest another way.")
    if session.as_json and format_ is not Format.TABLE:
        raise InputError("usage", f"There are both --json and --format {format_}.", "Leave out one.")
    inputs.require_pipe_for(stdin_name, first)
    listed = (inputs.trimmed(line) for line in (inputs.lines(fields) if fields else ()))
    wanted = tuple(
        map(Field.parse, [*(line for line in listed if line[:1] not in ("", "#")), *(field or ())])
    )
    request = ExtractRequest(
        wanted,
        tuple(paths or ()),
        options.path_filter(path),
        since=since,
        until=until,
        max_time=max_time,
        min_confidence=min_confidence,
    )
    printer = RowPrinter(format_, wanted, with_sources=sources)
    with (
        inputs.document(session, first, stdin_name) if first else nullcontext((session, "")) as (
            session,
            place,
        )
    ):
        places = (place, *(str(absolute(other)) for other in request.paths[1:])) if first else ()
        result = session.run(replace(request, paths=places), printer.as_done)
    code = session.finish(result, printer.at_end)
    for problem in result.failed:
        terminal.tell(f"{problem.path}: {problem.reason}", label="warning")
    if not (result.rows or result.partial):
        terminal.tell(
            "There is no document to read: none is there, or none passes the filters.", label="warning"
        )
    if result.deferred:
        left = terminal.counted(result.deferred, "document")
        terminal.tell(f"--max-time left {left} for the next run.", label="warning")
    return code
