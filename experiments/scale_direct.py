"""What each party spends on a chunk when a cluster's workers write to PostgreSQL, and so where scaling would stop."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import psutil

from experiments.scale_postgres import require_empty
from ragctl.bench import corpus
from ragctl.bench.report import Value
from ragctl.contract.errors import RefusedError
from ragctl.contract.events import Progress, Stream, drain
from ragctl.contract.requests import IndexRequest
from ragctl.service import Service
from ragctl.store.postgres.publisher import publishing

NOTE = (
    "Times are of the CPU, for a chunk. The client waits for its own connection, so the two make one ceiling, and "
    "the scheduler another. The rest of the database's work spreads over its cores. It must be on this machine."
)

_TEXTS_IN_A_LONG_FILE = 25
_ROUNDS_WITHOUT_VECTORS = 10  # they are that much quicker
_START_SECONDS = 60


class _Spent(NamedTuple):
    client: float
    its_connection: float
    scheduler: float
    database: float


def run(service: Service, texts: Sequence[str], url: str) -> Stream[list[dict[str, Value]]]:
    require_empty(url)
    service, many = service.under(replace(service.settings, remote=url)), [*texts] * _ROUNDS_WITHOUT_VECTORS
    cases = [(many, 1, False), (many, _TEXTS_IN_A_LONG_FILE, False), (texts, _TEXTS_IN_A_LONG_FILE, True)]
    rows: list[dict[str, Value]] = []
    with (
        tempfile.TemporaryDirectory(prefix="ragctl-") as scratch,
        dask_processes(Path(scratch), service.settings.threads) as (address, scheduler),
    ):
        for number, (some, together, embeds) in enumerate(cases):
            yield Progress("indexing", number, len(cases), "runs")
            folder = Path(scratch, str(number))
            corpus.write_documents(
                folder, ["\n\n".join(some[at : at + together]) for at in range(0, len(some), together)]
            )
            request = IndexRequest((str(folder),), keyword_only=not embeds, cluster=address)
            rows.append({"vectors": embeds, **_measured(service, request, scheduler)})
            with publishing(url, wait=True) as publisher:
                publisher.drop()
    return rows


def _measured(service: Service, request: IndexRequest, scheduler: psutil.Process) -> dict[str, Value]:
    at_stage: dict[str, _Spent] = {}

    def note(event: object) -> None:
        if isinstance(event, Progress) and event.stage not in at_stage:
            at_stage[event.stage] = _spent(scheduler)

    result = drain(service.run(request), note)
    start, end = at_stage["indexing"], at_stage["building the graph"]
    each = _Spent(*((after - before) / result.chunks for before, after in zip(start, end, strict=True)))
    return {
        "chunks": result.chunks,
        "chunks_a_file": result.chunks / result.added,
        **{f"{party}_us": 1e6 * seconds for party, seconds in each._asdict().items()},
        "database_indexes_us": 1e6 * (_spent(scheduler).database - end.database) / result.chunks,
        "ceiling_chunks_s": round(1 / max(each.client + each.its_connection, each.scheduler)),
    }


def _spent(scheduler: psutil.Process) -> _Spent:
    servers, oldest_transaction = 0.0, (time.time(), 0.0)
    for process in psutil.process_iter(["name", "cmdline", "create_time"]):
        if process.info["name"] == "postgres":
            with suppress(psutil.Error):
                servers += (seconds := sum(process.cpu_times()[:4]))  # with its children that have ended
                if "in transaction" in " ".join(process.info["cmdline"] or ()):
                    oldest_transaction = min(oldest_transaction, (process.info["create_time"], seconds))
    return _Spent(time.process_time(), oldest_transaction[1], sum(scheduler.cpu_times()[:2]), servers)


@contextmanager
def dask_processes(folder: Path, workers: int) -> Iterator[tuple[str, psutil.Process]]:
    """`dask scheduler` and `dask worker` on loopback: the scheduler's address, and its process."""
    meeting = folder / "scheduler.json"
    # With any other host, Dask looks for its address on the network.
    shared = (
        f"--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0 --scheduler-file {meeting.name}"
    )
    commands = ["scheduler --port 0", *["worker --nthreads 1 --local-directory ."] * workers]
    with ExitStack() as stack, (folder / "dask.log").open("wb") as log:
        processes = []
        for command in commands:
            line = [sys.executable, "-m", "dask", *command.split(), *shared.split()]
            processes.append(stack.enter_context(subprocess.Popen(line, cwd=folder, stdout=log, stderr=log)))
            stack.callback(processes[-1].terminate)
        deadline = time.monotonic() + _START_SECONDS
        while (said := Path(log.name).read_text("utf-8", "replace")).count("Registered to") < workers:
            if time.monotonic() > deadline or any(process.poll() is not None for process in processes):
                raise RefusedError("server_failed", "The cluster under test did not start.", said[-2000:])
            time.sleep(0.1)
        yield json.loads(meeting.read_bytes())["address"], psutil.Process(processes[0].pid)
