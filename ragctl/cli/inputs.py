"""Where queries come from: an argument, stdin, or a batch of lines."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

from ragctl.cli import terminal
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session
from ragctl.contract.encoding import encoding_of
from ragctl.contract.errors import InputError, RagctlError
from ragctl.contract.requests import MAX_QUERY_CHARS, Request


def single(argument: str | None) -> str:
    if argument != "-":
        return argument or ""
    with _opened("-") as stdin:
        return stdin.read(MAX_QUERY_CHARS + 3).strip()


def run_batch(
    session: Session, file: str, argument: str | None, request_for: Callable[[str], Request]
) -> ExitCode:
    """Answer each line as it arrives, so that a script can keep the pipe open and converse."""
    if argument is not None:
        raise InputError("usage", "--batch takes its lines from FILE.", "Leave out the argument.")
    request_for("check the options")
    code = ExitCode.DONE
    with _opened(file) as lines:
        # Editors leave blank lines at the end of a file.
        for line in lines if file == "-" else io.StringIO(lines.read().rstrip()):
            try:
                terminal.say_json(session.run(request_for(line.strip())))
            except RagctlError as error:
                terminal.say_json(error)
                code = ExitCode.PARTLY_DONE
    return code


@contextmanager
def _opened(file: str) -> Iterator[TextIO]:
    try:
        raw = open(sys.stdin.fileno(), "rb", closefd=False) if file == "-" else open(file, "rb")  # noqa: SIM115
    except OSError as error:
        raise InputError("bad_path", f"Cannot read {file}: {error.strerror}.", "Check the path.") from error
    encoding = encoding_of(raw.peek(2))
    # A bad byte survives as a surrogate, so that the request refuses that one line by name.
    with io.TextIOWrapper(raw, encoding, "replace" if encoding == "utf-16" else "surrogateescape") as text:
        yield text
