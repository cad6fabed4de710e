"""`ragctl ask`."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Annotated

from typer import Argument, Option

from ragctl.cli import inputs, options
from ragctl.cli.answers import say_answer, say_statement
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session
from ragctl.cli.stats import tell_stats
from ragctl.contract.errors import InputError
from ragctl.contract.requests import AskRequest


@with_session(several=True)
def ask(
    session: Session,
    question: Annotated[
        list[str] | None, Argument(metavar="QUESTION", help="What to ask, quoted or not; - reads stdin.")
    ] = None,
    source: Annotated[
        str | None,
        Option(
            "--from",
            metavar="PATH",
            help="Answer from PATH alone, without adding it to the index; - reads a document from stdin.",
        ),
    ] = None,
    stdin_name: options.StdinName = None,
    model: options.Model = None,
    max_tokens: options.MaxTokens = AskRequest.max_tokens,
    context_tokens: options.ContextTokens = None,
    path: options.PathFilter = None,
    since: options.Since = None,
    until: options.Until = None,
    retrieval: options.Retrieval = AskRequest.retrieval,
    interval: options.Interval = None,
    staleness: options.Staleness = None,
    budget: options.Budget = AskRequest.budget,
    effort: options.Effort = None,
    extractive: options.Extractive = False,
    hops: options.Hops = AskRequest.hops,
    min_confidence: options.MinConfidence = AskRequest.min_confidence,
    stats: options.Stats = False,
    opens: options.Open = False,
    batch: options.Batch = None,
    jsonl: Annotated[
        bool, Option("--jsonl", help="Each line of --batch is JSON: a question, and the history before it.")
    ] = False,
) -> ExitCode:
    """Answer QUESTION, with citations. If there is no sure answer, say so and exit 1."""
    template = AskRequest(
        "?",
        model=model,
        max_tokens=max_tokens,
        context_tokens=context_tokens,
        path=options.path_filter(path),
        retrieval=retrieval,
        interval=interval,
        staleness=staleness,
        budget=budget,
        effort=effort,
        extractive=extractive,
        hops=hops,
        min_confidence=min_confidence,
        since=since,
        until=until,
    )
    if jsonl and not batch:
        raise InputError("usage", "--jsonl says how to read the lines of --batch.", "Add --batch FILE.")
    if source in ("-", "/dev/stdin") and (batch == "-" or question == ["-"]):
        raise InputError(
            "usage", "stdin cannot hold both the document and the question.", "Give one another way."
        )
    if opens and source and inputs.is_pipe(source):
        raise InputError("usage", "A piped document cannot be opened.", "Leave out --open.")
    inputs.require_pipe_for(stdin_name, source)
    if batch:
        inputs.require_batch_alone(question, opens=opens)
    else:
        template = replace(template, question=inputs.single(question))
    reading = inputs.document(session, source, stdin_name) if source else nullcontext((session, source))
    with reading as (session, source):
        if batch:
            return _run_batch(session, batch, replace(template, source=source), jsonl=jsonl)
        result = session.run(replace(template, source=source), say_statement)
    code = session.finish(result, partial(say_answer, several=session.reads_several))
    if stats:
        tell_stats(result)
    if opens:
        from ragctl.cli.opening import open_first

        open_first(result.citations)
    return code


def _run_batch(session: Session, file: str, template: AskRequest, *, jsonl: bool) -> ExitCode:
    def follow_up(line: str) -> AskRequest:
        question, history = inputs.conversation_in(line)
        return replace(template, question=question, history=history)

    if jsonl:
        return inputs.run_batch(session, file, follow_up, inputs.MAX_JSON_LINE_CHARS)
    return inputs.run_batch(session, file, lambda line: replace(template, question=line))
