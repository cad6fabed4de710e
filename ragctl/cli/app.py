"""The commands, and the one place where a failure becomes a message and an exit code."""

import errno
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from itertools import takewhile
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ragctl import __version__
from ragctl.cli import terminal
from ragctl.cli.examples import EXAMPLES
from ragctl.cli.exits import ExitCode, exit_code
from ragctl.contract.errors import InputError, PartialError, RagctlError
from ragctl.contract.urls import without_passwords

# Each with the first sentence of its help, so that listing them imports none.
_SUMMARIES = {
    "build-model": "Download and quantize models.",
    "index": "Bring the index up to date.",
    "query": "Find the passages that best match TEXT.",
    "ask": "Answer QUESTION, with citations.",
    "chat": "Ask questions that may follow from each other.",
    "summarize": "Summarise documents, with citations.",
    "extract": "Fill in the same fields for each document.",
    "files": "List the indexed files.",
    "collections": "List the named indexes.",
    "status": "Show what the index holds.",
    "publish": "Copy the index to PostgreSQL.",
    "doctor": "Check the hardware, providers, models and index.",
    "serve": "Keep the models loaded.",
    "bundle": "Carry models, an index and ragctl to an offline machine.",
    "bench": "Measure quality and speed on this machine.",
}
_RUNS_NONE = ("-h", "--help", "--version")


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        # Left to typer, an interrupt would print no JSON and a closed pipe would exit 1, "nothing found".
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            raise RagctlError("interrupted", "Interrupted.", "Finished work is kept.") from None
        except OSError as error:
            if terminal.is_closed_pipe(error):
                return ExitCode.DONE
            raise


def commands(only: str | None = None) -> Any:
    """The command tree. Importing and building a command takes time, so a run builds `only` the one it names."""
    app = typer.Typer(
        cls=_Commands,
        add_completion=only not in _SUMMARIES,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_ragctl)
    for name in [name for name in _SUMMARIES if name == only] or _SUMMARIES:
        if only in _RUNS_NONE:
            app.command(name, help=_SUMMARIES[name])(lambda: None)
            continue
        attribute = name.replace("-", "_")
        command = getattr(import_module(f"ragctl.cli.{attribute}"), attribute)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return _with_examples(typer.main.get_command(app), "ragctl")


def _with_examples(command: Any, path: str) -> Any:
    """A backspace tells typer not to rewrap the paragraph."""
    command.epilog = "\n".join(["\b", "Examples:", *(f"  {example}" for example in EXAMPLES.get(path, ()))])
    for name, child in getattr(command, "commands", {}).items():
        _with_examples(child, f"{path} {name}")
    return command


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


def run(arguments: Sequence[str], tree: Any = None) -> int:
    try:
        command = tree or commands(only=arguments[0] if arguments else None)
        # Not expanded: on Windows `--path *.pdf` would become the names of the files that it matches.
        return int(
            command.main(arguments or ["--help"], "ragctl", standalone_mode=False, windows_expand_args=False)
        )
    except typer.TyperException as error:
        failure: RagctlError = _misused(error)
    except RagctlError as error:
        failure = error
    except Exception as error:
        failure = _explained(error)
    finally:
        terminal.end_line()
    if "--json" in takewhile("--".__ne__, arguments):
        with suppress(OSError, PartialError):
            terminal.say_json(failure)
    terminal.tell(f"{failure.message}\n{failure.hint}".rstrip(), label="error", colour="red")
    return exit_code(failure)


def _misused(error: typer.TyperException) -> InputError:
    command_path = getattr(getattr(error, "ctx", None), "command_path", "ragctl")
    message, hint = without_passwords(error.format_message()), f"See: {command_path} --help"
    if command_path in ("ragctl ask", "ragctl query") and message.startswith("No such option"):
        hint = f"If it is one of your words, put them all in quotes or after --. {hint}"
    return InputError("usage", message, hint)


def _explained(error: Exception) -> RagctlError:
    """A full disk can stop any write: the help, a report, a cache. Whatever else nothing expected is a bug."""
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        message = f"Cannot write {error.filename or 'the output'}: {error.strerror}."
        return PartialError("disk_full", message, "Free some disk space and run again.")
    import traceback

    terminal.tell(traceback.format_exc())
    return RagctlError(
        "bug", f"This is a bug in ragctl: {error!r}.", "Please report it with the lines above."
    )
