"""Runs commands as a user would, and measures the whole process."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from typing import NamedTuple

import psutil

from ragctl.config import FILE_KEYS, Settings
from ragctl.contract.errors import RefusedError

RAGCTL = (sys.executable, "-m", "ragctl")
_POLL_SECONDS = 0.05
_START_SECONDS = 600  # a server may have to build its models
_STOP_SECONDS = 10
_SERVING = re.compile(r"Serving on (.+)\. Ctrl-C")


class Measured(NamedTuple):
    seconds: float
    peak_mb: float
    stdout: bytes


def environment(settings: Settings, home: Path) -> dict[str, str]:
    """For a command that uses the same index and models, but a home, and so a server, of its own."""
    home.mkdir(parents=True, exist_ok=True)
    # JSON's strings, numbers and lists are also TOML's.
    lines = [
        f"{name} = {json.dumps(value, ensure_ascii=False)}\n"
        for name, value in vars(settings).items()
        if name in FILE_KEYS and isinstance(value, str | int | tuple)
    ]
    (home / "config.toml").write_text("".join(lines), "utf-8")
    index = settings.remote or settings.index
    variables = {"HOME": home, "INDEX": index, "MODELS": settings.models, "KEY": settings.key}
    return os.environ | {f"RAGCTL_{name}": str(value) for name, value in variables.items() if value}


def measure(command: Sequence[str | Path], env: dict[str, str] | None = None, stdin: bytes = b"") -> Measured:
    peak, done = 0, Event()

    def watch(process: psutil.Process) -> None:
        nonlocal peak
        with suppress(psutil.Error):
            while not done.wait(_POLL_SECONDS):
                peak = max(peak, process.memory_info().rss)

    started = time.perf_counter()
    with psutil.Popen(list(map(str, command)), env=env, stdin=-1, stdout=-1, stderr=-1) as process:
        Thread(target=watch, args=(process,), daemon=True).start()
        stdout, stderr = process.communicate(stdin)
        seconds = time.perf_counter() - started
        done.set()
    if process.returncode not in (0, 1):
        raise RefusedError("bench_failed", f"A measured command failed: {stderr.decode(errors='replace')}")
    return Measured(seconds, peak / 1e6, stdout)


@contextmanager
def warm_server(env: dict[str, str], *options: str) -> Iterator[tuple[psutil.Process, str]]:
    """`ragctl serve` in an `environment`, once it is ready: its process and its address."""
    log = Path(env["RAGCTL_HOME"], "serve.log")  # a pipe that nobody read could fill, and stall the server
    with log.open("wb") as sink:
        server = subprocess.Popen([*RAGCTL, "serve", *options], env=env, stdout=sink, stderr=sink)
    try:
        deadline = time.monotonic() + _START_SECONDS
        while not (serving := _SERVING.search(log.read_text("utf-8", "replace"))):
            if server.poll() is not None or time.monotonic() > deadline:
                said = log.read_text("utf-8", "replace").strip()
                raise RefusedError("server_failed", "The server under test did not start.", said)
            time.sleep(_POLL_SECONDS)
        yield psutil.Process(server.pid), serving[1]
    finally:
        server.terminate()
        with suppress(subprocess.TimeoutExpired):
            server.wait(_STOP_SECONDS)
        server.kill()
        server.wait()
