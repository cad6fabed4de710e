"""The experiments' command line, with the flags, errors and reports of `ragctl bench`."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ragctl.cli import app
from ragctl.cli.bench import common
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session
from ragctl.contract.errors import InputError
from ragctl.contract.urls import POSTGRES, checked_url


class PipelinePart(StrEnum):
    PERPLEXITY = "perplexity"
    DELAY = "delay"
    ANSWERS = "answers"
    PREDICTION = "prediction"
    PARTS = "parts"


@with_session()
def pipeline(
    session: Session,
    path: common.Questions,
    part: Annotated[
        list[PipelinePart] | None,
        Option(
            metavar="|".join(PipelinePart),
            help="Run only these parts; by default all that suit the data.",
        ),
    ] = None,
    interval: Annotated[
        list[int] | None, Option(metavar="N", min=1, help="The intervals to try; 16 and 32 by default.")
    ] = None,
    texts: Annotated[int, Option(metavar="N", min=1, help="How many texts to continue.")] = 8,
    limit: common.Limit = 20,
    half: common.Half = common.Halves.ALL,
) -> ExitCode:
    """Compare no retrieval, once, sync and pipelined."""
    from experiments import pipeline
    from experiments.parts import composites
    from ragctl.bench import datasets

    dataset = datasets.load(path)
    in_parts = composites(dataset.sample(half, None))[:limit]
    parts = [str(name) for name in part] if part else None
    return common.report(
        session,
        pipeline.run(
            session.service, dataset.sample(half, limit), parts, interval or (16, 32), texts, in_parts
        ),
    )


class ScalePart(StrEnum):
    SEARCH = "search"
    REINDEX = "reindex"
    GROWTH = "growth"
    CLUSTER = "cluster"
    PRIVATE = "private"
    POSTGRES = "postgres"


@with_session(without=("index",))
def scale(
    session: Session,
    data: common.Data = None,
    part: Annotated[
        list[ScalePart] | None,
        Option(metavar="|".join(ScalePart), help="The parts to run; the first three by default."),
    ] = None,
    chunks: Annotated[int, Option(metavar="N", min=1, help="How many chunks to search.")] = 50_000,
    files: Annotated[int, Option(metavar="N", min=1, help="How many files to reindex unchanged.")] = 10_000,
    documents: Annotated[
        int, Option(metavar="N", min=1, help="How many documents to index, after a tenth.")
    ] = 500,
    publish: Annotated[
        str | None,
        Option(metavar="URL", help="An empty PostgreSQL database, for postgres or for the cluster to write."),
    ] = None,
) -> ExitCode:
    """Time search and indexing on large collections."""
    from experiments import scale
    from ragctl.bench import datasets

    dataset = datasets.load(data, by_paragraph=True) if data else datasets.built_in()
    parts = [str(name) for name in part or (ScalePart.SEARCH, ScalePart.REINDEX, ScalePart.GROWTH)]
    if ScalePart.POSTGRES in parts and not publish:
        raise InputError("bad_option", "--part postgres needs a database.", "Add --publish URL.")
    url = publish and checked_url(publish, POSTGRES)
    return common.report(session, scale.run(session.service, dataset, parts, chunks, files, documents, url))


@with_session(without=("index",))
def extract(
    session: Session,
    folder: Annotated[Path, Argument(metavar="SET", help="A folder with docs/ and fields.txt.")],
    peer: Annotated[Path, Option(metavar="GGUF", help="The weights for llama.cpp.")],
    documents: Annotated[int, Option(metavar="N", min=1, help="How many documents to read.")] = 5,
) -> ExitCode:
    """Time `extract` beside one plain prompt for each field."""
    from experiments import extraction

    return common.report(session, extraction.run(session.service, folder, peer, documents))


def run(arguments: Sequence[str]) -> int:
    commands = typer.Typer(rich_markup_mode=None, add_completion=False)
    for command in (pipeline, scale, extract):
        commands.command()(command)
    return app.run(arguments, typer.main.get_command(commands))
