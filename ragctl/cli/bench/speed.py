"""The benchmarks of time and memory."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from ragctl.cli.bench import common
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session
from ragctl.contract.errors import InputError
from ragctl.contract.urls import POSTGRES, checked_url


class Part(StrEnum):
    SEARCH = "search"
    REINDEX = "reindex"
    GROWTH = "growth"
    CLUSTER = "cluster"
    PRIVATE = "private"
    POSTGRES = "postgres"


_Data = Annotated[
    Path | None,
    Option("--data", metavar="PATH", help="A BEIR folder or SQuAD JSON, in place of the built-in text."),
]


@with_session(without=("index",))
def generate(
    session: Session,
    model: common.Model = None,
    full: Annotated[bool, Option("--full", help="Five repetitions of 256 generated tokens.")] = False,
    peer: common.Gguf = None,
) -> ExitCode:
    """Time the generator on prompts of 16 to 2,048 tokens."""
    from ragctl.bench import generate
    from ragctl.models import Role

    service = session.service
    generator = session.follow(service.model(Role.GENERATOR, model))
    return common.report(session, generate.run(generator, service.loaded.compute, full=full, peer_gguf=peer))


@with_session(without=("index",))
def embed(
    session: Session,
    data: _Data = None,
    documents: Annotated[int, Option(metavar="N", min=1, help="How many documents to embed.")] = 128,
    embedder: common.Embedder = None,
    peer: Annotated[bool, Option("--peer", help="Also run fastembed.")] = False,
    peer_folder: Annotated[
        Path | None, Option(metavar="DIR", help="An ONNX export for fastembed, in place of its download.")
    ] = None,
) -> ExitCode:
    """Time the embedder."""
    from ragctl.bench import datasets, embed
    from ragctl.models import Role

    dataset = datasets.load(data, by_paragraph=True) if data else datasets.built_in(documents)
    texts = list((dataset.documents or {}).values())[:documents]
    model, compute = (
        session.follow(session.service.model(Role.EMBEDDER, embedder)),
        session.service.loaded.compute,
    )
    return common.report(
        session,
        embed.run(model, compute, texts=texts, peer=peer or bool(peer_folder), peer_folder=peer_folder),
    )


@with_session()
def latency(
    session: Session,
    path: common.Questions,
    limit: common.Limit = 20,
    half: common.Half = common.Halves.ALL,
    peer: common.Gguf = None,
) -> ExitCode:
    """Time `ask` as a whole process, warm and cold."""
    from ragctl.bench import datasets, latency

    return common.report(session, latency.run(session.service, datasets.load(path).sample(half, limit), peer))


@with_session(without=("index",))
def scale(
    session: Session,
    data: _Data = None,
    part: Annotated[
        list[Part] | None,
        Option(metavar="|".join(Part), help="The parts to run; the first three by default."),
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
    from ragctl.bench import datasets, scale

    dataset = datasets.load(data, by_paragraph=True) if data else datasets.built_in()
    parts = [str(name) for name in part or (Part.SEARCH, Part.REINDEX, Part.GROWTH)]
    if Part.POSTGRES in parts and not publish:
        raise InputError("bad_option", "--part postgres needs a database.", "Add --publish URL.")
    url = publish and checked_url(publish, POSTGRES)
    return common.report(session, scale.run(session.service, dataset, parts, chunks, files, documents, url))


@with_session()
def load(
    session: Session,
    path: common.Questions,
    requests: Annotated[int, Option(metavar="N", min=1, help="Requests for each number of clients.")] = 32,
    soak: Annotated[
        int, Option(metavar="N", min=0, help="Further requests, to watch the server's memory.")
    ] = 0,
) -> ExitCode:
    """Time the HTTP server with 1, 4, 16 and 32 clients. It starts its own, on loopback."""
    from ragctl.bench import corpus, datasets, load

    dataset = datasets.load(path).sample("all", max(requests, soak))
    service = session.follow(corpus.prepare(session.service, dataset)).service
    questions = [question.text for question in dataset.questions]
    return common.report(session, load.run(service, questions, requests=requests, soak=soak))
