"""Private queries against a `ragctl serve --http` on this machine, checked against an exact search."""

from dataclasses import replace
from itertools import islice
from statistics import fmean, median

from ragctl.bench import corpus, metrics
from ragctl.bench.datasets import Dataset
from ragctl.bench.processes import environment, warm_server
from ragctl.bench.report import Value
from ragctl.config.tokens import new_token
from ragctl.contract.events import Progress, Stream, drain
from ragctl.contract.requests import QueryRequest
from ragctl.search.retriever import distinct
from ragctl.service import Service

_QUERIES = 50
_TOP = 10


def run(service: Service, dataset: Dataset) -> Stream[list[dict[str, Value]]]:
    local = (yield from corpus.prepare(service, dataset)).service
    texts = [question.text for question in dataset.questions[:_QUERIES]]
    token = new_token()
    env = environment(local.settings, local.settings.home / "bench" / "remote") | {"RAGCTL_TOKEN": token}
    equal, timings = list[bool](), list[dict[str, float]]()
    with warm_server(env, "--http", "0") as (server, url), local.local.snapshot() as snapshot:
        record, chunks = snapshot.embedder(), snapshot.count_chunks()
        assert record is not None
        embedder = local.loaded.embedder((yield from local.embedder_of(record)))
        client = local.under(replace(local.settings, remote=url, token=token))
        before = server.memory_info().rss
        first = drain(client.run(QueryRequest("warm up", _TOP, private=True)))  # the server packs its vectors
        for text in texts:
            yield Progress("querying", len(equal), len(texts), "queries")
            result = drain(client.run(QueryRequest(text, _TOP, private=True)))
            exact = distinct(snapshot, snapshot.nearest(embedder.embed_query(text), chunks, None), _TOP)
            equal.append(
                [hit.text for hit in result.hits] == [best.chunk.text for best in islice(exact, _TOP)]
            )
            timings.append(result.timings)
        grown = server.memory_info().rss - before
    seconds = [timing["total_s"] for timing in timings]
    return [
        {
            "chunks": chunks,
            "private_s": median(seconds),
            "p95_s": metrics.percentile(seconds, 0.95),
            "scoring_s": median(timing["score_s"] for timing in timings),
            "first_query_s": first.timings["total_s"],
            "equal_to_exact": fmean(equal),
            "server_growth_mb": grown / 1e6,
        }
    ]
