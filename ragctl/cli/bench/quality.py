"""The benchmarks of what is found and answered."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated, TextIO

from typer import Argument, Option

from ragctl.cli import options
from ragctl.cli.bench import common
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session
from ragctl.contract.errors import InputError
from ragctl.contract.requests import AskRequest, Retrieval

_SAMPLE = 200


class Search(StrEnum):
    KEYWORD = "keyword"
    VECTOR = "vector"
    HYBRID = "hybrid"
    RERANKED = "reranked"


@with_session(without=("index",))
def retrieval(
    session: Session,
    path: Annotated[Path, Argument(metavar="DIR", help="A BEIR-layout folder, or SQuAD-format JSON.")],
    search: Annotated[
        list[Search] | None,
        Option(metavar="|".join(Search), help="Score only these searches."),
    ] = None,
    qrels: Annotated[str, Option(metavar="SPLIT", help="The file in qrels/ to score against.")] = "test",
    limit: common.Limit = None,
    embedder: common.Embedder = None,
    publish: Annotated[
        str | None,
        Option(metavar="URL", help="Publish the index to this PostgreSQL database, and search there."),
    ] = None,
) -> ExitCode:
    """Score search: nDCG@10, recall, MRR and latency."""
    from ragctl.bench import datasets, retrieval

    session.settings = replace(session.settings, embedder=embedder or session.settings.embedder)
    dataset = datasets.load(path, qrels=qrels, by_paragraph=True).sample("all", limit)
    return common.report(
        session, retrieval.run(session.service, dataset, [str(name) for name in search or Search], publish)
    )


@with_session()
def qa(
    session: Session,
    path: common.Questions,
    limit: Annotated[
        int | None,
        Option(
            metavar="N",
            min=1,
            help=f"Take a fixed sample of N questions; by default {_SAMPLE}, or all of a question set.",
        ),
    ] = None,
    half: common.Half = common.Halves.ALL,
    hold_out: Annotated[
        int, Option(metavar="N", min=0, help="Leave every Nth SQuAD article out of the index; 0 for none.")
    ] = 6,
    model: common.Model = None,
    retrieval: Annotated[Retrieval, Option(help="As for ask.")] = AskRequest.retrieval,
    hops: Annotated[int, Option(metavar="1|2", help="As for ask.")] = AskRequest.hops,
    effort: options.Effort = None,
    extractive: Annotated[bool, Option("--extractive", help="As for ask.")] = False,
    min_confidence: Annotated[float | None, Option(metavar="P", help="As for ask.")] = None,
    plain: Annotated[bool, Option("--plain", help="The baseline: five whole passages, no checks.")] = False,
    answers: Annotated[
        Path | None, Option(metavar="FILE", help="Write every answer here as JSON lines.")
    ] = None,
) -> ExitCode:
    """Score answers: right, declined and wrong, then citations and latency."""
    from ragctl.bench import datasets, qa

    dataset = datasets.load(path, hold_out=hold_out)
    dataset = dataset.sample(half, limit or (None if dataset.folder else _SAMPLE))
    template = AskRequest(
        "?",
        model=model,
        retrieval=retrieval,
        hops=hops,
        extractive=extractive,
        effort=effort,
        min_confidence=min_confidence,
    )
    with _log_at(answers) as log:
        return common.report(session, qa.run(session.service, dataset, template, plain_recipe=plain, log=log))


@with_session()
def fields(
    session: Session,
    folder: Annotated[
        Path, Argument(metavar="SET", help="A folder with docs/, fields.txt and expected.jsonl.")
    ],
    min_confidence: Annotated[float | None, Option(metavar="P", help="As for extract.")] = None,
    answers: Annotated[
        Path | None, Option(metavar="FILE", help="Write every cell here as JSON lines.")
    ] = None,
) -> ExitCode:
    """Score the cells of extract: right and wrong."""
    from ragctl.bench import fields

    with _log_at(answers) as log:
        return common.report(session, fields.run(session.service, folder, min_confidence, log))


def _log_at(path: Path | None) -> AbstractContextManager[TextIO | None]:
    try:
        return path.open("w", encoding="utf-8") if path else nullcontext()
    except OSError as error:
        raise InputError("bad_path", f"Cannot write {path}: {error.strerror}.", "Check the path.") from error


@with_session()
def calibrate(
    session: Session,
    paths: Annotated[
        list[Path], Argument(metavar="SET...", help="Two or more question sets or SQuAD files.")
    ],
    limit: Annotated[int, Option(metavar="N", min=1, help="Take a fixed sample of N questions.")] = _SAMPLE,
    save: Annotated[
        bool, Option("--save", help="Store the fit in the models folder, where `ask` finds it.")
    ] = False,
    leave_out: Annotated[
        str | None, Option(metavar="NAME", help="A set that the stored fit must not see.")
    ] = None,
    reading: Annotated[
        bool,
        Option(
            "--reading",
            help="Fit the read and table routes instead. Each SET is then a file of `qa --answers`.",
        ),
    ] = False,
) -> ExitCode:
    """Fit the confidence of answers for the models in use."""
    from ragctl.bench import calibrate, calibrate_reading, datasets

    if reading:
        return common.report(session, calibrate_reading.run(session.service, paths, save=save))
    loaded = [datasets.load(path, hold_out=6) for path in paths]
    sampled = [found.sample("tune" if len(found.questions) > limit else "all", limit) for found in loaded]
    return common.report(session, calibrate.run(session.service, sampled, save=save, leave_out=leave_out))
