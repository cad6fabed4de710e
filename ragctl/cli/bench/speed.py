"""The benchmarks of time and memory."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Option

from ragctl.cli import options
from ragctl.cli.bench import common
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session
from ragctl.config import load_settings


class Part(StrEnum):
    SEARCH = "search"
    REINDEX = "reindex"
    GROWTH = "growth"


_Data = Annotated[
    Path | None,
    Option("--data", metavar="PATH", help="A BEIR folder or SQuAD JSON, in place of the built-in text."),
]


def generate(
    model: common.Model = None,
    full: Annotated[bool, Option("--full", help="Five repetitions of 256 generated tokens.")] = False,
    peer: common.Gguf = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    threads: options.Threads = None,
    provider: options.Provider = None,
    offline: options.Offline = None,
) -> ExitCode:
    """Time the generator on prompts of 16 to 2,048 tokens."""
    from ragctl.bench import generate
    from ragctl.models import Role

    session = Session(
        load_settings(threads=threads, provider=provider, offline=offline), as_json=as_json, quiet=quiet
    )
    service = session.service
    generator = session.follow(service.model(Role.GENERATOR, model))
    return common.report(session, generate.run(generator, service.runners.compute, full=full, peer_gguf=peer))


def embed(
    data: _Data = None,
    documents: Annotated[int, Option(metavar="N", min=1, help="How many documents to embed.")] = 128,
    embedder: common.Embedder = None,
    peer: Annotated[bool, Option("--peer", help="Also run fastembed.")] = False,
    peer_folder: Annotated[
        Path | None, Option(metavar="DIR", help="An ONNX export for fastembed, in place of its download.")
    ] = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    threads: options.Threads = None,
    provider: options.Provider = None,
    offline: options.Offline = None,
) -> ExitCode:
    """Time the embedder."""
    from ragctl.bench import datasets, embed
    from ragctl.models import Role

    session = Session(
        load_settings(threads=threads, provider=provider, offline=offline), as_json=as_json, quiet=quiet
    )
    dataset = datasets.load(data, by_paragraph=True) if data else datasets.built_in(documents)
    texts = list((dataset.documents or {}).values())[:documents]
    model, compute = (
        session.follow(session.service.model(Role.EMBEDDER, embedder)),
        session.service.runners.compute,
    )
    return common.report(
        session,
        embed.run(model, compute, texts=texts, peer=peer or bool(peer_folder), peer_folder=peer_folder),
    )


def latency(
    path: common.Questions,
    limit: common.Limit = 20,
    half: common.Half = common.Halves.ALL,
    peer: common.Gguf = None,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    index: options.Index = None,
    threads: options.Threads = None,
    provider: options.Provider = None,
    offline: options.Offline = None,
) -> ExitCode:
    """Time `ask` as a whole process, warm and cold."""
    from ragctl.bench import datasets, latency

    settings = load_settings(index=index, threads=threads, provider=provider, offline=offline)
    session = Session(settings, as_json=as_json, quiet=quiet)
    return common.report(session, latency.run(session.service, datasets.load(path).sample(half, limit), peer))


def scale(
    data: _Data = None,
    part: Annotated[list[Part] | None, Option(help="Run only these parts.")] = None,
    chunks: Annotated[int, Option(metavar="N", min=1, help="How many chunks to search.")] = 50_000,
    files: Annotated[int, Option(metavar="N", min=1, help="How many files to reindex unchanged.")] = 10_000,
    documents: Annotated[
        int, Option(metavar="N", min=1, help="How many documents to index, after a tenth.")
    ] = 500,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    threads: options.Threads = None,
    provider: options.Provider = None,
    offline: options.Offline = None,
) -> ExitCode:
    """Time search and indexing on large collections."""
    from ragctl.bench import datasets, scale

    session = Session(
        load_settings(threads=threads, provider=provider, offline=offline), as_json=as_json, quiet=quiet
    )
    dataset = datasets.load(data, by_paragraph=True) if data else datasets.built_in()
    parts = [str(name) for name in part or Part]
    return common.report(session, scale.run(session.service, dataset, parts, chunks, files, documents))


def load(
    path: common.Questions,
    requests: Annotated[int, Option(metavar="N", min=1, help="Requests for each number of clients.")] = 32,
    soak: Annotated[
        int, Option(metavar="N", min=0, help="Further requests, to watch the server's memory.")
    ] = 0,
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    index: options.Index = None,
    threads: options.Threads = None,
    provider: options.Provider = None,
    offline: options.Offline = None,
) -> ExitCode:
    """Time an HTTP server of its own, on loopback, with 1, 4 and 16 clients."""
    from ragctl.bench import corpus, datasets, load

    settings = load_settings(index=index, threads=threads, provider=provider, offline=offline)
    session = Session(settings, as_json=as_json, quiet=quiet)
    dataset = datasets.load(path).sample("all", max(requests, soak))
    service = session.follow(corpus.prepare(session.service, dataset)).service
    questions = [question.text for question in dataset.questions]
    return common.report(session, load.run(service, questions, requests=requests, soak=soak))
