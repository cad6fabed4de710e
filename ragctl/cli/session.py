"""What every command does with its request: run it, show its events, and print its result as text or JSON."""

import sys
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from ragctl import client
from ragctl.cli import terminal
from ragctl.cli.exits import ExitCode, exit_code
from ragctl.config import Settings
from ragctl.contract.events import Event, Notice, Progress, Stream, drain
from ragctl.contract.requests import AskRequest, QueryRequest, Request
from ragctl.contract.results import Statement

if TYPE_CHECKING:
    from ragctl.cli.progress import ProgressBar
    from ragctl.service import Service

_Result = TypeVar("_Result")


class Session:
    def __init__(self, settings: Settings, *, as_json: bool, quiet: bool) -> None:
        self.settings = settings
        self.as_json = as_json
        self.quiet = quiet
        self._bar: ProgressBar | None = None
        self._told: set[Notice] = set()

    @cached_property
    def service(self) -> "Service":
        from ragctl.service import Service

        return Service(self.settings)

    def run(self, request: Request, on_statement: Callable[[Statement], None] | None = None) -> Any:
        if isinstance(request, QueryRequest | AskRequest):
            return self.follow(
                client.run(self.settings, request, lambda: self.service.run(request)), on_statement
            )
        return self.follow(self.service.run(request))

    def follow(
        self, stream: Stream[_Result], on_statement: Callable[[Statement], None] | None = None
    ) -> _Result:
        def show(event: Event) -> None:
            if isinstance(event, Progress):
                self._show_progress(event)
                return
            self._hide_progress()
            if isinstance(event, Notice):
                self._tell(event)
            elif on_statement and not self.as_json:
                on_statement(event)

        try:
            return drain(stream, show)
        finally:
            self._hide_progress()

    def finish(self, result: _Result, render: Callable[[_Result], None]) -> ExitCode:
        (terminal.say_json if self.as_json else render)(result)
        return exit_code(result)

    def _tell(self, notice: Notice) -> None:
        if notice not in self._told and (notice.warning or not self.quiet):
            self._told.add(notice)  # a batch would repeat it for every line
            terminal.tell(notice.message, label="warning" if notice.warning else "")

    def _show_progress(self, event: Progress) -> None:
        if not self.quiet and terminal.is_interactive(sys.stderr):
            from ragctl.cli.progress import ProgressBar

            self._bar = self._bar or ProgressBar()
            self._bar.show(event)

    def _hide_progress(self) -> None:
        if self._bar:
            self._bar.hide()
