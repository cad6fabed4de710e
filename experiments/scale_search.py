"""Vector search, and an edit of one file, in a large local index."""

import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean, median
from typing import TypeVar

import numpy as np

from experiments import synthetic
from ragctl.bench.datasets import Dataset
from ragctl.bench.processes import RAGCTL, environment, measure
from ragctl.bench.report import Value
from ragctl.contract.events import Progress, Stream
from ragctl.contract.passages import Effort
from ragctl.contract.requests import IndexRequest
from ragctl.models import Role
from ragctl.service import Service

_QUERIES = 50
_EXACT_SCANS = 3  # each reads the whole database
_EDITS = 5
_TOP = 10
_ROUNDING = 1e-6

_Result = TypeVar("_Result")


def run(service: Service, dataset: Dataset, count: int) -> Stream[list[dict[str, Value]]]:
    service = yield from synthetic.index_of(service, dataset, count)
    folder = service.settings.index.parent
    embedder = service.loaded.embedder((yield from service.model(Role.EMBEDDER, service.embedder_name())))
    texts = [question.text for question in dataset.questions[:_QUERIES]]
    recalls, graph_s, exact_s, memory_s = (list[float]() for _ in range(4))
    with service.local.snapshot() as snapshot:
        stored = synthetic.unit_length(snapshot.distinct_vectors()[1])
        top = min(_TOP, len(stored))
        for query in map(embedder.embed_query, texts):
            yield Progress("searching", len(recalls), len(texts), "queries")
            snapshot.nearest(query, 1, 1)  # maps the graph
            found = _timed(graph_s, snapshot.nearest, query, top, Effort().expansion)
            best = _timed(memory_s, lambda q: np.partition(stored @ q, -top)[-top:], query)
            recalls.append(sum(cosine >= best.min() - _ROUNDING for cosine in found.values()) / top)
            if len(exact_s) < _EXACT_SCANS:
                _timed(exact_s, snapshot.nearest, query, top, None)
        graph = snapshot.graph()
    batch = "\n".join(" ".join(text.split()) for text in texts).encode()
    queries = measure(
        [*RAGCTL, "query", "--batch", "-", "--mode", "vector"], environment(service.settings, folder), batch
    )

    (folder / "added").mkdir(exist_ok=True)
    note = folder / "added" / f"note-{time.time_ns()}.txt"
    note.write_text(f"A note written at {time.time()}.")
    started = time.perf_counter()
    yield from service.run(IndexRequest((str(note.parent),)))
    added_s = time.perf_counter() - started
    edit_s, small_edit_s = _edit_seconds(service, note, folder)
    with service.local.snapshot() as snapshot:
        kept = snapshot.graph() == graph
    return [
        {
            "chunks": count,
            "recall@10": fmean(recalls),
            "search_ms": 1000 * median(graph_s),
            "exact_scan_ms": 1000 * median(exact_s),
            "fp32_in_memory_scan_ms": 1000 * median(memory_s),
            "query_peak_mb": queries.peak_mb,
            "add_one_file_s": added_s,
            "edit_one_file_s": edit_s,
            "edit_in_a_small_index_s": small_edit_s,
            "graph_kept": kept,
        }
    ]


def _edit_seconds(service: Service, note: Path, home: Path) -> list[float]:
    """A whole `index` after one edit, in turns with an index that holds that folder alone."""
    small = service.settings.at(home / "small")
    environments = [environment(settings, home) for settings in (service.settings, small)]
    rounds = []
    for _ in range(1 + _EDITS):
        note.write_text(f"A note edited at {time.time()}.")
        rounds.append([measure([*RAGCTL, "index", str(note.parent)], env).seconds for env in environments])
    return [median(seconds) for seconds in zip(*rounds[1:], strict=True)]


def _timed(seconds: list[float], call: Callable[..., _Result], *arguments: object) -> _Result:
    started = time.perf_counter()
    result = call(*arguments)
    seconds.append(time.perf_counter() - started)
    return result
