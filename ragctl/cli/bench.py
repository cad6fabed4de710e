"""`ragctl bench`. Each command imports its benchmark when it runs."""

from contextlib import ExitStack
from dataclasses import replace
from enum import StrEnum
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ragctl.cli import options
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session
from ragctl.cli.terminal import say, say_table
from ragctl.config import load_settings
from ragctl.contract.errors import InputError
from ragctl.contract.events import Stream
from ragctl.contract.requests import AskRequest, Retrieval

if TYPE_CHECKING:
    from ragctl.bench.report import Report, Value

bench = typer.Typer(rich_markup_mode=None, help="Measure quality and speed on this machine.")


class Half(StrEnum):
    ALL = "all"
    TUNE = "tune"
    REPORT = "report"


class Search(StrEnum):
    KEYWORD = "keyword"
    VECTOR = "vector"
    HYBRID = "hybrid"
    RERANKED = "reranked"


_Limit = Annotated[
    int | None, Option("--limit", metavar="N", min=1, help="Take a fixed sample of N questions.")
]
_Half = Annotated[Half, Option("--half", help="Which fixed half of the questions to draw from.")]
_Model = Annotated[str | None, Option("--model", metavar="NAME", help="The generator.")]
_Embedder = Annotated[str | None, Option("--embedder", metavar="NAME", help="The embedder.")]
_Peer = Annotated[Path | None, Option("--peer", metavar="GGUF", help="Also run llama.cpp on these weights.")]


@bench.command()
def retrieval(
    path: Annotated[Path, Argument(metavar="DIR", help="A BEIR-layout folder, or SQuAD-format JSON.")],
    search: Annotated[list[Search] | None, Option(help="Score only these searches.")] = None,
    qrels: Annotated[str, Option(metavar="SPLIT", help="The file in qrels/ to score against.")] = "test",
    limit: _Limit = None,
    embedder: _Embedder = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    threads: options.Threads = None,
    provider: options.Provider = None,
    offline: options.Offline = None,
) -> ExitCode:
    """Score search: nDCG@10, recall, MRR and latency."""
    from ragctl.bench import datasets, retrieval

    settings = load_settings(threads=threads, provider=provider, offline=offline)
    session = Session(replace(settings, embedder=embedder or settings.embedder), as_json=as_json, quiet=quiet)
    dataset = datasets.load(path, qrels=qrels, by_paragraph=True).sample("all", limit)
    return _report(session, retrieval.run(session.service, dataset, [str(name) for name in search or Search]))


@bench.command()
def qa(
    path: Annotated[
        Path, Argument(metavar="PATH", help="SQuAD JSON, a BEIR folder, or JSONL over your index.")
    ],
    limit: _Limit = 200,
    half: _Half = Half.ALL,
    hold_out: Annotated[
        int, Option(metavar="N", min=0, help="Leave every Nth SQuAD article out of the index; 0 for none.")
    ] = 6,
    model: _Model = None,
    retrieval: Annotated[Retrieval, Option(help="As for ask.")] = AskRequest.retrieval,
    hops: Annotated[int, Option(metavar="1|2", help="As for ask.")] = AskRequest.hops,
    extractive: Annotated[bool, Option("--extractive", help="As for ask.")] = False,
    plain: Annotated[bool, Option("--plain", help="The baseline: three whole passages, no checks.")] = False,
    answers: Annotated[
        Path | None, Option(metavar="FILE", help="Write every answer here as JSON lines.")
    ] = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    index: options.Index = None,
    threads: options.Threads = None,
    provider: options.Provider = None,
    offline: options.Offline = None,
) -> ExitCode:
    """Score answers: accuracy, citations, abstention and latency."""
    from ragctl.bench import datasets, qa

    settings = load_settings(index=index, threads=threads, provider=provider, offline=offline)
    session = Session(settings, as_json=as_json, quiet=quiet)
    dataset = datasets.load(path, hold_out=hold_out).sample(half, limit)
    template = AskRequest("?", model=model, retrieval=retrieval, hops=hops, extractive=extractive)
    with ExitStack() as stack:
        try:
            log = stack.enter_context(answers.open("w", encoding="utf-8")) if answers else None
        except OSError as error:
            raise InputError(
                "bad_path", f"Cannot write {answers}: {error.strerror}.", "Check the path."
            ) from error
        return _report(session, qa.run(session.service, dataset, template, plain_recipe=plain, log=log))


def _report(session: Session, benchmark: "Stream[Report]") -> ExitCode:
    from ragctl.bench.conditions import with_conditions

    return session.finish(with_conditions(session.follow(benchmark), session.settings), _render)


def _render(report: "Report") -> None:
    say(", ".join(f"{name}: {_cell(value)}" for name, value in report.conditions.items()))
    # A new table starts wherever the columns change.
    for columns, rows in groupby(report.rows, key=list):
        say()
        say_table([columns, *([_cell(value) for value in row.values()] for row in rows)])
    for note in report.notes:
        say(f"\n{note}")


def _cell(value: "Value") -> str:
    if isinstance(value, float):
        return f"{value:,.{3 if abs(value) < 10 else 1}f}"
    return "-" if value is None else str(value)
