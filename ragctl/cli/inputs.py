"""Where queries come from: an argument, stdin, or a batch of lines."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TextIO

import webencodings

from ragctl.cli import terminal
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session
from ragctl.contract.errors import InputError, RagctlError
from ragctl.contract.requests import MAX_QUERY_CHARS, Request


def single(argument: str | None) -> str:
    if argument != "-":
        return argument or ""
    with _opened("-") as stdin:
        return _trimmed(stdin.read(MAX_QUERY_CHARS + 4))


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
        for line in lines if file == "-" else io.StringIO(lines.read().removeprefix("\ufeff").rstrip()):
            try:
                terminal.say_json(session.run(request_for(_trimmed(line))))
            except RagctlError as error:
                terminal.say_json(error)
                code = ExitCode.PARTLY_DONE
    return code


def _trimmed(text: str) -> str:
    return text.removeprefix("\ufeff").strip()


@contextmanager
def _opened(file: str) -> Iterator[TextIO]:
    try:
        raw = open(sys.stdin.fileno(), "rb", closefd=False) if file == "-" else open(file, "rb")  # noqa: SIM115
    except OSError as error:
        raise InputError("bad_path", f"Cannot read {file}: {error.strerror}.", "Check the path.") from error
    encoding = webencodings.decode(raw.peek(), "utf-8")[1].name
    # A bad byte survives as a surrogate, so that the request refuses that one line by name.
    with io.TextIOWrapper(raw, encoding, "surrogateescape" if encoding == "utf-8" else "replace") as text:
        yield text
