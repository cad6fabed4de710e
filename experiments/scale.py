"""How indexing and search hold up as a collection grows: many chunks, many files, ten times the text."""

import json
import shutil
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from experiments import scale_private, scale_search, synthetic
from ragctl.bench import corpus
from ragctl.bench.datasets import Dataset
from ragctl.bench.processes import RAGCTL, environment, measure
from ragctl.bench.report import Report, Value
from ragctl.contract.events import Progress, Stream
from ragctl.models import Role
from ragctl.service import Service

Rows = list[dict[str, Value]]

_FILES_A_FOLDER = 100
_DISTINCT_FILES = 200  # only the walk is timed, so copies serve and spare the embedding
_ROUNDS = 5


def run(
    service: Service,
    dataset: Dataset,
    parts: Sequence[str],
    chunks: int,
    files: int,
    documents: int,
    url: str | None,
) -> Stream[Report]:
    yield from service.model(Role.EMBEDDER)
    texts = list((dataset.documents or {}).values())
    rows: Rows = []
    if "search" in parts:
        rows += yield from scale_search.run(service, dataset, chunks)
    if "reindex" in parts:
        rows += yield from _unchanged_reindex(service, texts, files)
    if "growth" in parts:
        rows += yield from _growth(service, texts, documents)
    notes = [synthetic.NOTE] * ("search" in parts or "postgres" in parts)
    if url and "postgres" in parts:
        from experiments import scale_postgres

        rows += yield from scale_postgres.run(service, dataset, url, chunks)
    if url and "cluster" in parts:
        from experiments import scale_direct

        rows += yield from scale_direct.run(service, texts[:documents], url)
        notes.append(scale_direct.NOTE)
    elif "cluster" in parts:
        from experiments import scale_cluster

        rows += yield from scale_cluster.run(service.settings, texts[:documents])
        notes.append(scale_cluster.NOTE)
    if "private" in parts:
        rows += yield from scale_private.run(service, dataset)
    return Report("scale", rows, {"dataset": dataset.name}, notes)


def _unchanged_reindex(service: Service, texts: Sequence[str], count: int) -> Stream[Rows]:
    folder = service.settings.home / "bench" / f"files-{count}"
    tree, env = folder / "tree", environment(service.settings.at(folder / "index"), folder)
    if not (folder / "written").exists():
        for number, text in enumerate(islice(cycle(texts[:_DISTINCT_FILES]), count)):
            path = tree / str(number // _FILES_A_FOLDER) / f"{number}.md"
            if number % _FILES_A_FOLDER == 0:
                path.parent.mkdir(parents=True, exist_ok=True)
                yield Progress("writing", number, count, "files")
            path.write_bytes(text[:200].encode())
        (folder / "written").touch()
        time.sleep(2.5)  # a file younger than two seconds is hashed again on the next run
    measure([*RAGCTL, "index", tree], env)
    find = shutil.which("find") if sys.platform == "linux" else None
    ours, theirs = [], []
    for number in range(_ROUNDS):
        yield Progress("reindexing", number, _ROUNDS, "rounds")
        ours.append(measure([*RAGCTL, "index", "--json"], env))
        theirs += [measure([find, tree, "-type", "f", "-printf", r"%p %s %T@\n"]).seconds] if find else []
    seconds = median(run.seconds for run in ours)
    return [
        {
            "unchanged_files": json.loads(ours[-1].stdout)["unchanged"],
            "reindex_s": seconds,
            "find_s": median(theirs) if theirs else None,
            "ratio": seconds / median(theirs) if theirs else None,
            "peak_mb": max(run.peak_mb for run in ours),
        }
    ]


def _growth(service: Service, texts: Sequence[str], most: int) -> Stream[Rows]:
    """A tenth of the documents, then all of them, each into a fresh index."""
    rows: Rows = []
    most = min(most, len(texts))
    for count in (max(most // 10, 1), most):
        yield Progress("indexing", len(rows), 2, "sizes")
        with tempfile.TemporaryDirectory(prefix="ragctl-") as scratch:
            folder = Path(scratch)
            corpus.write_documents(folder / "documents", list(texts[:count]))
            env = environment(service.settings.at(folder / "index"), folder / "home")
            keyword = measure([*RAGCTL, "index", "--keyword-only", folder / "documents"], env)
            vectors = measure([*RAGCTL, "index", "--json"], env)
        chunks = json.loads(vectors.stdout)["chunks"]
        rows.append(
            {
                "documents": count,
                "chunks": chunks,
                "keyword_s": keyword.seconds,
                "embedding_s": vectors.seconds,
                "keyword_share": keyword.seconds / vectors.seconds,
                "chunks_s": chunks / (keyword.seconds + vectors.seconds),
                "peak_mb": max(keyword.peak_mb, vectors.peak_mb),
            }
        )
    return rows
