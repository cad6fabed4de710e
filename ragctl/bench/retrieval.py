"""Scores search against judged queries, for each mode."""

import time
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean, median

from ragctl.bench import corpus, metrics
from ragctl.bench.datasets import Dataset
from ragctl.bench.report import Report, Value
from ragctl.contract.errors import InputError
from ragctl.contract.events import Progress, Stream, drain
from ragctl.contract.requests import Mode, PublishRequest, QueryRequest
from ragctl.service import Service

SEARCHES = {
    "keyword": (Mode.KEYWORD, False),
    "vector": (Mode.VECTOR, False),
    "hybrid": (Mode.HYBRID, False),
    "reranked": (Mode.HYBRID, True),
}
_CHUNKS = 40  # enough to leave ten documents once a document's further chunks are dropped


def run(
    service: Service, dataset: Dataset, searches: Sequence[str] = tuple(SEARCHES), url: str | None = None
) -> Stream[Report]:
    if dataset.documents is None:
        raise InputError(
            "bad_dataset", f"{dataset.name} has no documents.", "Give a BEIR folder or SQuAD JSON."
        )
    indexed = yield from corpus.prepare(service, dataset, keyword_only=set(searches) == {"keyword"})
    service, questions = indexed.service, dataset.questions
    if url:
        yield from service.run(PublishRequest(url))
        service = service.under(replace(service.settings, remote=url))
    rows: list[dict[str, Value]] = []
    for name in searches:
        yield from service.run(QueryRequest("warm up", 1, *SEARCHES[name]))
        judged, seconds = [], []
        for question in questions:
            started = time.perf_counter()
            result = drain(service.run(QueryRequest(question.text, _CHUNKS, *SEARCHES[name])))
            seconds.append(time.perf_counter() - started)
            ranking = list(dict.fromkeys(indexed.document_id(hit.path) for hit in result.hits))
            judged.append((ranking, question.relevant))
            yield Progress(name, len(judged), len(questions), "queries")
        ndcgs = [metrics.ndcg(*pair, 10) for pair in judged]
        low, high = metrics.interval(ndcgs)
        rows.append(
            {
                "search": name,
                "ndcg@10": fmean(ndcgs),
                "ci95_low": low,
                "ci95_high": high,
                "recall@5": fmean(metrics.recall(*pair, 5) for pair in judged),
                "recall@10": fmean(metrics.recall(*pair, 10) for pair in judged),
                "mrr@10": fmean(metrics.reciprocal_rank(*pair, 10) for pair in judged),
                "median_s": median(seconds),
                "p95_s": metrics.percentile(seconds, 0.95),
            }
        )
    return Report(
        "retrieval", rows, {"dataset": dataset.name, "documents": len(indexed.ids), "queries": len(questions)}
    )
