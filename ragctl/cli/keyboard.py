"""The chat's prompt: line editing, and the lines that the up arrow brings back."""

import sys
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import FileHistory, InMemoryHistory
from prompt_toolkit.output import create_output

from ragctl.config import Settings
from ragctl.text.guard import Guard

_RECALLED_LINES = 1000


class Keyboard:
    def __init__(self, settings: Settings, commands: Mapping[str, str], *, on_disk: bool) -> None:
        self._path = settings.home / "chat-history" if on_disk else None
        self._guard = Guard(redact=settings.redact)
        self._prompt: PromptSession[str] = PromptSession(
            "> ",
            history=InMemoryHistory(self._recalled()),
            completer=WordCompleter([*commands], meta_dict=commands, sentence=True),
            complete_while_typing=False,
            reserve_space_for_menu=0,
            output=create_output(sys.stderr),  # stdout may be a file, and is for the answers
        )

    def read(self) -> str:
        """Ctrl-C drops the line and gives an empty one. Ctrl-D raises EOFError."""
        try:
            return self._prompt.prompt()
        except KeyboardInterrupt:
            return ""

    def remember(self, line: str) -> None:
        """For later chats. A home that cannot be written to costs only that."""
        if self._path and line.strip():
            with suppress(OSError):
                self._path.touch(0o600)
                FileHistory(self._path).store_string(self._guard.redact(line))

    def _recalled(self) -> list[str]:
        """The oldest first."""
        with suppress(OSError):
            if self._path:
                return [*islice(FileHistory(self._path).load_history_strings(), _RECALLED_LINES)][::-1]
        return []
