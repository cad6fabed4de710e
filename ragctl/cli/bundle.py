"""`ragctl bundle`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from ragctl.cli import completion
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session, with_session
from ragctl.cli.terminal import counted, one_line, say
from ragctl.config import absolute
from ragctl.contract.errors import InputError

if TYPE_CHECKING:
    from ragctl.bundle.results import Contents, Installation

bundle = typer.Typer(
    rich_markup_mode=None,
    add_completion=False,
    help="Carry models, an index and ragctl to an offline machine.",
)

_File = Annotated[Path, Argument(metavar="FILE", help="The bundle.")]
_NoIndex = Annotated[bool, Option("--no-index", help="Leave the index out.")]
_Sha256 = Annotated[
    str | None, Option("--sha256", metavar="HASH", help="Refuse the file unless it has this SHA-256.")
]


@bundle.command()
@with_session(without=("threads", "provider"))
def create(
    session: Session,
    out: Annotated[Path, Argument(metavar="OUT", help="The zip file to write.")],
    no_index: _NoIndex = False,
    model: Annotated[
        list[str] | None,
        Option(
            "--model",
            metavar="NAME",
            help="Pack this model and the index's embedder, not all models.",
            autocompletion=completion.models(),
        ),
    ] = None,
    no_models: Annotated[bool, Option("--no-models", help="Leave all models out.")] = False,
    wheels: Annotated[
        str | None,
        Option(
            "--wheels",
            metavar="PLATFORM",
            help="Add ragctl, its dependencies and an installer for win_amd64, macosx_arm64, "
            "linux_x86_64 or linux_aarch64.",
        ),
    ] = None,
    python: Annotated[
        str | None, Option("--python", metavar="VERSION", help="The wheels' Python; this one by default.")
    ] = None,
    extra: Annotated[
        list[str] | None, Option("--extra", metavar="NAME", help="Add the wheels of an extra, such as serve.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Overwrite OUT if it exists.")] = False,
) -> ExitCode:
    """Pack the built models and the index into one file. Their licences go with them."""
    from ragctl.bundle.create import Selection, create
    from ragctl.bundle.wheels import target_for

    if wheels is None and (python or extra):
        raise InputError("bad_option", "--python and --extra choose wheels.", "Add --wheels PLATFORM.")
    if model and no_models:
        raise InputError("bad_option", "--model contradicts --no-models.", "Give one of them.")
    selection = Selection(
        models=tuple(model or ()) if model or no_models else None,
        index=not no_index,
        target=None if wheels is None else target_for(wheels, python),
        extras=tuple(extra or ()),
    )
    contents = session.unlocked(
        lambda: session.follow(create(session.settings, absolute(out), selection, replace=replace))
    )
    return session.finish(contents, _render_contents)


@bundle.command()
@with_session(without=("index", "threads", "provider"))
def verify(
    session: Session,
    file: _File,
    sha256: _Sha256 = None,
) -> ExitCode:
    """Check every byte of a bundle, and show what it holds."""
    from ragctl.bundle.archive import verify

    return session.finish(session.follow(verify(absolute(file), sha256)), _render_contents)


@bundle.command()
@with_session(without=("threads", "provider"))
def install(
    session: Session,
    file: _File,
    no_index: _NoIndex = False,
    replace_index: Annotated[bool, Option("--replace-index", help="Overwrite an existing index.")] = False,
    replace_models: Annotated[
        bool, Option("--replace-models", help="Overwrite models that differ from the bundle's.")
    ] = False,
    sha256: _Sha256 = None,
    wait: Annotated[bool, Option("--wait", help="Wait for another writer to finish.")] = False,
) -> ExitCode:
    """Verify a bundle, then install its models and its index."""
    from ragctl.bundle.install import Choices, install

    choices = Choices(not no_index, replace_index, replace_models, sha256, wait)
    return session.finish(
        session.follow(install(session.settings, absolute(file), choices)), _render_installation
    )


def _render_contents(contents: "Contents") -> None:
    target = contents.target
    _say_rows(
        bundle=f"{contents.path} ({contents.bytes / 1e6:,.1f} MB)",
        made=f"{contents.created} by ragctl {contents.ragctl}",
        models=", ".join(contents.models),
        index=("encrypted" if contents.encrypted else "not encrypted") if contents.index else None,
        wheels=f"{counted(contents.wheels, 'package')} for {target}" if target else None,
        sha256=contents.sha256,
    )


def _render_installation(done: "Installation") -> None:
    installed = f"{', '.join(done.installed)} in {done.models_folder}" if done.installed else None
    _say_rows(models=installed, kept=", ".join(done.kept), index=done.index)


def _say_rows(**rows: str | None) -> None:
    for label, value in rows.items():
        if value:
            say(f"{label:7} {one_line(value)}")
