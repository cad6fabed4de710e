"""The flags that the benchmarks share, and how a report is shown."""

from enum import StrEnum
from itertools import groupby
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from ragctl.bench.report import Report, Value, with_conditions
from ragctl.cli import completion
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session
from ragctl.cli.terminal import say, say_table
from ragctl.contract.events import Stream


class Halves(StrEnum):
    ALL = "all"
    TUNE = "tune"
    REPORT = "report"


Limit = Annotated[
    int | None, Option("--limit", metavar="N", min=1, help="Take a fixed sample of N questions.")
]
Half = Annotated[Halves, Option("--half", help="Which fixed half of the questions to draw from.")]
Model = Annotated[
    str | None,
    Option("--model", metavar="NAME", help="The generator.", autocompletion=completion.models("generator")),
]
Embedder = Annotated[
    str | None,
    Option("--embedder", metavar="NAME", help="The embedder.", autocompletion=completion.models("embedder")),
]
Gguf = Annotated[Path | None, Option("--peer", metavar="GGUF", help="Also run llama.cpp, on these weights.")]
Data = Annotated[
    Path | None,
    Option("--data", metavar="PATH", help="A BEIR folder or SQuAD JSON, in place of the built-in text."),
]
Questions = Annotated[
    Path,
    Argument(metavar="PATH", help="A question set, SQuAD JSON, a BEIR folder, or JSONL over your index."),
]


def report(session: Session, benchmark: Stream[Report]) -> ExitCode:
    return session.finish(with_conditions(session.follow(benchmark), session.settings), _render)


def _render(result: Report) -> None:
    say(", ".join(f"{name}: {_cell(value)}" for name, value in result.conditions.items()))
    # A new table starts wherever the columns change.
    for columns, rows in groupby(result.rows, key=list):
        say()
        say_table([columns, *([_cell(value) for value in row.values()] for row in rows)])
    for note in result.notes:
        say(f"\n{note}")


def _cell(value: Value) -> str:
    if isinstance(value, float):
        return f"{value:,.{3 if abs(value) < 10 else 1}f}"
    return "-" if value is None else str(value)
