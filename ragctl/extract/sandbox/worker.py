"""The worker process, in which third-party parsers meet the user's files.

A request is one JSON line: `[path, format, options]`. Replies are JSON lines too, never pickles, since
this process handles hostile input: `["blocks", ...]` as often as needed, then one of `["done"]`,
`["skipped", reason]`, `["failed", reason]` and `["unreadable", ...]`. Each reply restarts the parent's clock.
"""

import faulthandler
import json
import os
import signal
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from queue import SimpleQueue

from ragctl.contract.blocks import Block, Kind
from ragctl.extract.limits import MIB, ExtractionError, SkippedError, size_in_words
from ragctl.extract.registry import Format, Options, all_formats
from ragctl.extract.sizing import sized

_BATCH_CHARS = 1 << 15
_PR_SET_PDEATHSIG = 1
_STUCK_SECONDS = 600


def serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints joins stderr in the null device
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.setrecursionlimit(5000)  # pages that never close their tags nest deeply
    _leave_nothing_behind()
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()

    def send(reply: list[object]) -> None:
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.flush()

    send(["ready", os.getpid()])
    while True:
        path, form, options = json.loads(requests.get())
        for reply in _answer(Path(path), all_formats()[form], Options(*options)):
            send(reply)


def _listen(requests: SimpleQueue[bytes]) -> None:
    # A copy, because on Windows a pending read of stdin itself blocks the loading of some DLLs.
    pipe = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for line in pipe:
        requests.put(line)
    os._exit(0)  # the parent is gone, however it went


def _leave_nothing_behind() -> None:
    """No core dump of a document, and no orphan where native code holds the GIL and `_listen` cannot run."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    else:
        threading.Thread(target=_exit_when_stuck, daemon=True).start()


def _exit_when_stuck() -> None:
    while True:  # this timer needs no GIL to fire, while putting it off does
        faulthandler.dump_traceback_later(_STUCK_SECONDS, exit=True)
        time.sleep(1)


def _answer(path: Path, form: Format, options: Options) -> Iterator[list[object]]:
    try:
        with path.open("rb") as file:
            yield from _batches(form.read(file, options), options.max_inflated_bytes)
        yield ["done"]
    except SkippedError as error:
        yield ["skipped", error.reason]
    except ImportError as error:  # a broken installation: the file deserves another try
        yield ["unreadable", f"cannot load its reader: {error}"]
    except Exception as error:
        yield _read_error(path) or ["failed", _reason(error)]


def _batches(blocks: Iterable[Block], max_chars: int) -> Iterator[list[object]]:
    """One ends with each page, message or member (the last two open with a date), and when it is full."""
    batch: list[Block] = []
    page = None
    sent = total = 0
    for block in blocks:
        if block.page != page or block.kind is Kind.DATE or total - sent > _BATCH_CHARS:
            yield ["blocks", *sized(batch)]
            batch, page, sent = [], block.page, total
        batch.append(block)
        total += len(block.text)
        if total > max_chars:
            raise SkippedError(f"inflates past the limit of {size_in_words(max_chars)}")
    yield ["blocks", *sized(batch)]


def _read_error(path: Path) -> list[object] | None:
    """Parsers report a failing disk as a damaged file, and damage as OSError. A plain read tells which."""
    try:
        with path.open("rb") as file:
            while file.read(MIB):
                pass
    except OSError as error:
        return ["unreadable", error.errno, error.strerror, str(path)]
    return None


def _reason(error: Exception) -> str:
    if isinstance(error, ExtractionError):
        return error.reason
    if isinstance(error, MemoryError):
        return "needs more memory than is free"
    if isinstance(error, RecursionError):
        return "nested too deeply"
    detail = " ".join(str(error).lower().split()) or type(error).__name__.lower()
    return f"damaged: {detail:.80}".encode("ascii", "replace").decode()
