"""The commands, and the one place where a failure becomes a message and an exit code."""

import errno
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from itertools import takewhile
from typing import Annotated, Any

import typer

from ragctl import __version__
from ragctl.cli import terminal
from ragctl.cli.exits import ExitCode, exit_code
from ragctl.cli.parsing import QuickCommand, QuickGroup
from ragctl.contract.errors import InputError, RagctlError

_NAMES = ("build-model", "index", "query", "ask", "status", "doctor", "serve", "bundle", "bench")
_SCRIPTED = ("index", "query", "ask", "status")  # run over and over, so their start-up counts


class _Commands(QuickGroup):
    def invoke(self, ctx: Any) -> Any:
        # Left to typer, an interrupt would print no JSON and a closed pipe would exit 1, "nothing found".
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            raise RagctlError("interrupted", "Interrupted.", "Finished work is kept.") from None
        except OSError as error:
            if isinstance(error, BrokenPipeError) or (
                sys.platform == "win32" and error.errno == errno.EINVAL
            ):
                return ExitCode.DONE
            raise


def commands(only: str | None = None) -> Any:
    """The command tree. Importing and building a command takes time, so a run builds `only` the one it names."""
    app = typer.Typer(
        cls=_Commands, rich_markup_mode=None, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback()(_ragctl)
    for name in [name for name in _NAMES if name == only] or _NAMES:
        attribute = name.replace("-", "_")
        command = getattr(import_module(f"ragctl.cli.{attribute}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name, cls=QuickCommand if name in _SCRIPTED else None)(command)
    return typer.main.get_command(app)


def _show_version(wanted: bool) -> None:
    if wanted:
        terminal.say(f"ragctl {__version__}")
        raise typer.Exit


def _ragctl(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Cited answers from a folder of documents, entirely on your machine."""


def run(arguments: Sequence[str]) -> int:
    try:
        command = commands(only=arguments[0] if arguments else None)
        # Not expanded: on Windows `--path *.pdf` would become the names of the files that it matches.
        return int(
            command.main(arguments or ["--help"], "ragctl", standalone_mode=False, windows_expand_args=False)
        )
    except typer.TyperException as error:
        command_path = getattr(getattr(error, "ctx", None), "command_path", "ragctl")
        failure: RagctlError = InputError("usage", error.format_message(), f"See: {command_path} --help")
    except RagctlError as error:
        failure = error
    except Exception as error:
        terminal.tell(traceback.format_exc())
        failure = RagctlError(
            "bug", f"This is a bug in ragctl: {error!r}.", "Please report it with the lines above."
        )
    with suppress(OSError):
        if "--json" in takewhile("--".__ne__, arguments):
            terminal.say_json(failure)
        terminal.tell(f"{failure.message}\n{failure.hint}".rstrip(), label="error", colour="red")
    return exit_code(failure)
