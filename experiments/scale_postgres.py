"""A copy in PostgreSQL beside the local index that it is of: publishing, searching, and one edited file."""

import subprocess
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median

import numpy as np

from experiments import synthetic
from ragctl.bench import metrics
from ragctl.bench.datasets import Dataset
from ragctl.bench.processes import RAGCTL, environment, measure
from ragctl.bench.report import Value
from ragctl.contract.errors import RefusedError
from ragctl.contract.events import Progress, Stream, drain
from ragctl.contract.passages import Effort
from ragctl.contract.requests import Mode, QueryRequest
from ragctl.models import Role
from ragctl.search.retriever import CANDIDATES
from ragctl.service import Service
from ragctl.store.postgres.publisher import publishing

Rows = list[dict[str, Value]]

_QUERIES = 40
_EDITS = 5
_TOP = 10
_ROUNDING = 1e-3  # of a cosine in half precision
_INTERRUPTED_CHUNKS = 0.002  # of the index's


def run(service: Service, dataset: Dataset, url: str, most: int) -> Stream[Rows]:
    """At a tenth of `most` chunks, and then at `most`, which stay in the database."""
    require_empty(url)
    texts = [question.text for question in dataset.questions[:_QUERIES]]
    upkeep, searches = Rows(), Rows()
    for count in (max(most // 10, 1), most):
        with publishing(url, wait=True) as publisher:
            publisher.drop()
        local = yield from synthetic.index_of(service, dataset, count)
        shared = local.under(replace(local.settings, remote=url))
        env = environment(local.settings, local.settings.index.parent)
        yield Progress("publishing", 0, None, "chunks")
        first = measure([*RAGCTL, "publish", url], env)
        searches += [{"chunks": count, **row} for row in (yield from compared(local, shared, texts))]
        index_s, publish_s = _edit_seconds(local, url, env)
        upkeep.append(
            {
                "chunks": count,
                "publish_s": first.seconds,
                "publisher_peak_mb": first.peak_mb,
                "edit_index_s": index_s,
                "edit_publish_s": publish_s,
                **_beside_a_publish(local, shared, dataset, env, int(count * _INTERRUPTED_CHUNKS)),
            }
        )
    return upkeep + searches


def require_empty(url: str) -> None:
    with publishing(url, wait=False) as publisher:
        publisher.prepare()
        if publisher.state():
            hint = "Give the URL of an empty database."
            raise RefusedError(
                "bench_failed", f"{publisher.name} has an index, which this would replace.", hint
            )


def compared(local: Service, shared: Service, texts: Sequence[str]) -> Stream[Rows]:
    plain = QueryRequest(texts[0], _TOP, rerank=False)
    year = str(synthetic.YEARS[0])
    kinds = {
        "keyword": replace(plain, mode=Mode.KEYWORD),
        "vector": replace(plain, mode=Mode.VECTOR),
        "hybrid": plain,
        "hybrid, in a hundredth of the folders": replace(plain, path=(synthetic.folder_of(local, 0),)),
        "hybrid, in a tenth of the years": replace(plain, since=year, until=year),
    }
    recalls = {"vector": (yield from _recalls(local, shared, texts))}
    rows: Rows = []
    for name, kind in kinds.items():
        seconds, agreement = defaultdict(list), []
        for done, text in enumerate(texts):
            yield Progress(name, done, len(texts), "queries")
            hits = []
            for side in (local, shared):  # in turns, so that drift in the machine meets both
                started = time.perf_counter()
                hits.append({hit.text for hit in drain(side.run(replace(kind, text=text))).hits})
                seconds[side is shared].append(time.perf_counter() - started)
            agreement.append(len(hits[0] & hits[1]) / len(hits[0]) if hits[0] else float(not hits[1]))
        here, there = recalls.get(name, (None, None))
        rows.append(
            {
                "search": name,
                "local_ms": 1000 * median(seconds[False]),
                "postgres_ms": 1000 * median(seconds[True]),
                "postgres_p95_ms": 1000 * metrics.percentile(seconds[True], 0.95),
                "ratio": median(seconds[True]) / median(seconds[False]),
                "same_hits": fmean(agreement),
                "local_recall@10": here,
                "postgres_recall@10": there,
            }
        )
    return rows


def _recalls(local: Service, shared: Service, texts: Sequence[str]) -> Stream[list[float]]:
    """Against an exact search, of the best ten among as many candidates as a query asks for."""
    embedder = local.loaded.embedder((yield from local.model(Role.EMBEDDER, local.embedder_name())))
    queries = np.array([embedder.embed_query(text) for text in texts])
    with local.local.snapshot() as snapshot:
        cosines = queries @ synthetic.unit_length(snapshot.distinct_vectors()[1]).T
    top = min(_TOP, cosines.shape[1])
    tenths = np.partition(cosines, -top)[:, -top] - _ROUNDING
    recalls = []
    for side in (local, shared):
        with side.searchable.snapshot() as snapshot:
            found = [
                list(snapshot.nearest(query, CANDIDATES, Effort().expansion).values()) for query in queries
            ]
        recalls.append(
            fmean(fmean(np.array(own[:top]) >= least) for own, least in zip(found, tenths, strict=True))
        )
    return recalls


def _edit_seconds(local: Service, url: str, env: dict[str, str]) -> list[float]:
    note, rounds = _notes(local) / "note.txt", []
    for _ in range(1 + _EDITS):
        note.write_text(f"A note edited at {time.time()}.")
        commands = ("index", str(note.parent)), ("publish", url)
        rounds.append([measure([*RAGCTL, *command], env).seconds for command in commands])
    return [median(seconds) for seconds in zip(*rounds[1:], strict=True)]


def _beside_a_publish(
    local: Service, shared: Service, dataset: Dataset, env: dict[str, str], sections: int
) -> dict[str, Value]:
    """Hybrid searches while a long file is published. That run is killed, and the next one finishes it."""
    texts, long = list((dataset.documents or {}).values()), _notes(local) / "long.md"
    long.write_text(
        "".join(f"# {time.time()} {n}\n\n{texts[n % len(texts)][:300]}\n\n" for n in range(sections))
    )
    measure([*RAGCTL, "index", long.parent], env)
    publish = [*RAGCTL, "publish", str(shared.settings.remote)]

    def search(number: int) -> float:
        started, question = time.perf_counter(), dataset.questions[number % len(dataset.questions)]
        drain(shared.run(QueryRequest(question.text, _TOP, rerank=False)))
        return time.perf_counter() - started

    def searches_beside(seconds: float) -> list[float]:
        taken: list[float] = []
        with subprocess.Popen(publish, env=env, stdout=subprocess.DEVNULL) as publisher:
            while not taken or (publisher.poll() is None and sum(taken) < seconds):
                taken.append(search(len(taken)))
            publisher.kill()
        return taken

    meanwhile = searches_beside(2.0)
    afterwards = list(map(search, range(_TOP)))
    meanwhile += searches_beside(np.inf)
    long.unlink()
    measure([*RAGCTL, "index", long.parent], env)
    return {"beside_a_publish_ms": 1000 * median(meanwhile), "after_a_kill_ms": 1000 * median(afterwards)}


def _notes(local: Service) -> Path:
    folder = local.settings.index.parent.with_name(f"{local.settings.index.parent.name}-notes")
    folder.mkdir(exist_ok=True)
    return folder
