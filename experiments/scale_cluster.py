"""Indexing on a Dask cluster of this machine against a local run, on the same number of cores."""

import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import psutil

from ragctl.bench import corpus
from ragctl.bench.processes import RAGCTL, environment, measure
from ragctl.bench.report import Value
from ragctl.config import Settings
from ragctl.contract.errors import missing_extra
from ragctl.contract.events import Progress, Stream

try:
    import distributed
except ImportError as error:
    raise missing_extra("cluster", "--part cluster") from error

NOTE = "A ceiling is chunks for each second of CPU time in that one process, which no number of workers can pass."

_ROUNDS = 3


class _Run(NamedTuple):
    chunks: int
    seconds: float
    peak_mb: float
    client_cpu_s: float
    scheduler_cpu_s: float


def run(settings: Settings, texts: Sequence[str]) -> Stream[list[dict[str, Value]]]:
    rows: list[dict[str, Value]] = []
    with tempfile.TemporaryDirectory(prefix="ragctl-") as scratch:
        documents = Path(scratch, "documents")
        corpus.write_documents(documents, list(texts))
        for cores in sorted({1, settings.threads}):
            own, pairs = replace(settings, threads=cores), []
            with _confined_to(cores), loopback_cluster(Path(scratch), cores) as cluster:
                address = cluster.scheduler_address
                for number in range(_ROUNDS):  # in turns, so that drift in the machine meets both
                    yield Progress(f"indexing on {cores} core(s)", number, _ROUNDS, "rounds")
                    pairs.append((_indexed(own, documents), _indexed(own, documents, "--cluster", address)))
            rows.append({"workers": cores, **_compared(pairs)})
    return rows


def _compared(pairs: Sequence[tuple[_Run, _Run]]) -> dict[str, Value]:
    here, there = (_Run(*map(median, zip(*runs, strict=True))) for runs in zip(*pairs, strict=True))
    return {
        "chunks": there.chunks,
        "local_s": here.seconds,
        "cluster_s": there.seconds,
        "ratio": median(cluster.seconds / local.seconds for local, cluster in pairs),
        "client_peak_mb": there.peak_mb,
        # Windows does not count a child's time.
        "committer_ceiling_chunks_s": there.chunks / there.client_cpu_s if there.client_cpu_s else None,
        "scheduler_ceiling_chunks_s": there.chunks / there.scheduler_cpu_s,
    }


def _indexed(settings: Settings, documents: Path, *options: str) -> _Run:
    with tempfile.TemporaryDirectory(dir=documents.parent) as folder:
        env = environment(settings.at(Path(folder, "index")), Path(folder, "home"))
        own, children = time.process_time(), sum(os.times()[2:4])
        done = measure([*RAGCTL, "index", documents, "--json", *options], env)
        spent = sum(os.times()[2:4]) - children, time.process_time() - own
    return _Run(json.loads(done.stdout)["chunks"], done.seconds, done.peak_mb, *spent)


def loopback_cluster(
    folder: Path, workers: int, protocol: str = "tcp", **options: Any
) -> distributed.LocalCluster:
    """Its scheduler is in this process."""
    # Any other host, or threads in place of processes, makes Dask look for its address on the network.
    return distributed.LocalCluster(
        host="127.0.0.1",
        protocol=protocol,
        processes=True,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        n_workers=workers,
        threads_per_worker=1,
        local_directory=str(folder),
        **options,
    )


@contextmanager
def _confined_to(cores: int) -> Iterator[None]:
    """Or the client and the scheduler would work on cores that the local run is not given. macOS cannot do it."""
    affinity: Callable[..., list[int]] = getattr(psutil.Process(), "cpu_affinity", lambda *_: [])
    before = affinity()
    affinity(before[:cores])
    try:
        yield
    finally:
        affinity(before)
