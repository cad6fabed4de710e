"""A document on stdin. It and an index of it live in a private temporary folder, for as long as the command."""

import os
import signal
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from ragctl.cli.session import Session
from ragctl.contract.errors import InputError
from ragctl.contract.fields import DocumentRow, ExtractResult
from ragctl.contract.requests import ExtractRequest, Request, SummarizeRequest
from ragctl.contract.results import AskResult, Citation, Hit
from ragctl.extract.limits import MIB, Limits, size_in_words
from ragctl.extract.nameless import suffix_for
from ragctl.extract.registry import HEAD_BYTES

PATH_SHOWN = "<stdin>"

_Source = TypeVar("_Source", Hit, Citation)


class _PipedSession(Session):
    def run(self, request: Request, on_part: Callable[[Any], None] | None = None) -> Any:
        if isinstance(request, ExtractRequest):
            found: ExtractResult = super().run(request, on_part and (lambda row: on_part(_unplaced_row(row))))
            failed = [replace(problem, path=PATH_SHOWN) for problem in found.failed]
            return replace(found, rows=list(map(_unplaced_row, found.rows)), failed=failed)
        result: AskResult = super().run(request, on_part)
        return replace(
            result,
            question=f"Summarise {PATH_SHOWN}" if isinstance(request, SummarizeRequest) else result.question,
            citations=_unplaced(result.citations),
            conflicts=_unplaced(result.conflicts),
            evidence=_unplaced(result.evidence),
            nearest=_unplaced(result.nearest),
        )


@contextmanager
def piped(session: Session, pipe: BinaryIO, name: str | None) -> Iterator[tuple[Session, str]]:
    """A session on an empty index, and the path at which the document now is. `name` tells its format."""
    if name is not None and (Path(name).name != name or name.startswith(".") or not name):
        raise InputError(
            "bad_option", f"--stdin-name is {name!r}.", "Give a file's name, such as prices.csv."
        )
    settings = session.settings
    with _terminable(), tempfile.TemporaryDirectory(prefix="ragctl-", ignore_cleanup_errors=True) as made:
        folder = Path(made).resolve()
        (folder / "document").mkdir()
        limit = settings.max_file_mb * MIB if settings.max_file_mb else Limits.max_bytes
        file = _saved(pipe, folder / "document", name, limit)
        settings = replace(settings.at(folder / "index"), key=None, is_piped=True)
        yield _PipedSession(settings, as_json=session.as_json, quiet=session.quiet), os.fspath(file)


def _saved(pipe: BinaryIO, folder: Path, name: str | None, limit: int) -> Path:
    with pipe:
        if not (piece := pipe.read(HEAD_BYTES)):
            raise InputError(
                "empty_input", "Nothing was piped in.", "Try: cat FILE | ragctl ask --from - QUESTION"
            )
        file = folder / (name or f"stdin{suffix_for(piece)}")
        with file.open("wb") as copy:
            while piece:
                copy.write(piece)
                if copy.tell() > limit:
                    raise InputError(
                        "input_too_large",
                        f"The piped document is larger than the limit of {size_in_words(limit)}.",
                        "Raise max_file_mb in config.toml.",
                    )
                piece = pipe.read(MIB)
    return file


@contextmanager
def _terminable() -> Iterator[None]:
    """`kill` and a closed terminal act as Ctrl-C, so that the folder is still removed."""
    with ExitStack() as stack:
        for number in (found for found in signal.Signals if found.name in ("SIGTERM", "SIGHUP")):
            if signal.getsignal(number) == signal.SIG_DFL:  # and not ignored, as under nohup
                stack.callback(signal.signal, number, signal.signal(number, signal.default_int_handler))
        yield


def _unplaced(sources: list[_Source]) -> list[_Source]:
    return [replace(source, path=PATH_SHOWN, id="", file_id="") for source in sources]


def _unplaced_row(row: DocumentRow) -> DocumentRow:
    cells = {name: replace(cell, citations=_unplaced(cell.citations)) for name, cell in row.fields.items()}
    return DocumentRow(PATH_SHOWN, cells)
