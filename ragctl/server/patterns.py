"""Keeps a running server's `refuse` and `redact` in step with `config.toml`."""

import logging
import threading
from time import sleep
from typing import NamedTuple

from ragctl.config import Settings, config_file, read_config
from ragctl.contract.errors import InputError

_SAVING_SECONDS = 0.25

_log = logging.getLogger(__name__)


class Patterns(NamedTuple):
    refuse: tuple[str, ...]
    redact: tuple[str, ...]

    def including(self, other: "Patterns") -> "Patterns":
        return Patterns(
            *(tuple(dict.fromkeys(ours + theirs)) for ours, theirs in zip(self, other, strict=True))
        )


class PatternWatch:
    def __init__(self, settings: Settings) -> None:
        self._file = config_file(settings.home)
        self._patterns = Patterns(settings.refuse, settings.redact)
        self._is_broken = False
        self._lock = threading.Lock()

    def current(self) -> Patterns:
        """It reads the file each time, since a time of change can be too coarse to show an edit."""
        with self._lock:
            found = self._read()
            if found.including(self._patterns) != found:
                # A file that is being saved is empty or absent for a moment, which must lift nothing.
                sleep(_SAVING_SECONDS)
                found = self._read()
            self._patterns = found
            return found

    def _read(self) -> Patterns:
        try:
            values = read_config(self._file)
        except (InputError, OSError):
            if not self._is_broken:  # the error is left out of the log, as it may quote a secret
                _log.warning(
                    "%s has a fault, so `refuse` and `redact` stay as they were. `ragctl status` names it.",
                    self._file,
                )
            self._is_broken = True
            return self._patterns
        self._is_broken = False
        return Patterns(values.get("refuse", ()), values.get("redact", ()))
