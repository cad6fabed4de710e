"""The parent's side of the worker process: starts it, relays its blocks, and kills it at a limit."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Generator
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from ragctl.contract.blocks import Block, Cell, Kind, Record, RowRole, Table, types_from
from ragctl.extract.limits import FailedError, Limits, SkippedError, size_in_words
from ragctl.extract.registry import Format, Options

_TICK_SECONDS = 0.05
_START_SECONDS = 60.0
# Not multiprocessing, which would import the caller's main module again. The path finds an uninstalled clone.
_BOOT = "import sys; sys.path.append(sys.argv[1]); from ragctl.extract.sandbox.worker import serve; serve()"
_WINDOWS_CTRL_C = 0xC000013A


class Worker:
    def __init__(self, limits: Limits) -> None:
        self.busy = False
        self._limits = limits
        self._seconds_left = _START_SECONDS
        self._waiting = False
        self._killed_for: str | None = None
        self._usage: psutil.Process | None = None
        self._stopped = threading.Event()
        started: Future[subprocess.Popen[bytes]] = Future()
        threading.Thread(target=self._watch, args=(started,), name="extract-watchdog", daemon=True).start()
        try:
            self._process = started.result()
            assert self._process.stdin
            assert self._process.stdout
            self._requests, self._replies = self._process.stdin, self._process.stdout
            # The worker names itself: in a Windows virtual environment our child is only its launcher.
            self._usage = psutil.Process(self._receive()[1])
        except BaseException as error:
            self._stopped.set()
            if isinstance(error, FailedError | psutil.Error):  # no fault of the file's
                self.stop()
                raise ChildProcessError("the process that reads documents did not start") from error
            raise

    @property
    def alive(self) -> bool:
        return not self._stopped.is_set() and self._process.poll() is None

    def read(self, path: Path, form: Format, options: Options) -> Generator[Block, None, None]:
        self.busy, self._seconds_left = True, self._limits.seconds
        try:
            self._requests.write(json.dumps([str(path.absolute()), form.name, options]).encode() + b"\n")
            self._requests.flush()
            while True:
                verb, *details = self._receive()
                if verb != "blocks":
                    break
                self._seconds_left = self._limits.seconds
                yield from (_block(*fields) for fields in details)
            # What one file left allocated must not count against the next.
            if self._memory() > self._limits.memory_bytes // 2:
                self.stop()
        except BaseException:  # closing the iterator early, too: the rest of the reply is on its way
            self.stop()
            raise
        finally:
            self.busy = False
        if verb != "done":
            raise {"skipped": SkippedError, "failed": FailedError, "unreadable": OSError}[verb](*details)

    def stop(self) -> None:
        self._stopped.set()
        self._process.kill()
        self._process.wait()
        self._replies.close()
        with suppress(OSError):  # a request may be left in the buffer
            self._requests.close()

    def _receive(self) -> Any:
        self._waiting = True
        line = self._replies.readline()
        self._waiting = False
        if line.endswith(b"\n"):
            return json.loads(line)
        status = self._process.wait()
        if self._killed_for:
            raise FailedError(self._killed_for)
        if status in (-signal.SIGINT, -signal.SIGTERM, _WINDOWS_CTRL_C):  # a shutdown, not this file's doing
            raise InterruptedError("reading was interrupted")
        raise FailedError(f"crashed the reader ({'signal' if status < 0 else 'exit status'} {abs(status)})")

    def _watch(self, started: Future[subprocess.Popen[bytes]]) -> None:
        # Linux kills the worker when the thread that started it ends, so this one starts it.
        try:
            process = _spawn()
        except OSError as error:
            started.set_exception(error)
            return
        started.set_result(process)
        while not self._stopped.wait(_TICK_SECONDS) and process.poll() is None:
            # Ticks, not the clock: neither a slow consumer nor a suspended laptop uses up the time.
            if self._waiting:
                self._seconds_left -= _TICK_SECONDS
            if reason := self._limit_passed():
                self._killed_for = reason
                break
        self._stopped.set()
        process.kill()

    def _limit_passed(self) -> str | None:
        if self._memory() > self._limits.memory_bytes:
            return f"needs more than {size_in_words(self._limits.memory_bytes)} of memory"
        if self._waiting and self._seconds_left < 0:
            return f"timed out after {self._limits.seconds:g} seconds"
        return None

    def _memory(self) -> int:
        with suppress(psutil.Error):
            return self._usage.memory_info().rss if self._usage else 0
        return 0


def _block(kind: str, text: str, lines: Any, *rest: Any) -> Block:
    block = Block(Kind(kind), text, lines and tuple(lines), *rest)
    if not rest[-1]:
        return block
    (columns, caption, sheet, transposed, types), cells, position, rows, role, inherited = rest[-1]
    table = Table(tuple(columns), caption, sheet, transposed, types_from(types))
    cells = tuple(Cell(*cell) for cell in cells)
    return block._replace(record=Record(table, cells, position, tuple(rows), RowRole(role), tuple(inherited)))


def _spawn() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _BOOT, str(Path(__file__).parents[3])],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        cwd=Path(sys.executable).parent,  # so that "." in PYTHONPATH is not the user's folder
        env={**os.environ, "ORT_DISABLE_TELEMETRY": "1", "OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,  # Ctrl-C is the parent's to handle
    )
