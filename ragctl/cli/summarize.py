"""`ragctl summarize`."""

from typing import Annotated

from typer import Argument, Option

from ragctl.cli import inputs, options
from ragctl.cli.answers import say_answer, say_statement
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session
from ragctl.cli.terminal import safe, say
from ragctl.config import absolute
from ragctl.contract.errors import InputError
from ragctl.contract.requests import SummarizeRequest
from ragctl.contract.results import AskResult


@with_session()
def summarize(
    session: Session,
    paths: Annotated[
        list[str], Argument(metavar="PATH", help="Files or folders; - reads a document from stdin.")
    ],
    words: Annotated[int, Option(metavar="N", help="The most words to use.")] = SummarizeRequest.words,
    effort: options.Effort = None,
    stdin_name: options.StdinName = None,
) -> ExitCode:
    """Summarise documents, with citations. They are not added to the index."""
    first, *others = SummarizeRequest(tuple(paths), words).paths
    if others and any(map(inputs.is_pipe, paths)):
        raise InputError("usage", "A piped document is summarised by itself.", "Leave out the other paths.")
    inputs.require_pipe_for(stdin_name, first)
    with inputs.document(session, first, stdin_name) as (session, path):
        result = session.run(
            SummarizeRequest((path, *(str(absolute(p)) for p in others)), words, effort=effort), say_statement
        )
    return session.finish(result, _render)


def _render(result: AskResult) -> None:
    if result.abstained:
        say(safe(result.reason or ""))
    else:
        say_answer(result)
