"""Where queries come from: the command's words, stdin, or a batch of lines."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import TextIO

from ragctl.cli import terminal
from ragctl.cli.exits import ExitCode
from ragctl.cli.session import Session
from ragctl.contract.errors import InputError, RagctlError
from ragctl.contract.requests import MAX_QUERY_CHARS, Request, Turn, exchange
from ragctl.host.charset import unicode_of

MAX_JSON_LINE_CHARS = 1_000_000
_SLACK = 64  # for a byte order mark, a line's end and stray spaces, which are not part of the query
_JSON_LINE = '{"question": "...", "history": [{"question": "...", "answer": "..."}]}'


def single(words: Sequence[str] | None) -> str:
    if list(words or ()) != ["-"]:
        return " ".join(words or ())
    with _opened("-") as stdin:
        return trimmed(stdin.read(MAX_QUERY_CHARS + _SLACK))


def run_batch(
    session: Session, file: str, request_for: Callable[[str], Request], limit: int = MAX_QUERY_CHARS
) -> ExitCode:
    """Answer each line as it arrives, so that a script can keep the pipe open and converse."""
    code = ExitCode.DONE
    for line in lines(file, limit):
        try:
            outcome = session.run(request_for(trimmed(line, limit)))
        except RagctlError as error:
            outcome, code = error, ExitCode.PARTLY_DONE
        terminal.say_json(outcome)
    return code


def lines(file: str, limit: int = MAX_QUERY_CHARS) -> Iterator[str]:
    """Each line, for `trimmed`. Of one past the limit only the start is ever held."""
    with _opened(file) as text:
        found = _cut_lines(text, limit + _SLACK)
        yield from found if file == "-" else _without_last_blanks(found)


def trimmed(text: str, limit: int = MAX_QUERY_CHARS) -> str:
    if len(text) >= limit + _SLACK:
        raise InputError("query_too_long", f"The input has over {limit:,} characters.", "Shorten it.")
    return text.removeprefix("\ufeff").strip()


def is_pipe(source: str) -> bool:
    """Stdin, or what a shell's `<(command)` gives."""
    return source in ("-", "/dev/stdin") or (os.path.exists(source) and Path(source).is_fifo())


def require_pipe_for(name: str | None, source: str | None) -> None:
    if name is not None and not (source and is_pipe(source)):
        raise InputError("usage", "--stdin-name names a piped document, and there is none.", "Leave it out.")


def document(session: Session, source: str, name: str | None) -> AbstractContextManager[tuple[Session, str]]:
    """The session in which to read a file, a folder or a pipe, and its absolute path."""
    if not is_pipe(source):
        return nullcontext((session, os.path.abspath(os.path.expanduser(source))))
    from ragctl.cli.piped import piped

    return piped(session, open_bytes(source), name)


def open_bytes(file: str) -> io.BufferedReader:
    if file == "-" and sys.stdin is None:
        raise InputError("bad_path", "Cannot read stdin: it is closed.", "Pipe something in.")
    if file == "-" and sys.stdin.isatty():  # or it would seem to hang
        end = "Ctrl-Z and Enter" if sys.platform == "win32" else "Ctrl-D"
        terminal.tell(f"Reading from the keyboard. End with {end}.")
    try:
        return open(sys.stdin.fileno(), "rb", closefd=False) if file == "-" else open(file, "rb")
    except OSError as error:
        raise InputError("bad_path", f"Cannot read {file}: {error.strerror}.", "Check the path.") from error


def require_batch_alone(words: Sequence[str] | None, *, opens: bool) -> None:
    if words:
        raise InputError("usage", "--batch takes its lines from FILE.", "Leave out the argument.")
    if opens:
        raise InputError("usage", "--open is for one question.", "Leave it out, or --batch.")


def conversation_in(line: str) -> tuple[str, tuple[Turn, ...]]:
    """The question of a --jsonl line, and the turns before it. Other fields are the caller's own."""
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        cause = f"is not JSON: {error.msg} at column {error.colno}" if line else "is empty"
        raise _bad_line(f"The line {cause}.") from None
    except (ValueError, RecursionError) as error:
        raise _bad_line(f"The line is not JSON: {error}.") from None
    if not isinstance(record, dict) or not isinstance(question := record.get("question"), str):
        raise _bad_line('The line has no string under "question".')
    history, turns = record.get("history") or [], list[Turn]()
    for earlier in history if isinstance(history, list) else [history]:
        match earlier:
            # An abstention's answer is null, and a script hands it back as it came.
            case {"question": str(asked)} if isinstance(answer := earlier.get("answer") or "", str):
                turns += exchange(asked, answer)
            case _:
                raise _bad_line('The line\'s "history" is not a list of questions and answers.')
    return question.strip(), tuple(turns)


def _bad_line(message: str) -> InputError:
    return InputError("bad_line", message, f"Write each line as {_JSON_LINE}")


def _cut_lines(text: TextIO, most: int) -> Iterator[str]:
    while line := text.readline(most):
        yield line
        while line and not line.endswith("\n"):
            line = text.readline(1 << 16)


def _without_last_blanks(found: Iterator[str]) -> Iterator[str]:
    """Editors leave blank lines at the end of a file."""
    blanks = 0
    for line in found:
        if line.removeprefix("\ufeff").strip():
            yield from ("" for _ in range(blanks))
            yield line
            blanks = 0
        else:
            blanks += 1


@contextmanager
def _opened(file: str) -> Iterator[TextIO]:
    raw = open_bytes(file)
    encoding = unicode_of(raw.peek())
    # A bad byte survives as a surrogate, so that the request refuses that one line by name.
    with io.TextIOWrapper(raw, encoding, "surrogateescape" if encoding == "utf-8" else "replace") as text:
        yield text
