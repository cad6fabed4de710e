"""What every command does with its request: run it, show its events, and print its result as text or JSON."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps
from inspect import Signature, signature
from typing import TYPE_CHECKING, Any, TypeVar

from ragctl import client
from ragctl.cli import options, terminal
from ragctl.cli.exits import ExitCode, exit_code
from ragctl.config import Settings, collection_names, load_settings
from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.events import Event, Notice, Progress, Stream, drain
from ragctl.contract.fields import DocumentRow
from ragctl.contract.requests import IndexRequest, Request

if TYPE_CHECKING:
    from ragctl.cli.progress import ProgressBar
    from ragctl.service import Service

_Result = TypeVar("_Result")
Command = Callable[..., ExitCode]


class Session:
    def __init__(self, settings: Settings, *, as_json: bool, quiet: bool) -> None:
        self.settings = settings
        self.as_json = as_json
        self.quiet = quiet
        self._service: Service | None = None
        self._bar: ProgressBar | None = None
        self._notices: set[Notice] = set()  # of the latest request

    @property
    def service(self) -> "Service":
        from ragctl.service import Service

        self._service = self._service or Service(self.settings)
        return self._service.under(self.settings)

    @property
    def reads_several(self) -> bool:
        return len(self.settings.collections) > 1

    def run(self, request: Request, on_part: Callable[[Any], None] | None = None) -> Any:
        def start() -> Stream[Any]:
            if isinstance(request, client.Warm):
                return client.run(self.settings, request, lambda: self.service.run(request))
            return self.service.run(request)

        is_new_key = isinstance(request, IndexRequest) and request.encrypt
        try:
            return self.unlocked(lambda: self.follow(start(), on_part), confirm=is_new_key)
        except RefusedError as error:
            raise _naming_collections(error, self.settings) from None

    def unlocked(self, work: Callable[[], _Result], *, confirm: bool = False) -> _Result:
        """Do `work`. If the index turns out to need a passphrase, ask for it and start again."""
        try:
            return work()
        except RefusedError as error:
            can_ask = error.code == "key_missing" and not self.settings.key
            if not (can_ask and (key := terminal.prompt_passphrase("Passphrase", confirm=confirm))):
                raise
        self.settings = replace(self.settings, key=key)
        return work()

    def follow(self, stream: Stream[_Result], on_part: Callable[[Any], None] | None = None) -> _Result:
        """`on_part` gets an answer's statements, or the rows of `extract`."""
        told, self._notices = self._notices, set()  # a batch would repeat them for every line

        def show(event: Event) -> None:
            if isinstance(event, Progress):
                self._show_progress(event)
                return
            self._hide_progress(resume=isinstance(event, DocumentRow))
            if isinstance(event, Notice):
                if event not in told | self._notices:
                    self._tell(event)
                self._notices.add(event)
            elif on_part and not self.as_json:
                on_part(event)

        try:
            return drain(stream, show)
        finally:
            self._hide_progress()

    def finish(self, result: _Result, render: Callable[[_Result], None]) -> ExitCode:
        (terminal.say_json if self.as_json else render)(result)
        return exit_code(result)

    def _tell(self, notice: Notice) -> None:
        if notice.warning or not self.quiet:
            terminal.tell(notice.message, label="warning" if notice.warning else "")

    def _show_progress(self, event: Progress) -> None:
        # A bar is drawn over the line that the cursor is on.
        if not self.quiet and terminal.is_interactive(sys.stderr) and not terminal.is_mid_line():
            from ragctl.cli.progress import ProgressBar

            self._bar = self._bar or ProgressBar()
            self._bar.show(event)

    def _hide_progress(self, *, resume: bool = False) -> None:
        if self._bar:
            (self._bar.pause if resume else self._bar.hide)()


def _naming_collections(error: RefusedError, settings: Settings) -> RefusedError:
    """Where an index is missing, the user has often mistyped a collection's name, or left it out."""
    if error.code != "no_index" or not settings.collection:
        return error
    present = collection_names(settings)
    missing = next((name for name in settings.collections if name not in present), settings.collection)
    hint = error.hint + f" --collection {missing}" * (missing != "default")
    if others := [name for name in present if name != missing]:
        hint += f"\nOr choose with --collection from: {', '.join(others)}"
    return RefusedError(error.code, error.message, hint)


def with_session(without: Sequence[str] = (), *, several: bool = False) -> Callable[[Command], Command]:
    """Give a command the shared flags, but those named, and pass it the session that they describe.

    With `several`, it reads more than one collection at once.
    """
    without = [*without, *["collection"] * ("index" in without)]
    shared = [
        parameter for parameter in signature(_open).parameters.values() if parameter.name not in without
    ]

    def decorate(function: Command) -> Command:
        @wraps(function)
        def command(**values: Any) -> ExitCode:
            session = _open(**{flag.name: values.pop(flag.name) for flag in shared})
            if session.reads_several and not several:
                raise InputError("usage", "This command takes one --collection.", "Run it once for each.")
            return function(session, **values)

        # typer reads a command's flags from these two.
        parameters = [*list(signature(function).parameters.values())[1:], *shared]
        vars(command)["__signature__"] = Signature(parameters)
        command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return command

    return decorate


def _open(
    as_json: options.Json = False,
    quiet: options.Quiet = False,
    index: options.Index = None,
    collection: options.Collection = None,
    threads: options.Threads = None,
    provider: options.Provider = None,
    offline: options.Offline = None,
) -> Session:
    settings = load_settings(
        index=index, collections=collection or (), threads=threads, provider=provider, offline=offline
    )
    return Session(settings, as_json=as_json, quiet=quiet)
