"""`ragctl ask`."""

import os
import textwrap
from typing import Annotated

from typer import Argument, Option

from ragctl.cli import inputs, options
from ragctl.cli.exits import ExitCode
from ragctl.cli.query import place_of, say_hits
from ragctl.cli.session import Session, with_session
from ragctl.cli.stats import tell_stats
from ragctl.cli.terminal import paint, safe, say
from ragctl.contract.requests import AskRequest, Retrieval
from ragctl.contract.results import AskResult, Citation, Statement


@with_session()
def ask(
    session: Session,
    question: Annotated[str | None, Argument(metavar="QUESTION", help="What to ask; - reads stdin.")] = None,
    source: Annotated[
        str | None, Option("--from", metavar="PATH", help="Bring PATH up to date, then answer from it alone.")
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="The generator.")] = None,
    max_tokens: Annotated[
        int, Option(metavar="N", help="The most tokens to generate.")
    ] = AskRequest.max_tokens,
    context_tokens: Annotated[
        int | None, Option(metavar="N", help="The most tokens of evidence; otherwise set by --budget.")
    ] = None,
    path: options.PathFilter = None,
    retrieval: Annotated[
        Retrieval, Option(help="Whether and how to retrieve during the answer.")
    ] = AskRequest.retrieval,
    interval: Annotated[
        int | None, Option(metavar="N", help="Tokens between retrievals; otherwise measured.")
    ] = None,
    staleness: Annotated[
        int | None,
        Option(metavar="N", help="Tokens decoded while a retrieval runs; the interval by default."),
    ] = None,
    budget: Annotated[
        float, Option(metavar="SECONDS", help="The time to aim for, for a short answer.")
    ] = AskRequest.budget,
    extractive: Annotated[bool, Option("--extractive", help="Quote the answer; load no generator.")] = False,
    hops: Annotated[
        int, Option(metavar="1|2", help="With 2, search again from the first evidence.")
    ] = AskRequest.hops,
    min_confidence: Annotated[
        float | None,
        Option(metavar="P", help="Decline below this confidence, from 0 to 1; otherwise set by the models."),
    ] = AskRequest.min_confidence,
    stats: Annotated[bool, Option("--stats", help="Draw a timeline of the stages on stderr.")] = False,
    batch: options.Batch = None,
) -> ExitCode:
    """Answer QUESTION, with citations. If the documents do not answer it, say so and exit 1."""

    def request_for(question: str) -> AskRequest:
        return AskRequest(
            question,
            source=source and os.path.abspath(os.path.expanduser(source)),
            model=model,
            max_tokens=max_tokens,
            context_tokens=context_tokens,
            path=options.path_filter(path),
            retrieval=retrieval,
            interval=interval,
            staleness=staleness,
            budget=budget,
            extractive=extractive,
            hops=hops,
            min_confidence=min_confidence,
        )

    if batch:
        return inputs.run_batch(session, batch, question, request_for)
    result = session.run(request_for(inputs.single(question)), _say_statement)
    code = session.finish(result, _render)
    if stats:
        tell_stats(result)
    return code


def _say_statement(statement: Statement) -> None:
    marks = "".join(f"[{n}]" for n in statement.citations)
    # After a block the mark gets its own line, where it cannot be copied as part of a command.
    gap = "\n" if "\n" in statement.text.strip() else " "
    say(safe(statement.text) + gap + paint(marks, fg="cyan"), end="")


def _render(result: AskResult) -> None:
    if result.abstained:
        say(f"The documents do not answer this. {safe(result.reason or '')}".strip())
        if result.nearest:
            say("\nThe nearest passages:\n")
            say_hits(result.nearest)
        return
    say("\n")
    answer = " ".join((result.answer or "").split())
    for citation in result.citations:
        is_shown = " ".join(citation.quote.split()) in answer
        _say_citation(citation, with_date=bool(result.conflicts), with_quote=not is_shown)
    if result.conflicts:
        heading = "Other versions say" if result.conflicts[1:] else "Another version says"
        say("\n" + paint(f"{heading} otherwise:", fg="yellow"))
    for conflict in result.conflicts:
        _say_citation(conflict, with_date=True, with_quote=True)


def _say_citation(citation: Citation, *, with_date: bool, with_quote: bool) -> None:
    date = f"  ({safe(citation.date)})" if with_date and citation.date else ""
    say(f"{paint(f'[{citation.n}]', fg='cyan')} {place_of(citation)}{date}")
    if with_quote:
        say(paint(textwrap.indent(safe(citation.quote), "    "), dim=True))
