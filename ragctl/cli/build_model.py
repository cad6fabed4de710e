"""`ragctl build-model`."""

from typing import Annotated

from typer import Argument, Option

from ragctl.cli import completion
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session
from ragctl.cli.terminal import say_table
from ragctl.contract.requests import BuildRequest
from ragctl.contract.results import Forecast, ModelsResult


@with_session(without=("index",))
def build_model(
    session: Session,
    models: Annotated[
        list[str] | None,
        Argument(
            metavar="MODEL",
            help="A catalogue name, a Hugging Face id or a folder.",
            autocompletion=completion.models(built=False),
        ),
    ] = None,
    role: Annotated[
        str | None,
        Option(metavar="R", help="embedder, reranker, judge or generator; inferred by default."),
    ] = None,
    precision: Annotated[
        str | None,
        Option(metavar="int4|int8|fp16|fp32", help="By default int8, or int4 for most generators."),
    ] = None,
    name: Annotated[str | None, Option("--as", metavar="NAME", help="The name to install it under.")] = None,
    paged_attention: Annotated[
        bool, Option("--paged-attention", help="For a generator on a GPU provider: a paged KV cache.")
    ] = False,
    list_only: Annotated[
        bool, Option("--list", help="List the catalogue, what is built, and what this machine can carry.")
    ] = False,
) -> ExitCode:
    """Download and quantize models. With no MODEL, prepare the defaults."""
    if list_only:
        from ragctl.build.autotune.forecast import with_forecasts
        from ragctl.models.resolve import list_models

        return session.finish(
            with_forecasts(list_models(session.settings), session.settings.threads), _render
        )
    result = session.run(BuildRequest(tuple(models or ()), role, precision, name, paged_attention))
    return session.finish(result, (lambda _: None) if session.quiet else _render)


def _render(result: ModelsResult) -> None:
    rows = [
        [model.name, model.role + " (default)" * model.default, model.precision or "no", model.source]
        for model in result.models
    ]
    table = [["model", "role", "built", "source"], *rows]
    if any(model.forecast for model in result.models):
        notes = ["on this machine", *(_forecast(model.forecast) for model in result.models)]
        table = [[*row[:-1], note, row[-1]] for row, note in zip(table, notes, strict=True)]
    say_table(table)


def _forecast(it: Forecast | None) -> str:
    return f"{it.verdict}: {it.answer_s:g} s, {it.memory_mb / 1000:.1f} GB" if it else ""
