"""The one map from outcomes to exit codes."""

from enum import IntEnum

from ragctl.contract.errors import BusyError, InputError, PartialError, RagctlError, RefusedError


class ExitCode(IntEnum):
    DONE = 0
    NOTHING_FOUND = 1
    BAD_INPUT = 2
    PARTLY_DONE = 3
    BUSY = 4
    REFUSED = 5
    BUG = 70
    INTERRUPTED = 130


def exit_code(outcome: object) -> ExitCode:
    """A result is known by its field, since importing every kind would slow every command."""
    match outcome:
        case object(hits=[]) | object(files=[]) | object(abstained=True) | object(indexed=False):
            return ExitCode.NOTHING_FOUND
        case InputError():
            return ExitCode.BAD_INPUT
        case object(partial=True) | PartialError():
            return ExitCode.PARTLY_DONE
        case BusyError():
            return ExitCode.BUSY
        case RefusedError() | object(healthy=False):
            return ExitCode.REFUSED
        case RagctlError(code="interrupted"):
            return ExitCode.INTERRUPTED
        case RagctlError():
            return ExitCode.BUG
    return ExitCode.DONE
