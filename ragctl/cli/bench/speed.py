"""The benchmarks of time and memory."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ragctl.cli.bench import common
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session


@with_session(without=("index",))
def generate(
    session: Session,
    model: common.Model = None,
    full: Annotated[bool, Option("--full", help="Five repetitions of 256 generated tokens.")] = False,
    peer: Annotated[
        list[Path] | None,
        Option("--peer", metavar="GGUF", help="Also run llama.cpp, on each of these weights."),
    ] = None,
    prompt_tokens: Annotated[
        list[int] | None, Option(metavar="N", min=8, help="Time prompts of only these lengths.")
    ] = None,
) -> ExitCode:
    """Time the generator on prompts of 16 to 2,048 tokens."""
    from ragctl.bench import generate
    from ragctl.models import Role

    service = session.service
    generator = session.follow(service.model(Role.GENERATOR, model))
    return common.report(
        session,
        generate.run(
            generator, service.loaded.compute, full=full, peers=peer or (), lengths=prompt_tokens or ()
        ),
    )


@with_session(without=("index",))
def embed(
    session: Session,
    data: common.Data = None,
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
