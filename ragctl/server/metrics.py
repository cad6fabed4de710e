"""Prometheus metrics of requests, queues and the index. Labels are ragctl's own words, never a user's text."""

import time
from collections.abc import Iterator
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ragctl.contract.errors import RagctlError
from ragctl.contract.events import drain
from ragctl.contract.requests import StatusRequest
from ragctl.contract.results import AskResult, EmbedResult, IndexStatus, QueryResult
from ragctl.server.dispatch import Dispatcher, Ended
from ragctl.server.sensors import Sensors
from ragctl.service import Service

_SECONDS = (0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 20, 60)
_TOKENS_A_SECOND = (1, 2, 5, 10, 20, 35, 50, 100, 200, 500, 2000)


class Metrics:
    def __init__(self, dispatcher: Dispatcher) -> None:
        self._registry = registry = CollectorRegistry()
        counter, histogram = partial(Counter, registry=registry), partial(Histogram, registry=registry)
        self._requests = counter("ragctl_requests", "Requests by how they ended.", ["kind", "outcome"])
        self._latency = histogram(
            "ragctl_request_seconds", "From arrival to result.", ["kind"], buckets=_SECONDS
        )
        self._stages = histogram(
            "ragctl_stage_seconds",
            "The time that one request spent in a stage.",
            ["kind", "stage"],
            buckets=_SECONDS,
        )
        self._tokens = counter("ragctl_tokens", "The generator's tokens.", ["phase"])
        self._speed = histogram(
            "ragctl_tokens_per_second",
            "The generator's speed within one answer.",
            ["phase"],
            buckets=_TOKENS_A_SECOND,
        )
        self._abstentions = counter("ragctl_abstentions", "Questions left unanswered.")
        waiting = Gauge("ragctl_queue_depth", "Requests that wait.", ["queue"], registry=registry)
        running = Gauge("ragctl_requests_running", "Requests that run.", ["queue"], registry=registry)
        for name, queue in dispatcher.queues.items():
            waiting.labels(name).set_function(partial(getattr, queue, "waiting"))
            running.labels(name).set_function(partial(getattr, queue, "running"))
        registry.register(_IndexState(dispatcher.service))
        registry.register(Sensors())
        dispatcher.on_end = self._record

    def render(self) -> bytes:
        return generate_latest(self._registry)

    def _record(self, ended: Ended) -> None:
        kind, result = ended.kind, ended.result
        self._requests.labels(kind, ended.outcome).inc()
        if not isinstance(result, AskResult | QueryResult | EmbedResult):
            return
        self._latency.labels(kind).observe(ended.total_s)
        for name, seconds in {"queue_s": ended.queued_s, **result.timings}.items():
            if name != "total_s":
                self._stages.labels(kind, name.removesuffix("_s")).observe(seconds)
        if isinstance(result, AskResult):
            self._abstentions.inc(result.abstained)
            usage = result.usage
            read = usage.prompt_tokens - usage.cached_tokens
            for phase, tokens in (("prefill", read), ("decode", usage.completion_tokens)):
                self._tokens.labels(phase).inc(tokens)
                if seconds := result.timings.get(f"{phase}_s", 0):
                    self._speed.labels(phase).observe(tokens / seconds)


class _IndexState(Collector):
    """Read at each scrape, since it is another process that updates the index."""

    def __init__(self, service: Service) -> None:
        self._service = service

    def collect(self) -> Iterator[Metric]:
        try:
            status = drain(self._service.run(StatusRequest()))
        except RagctlError:
            status = None
        yield GaugeMetricFamily("ragctl_index_up", "Whether the index can be read.", int(status is not None))
        if not isinstance(status, IndexStatus):
            return
        yield GaugeMetricFamily("ragctl_index_files", "Files in the index.", status.files)
        yield GaugeMetricFamily(
            "ragctl_index_failed_files", "Files that could not be read.", len(status.failed)
        )
        yield GaugeMetricFamily("ragctl_index_chunks", "Chunks in the index.", status.chunks)
        yield GaugeMetricFamily("ragctl_index_pending_chunks", "Chunks without a vector.", status.pending)
        if status.indexed_at is not None:
            age = time.time() - status.indexed_at
            yield GaugeMetricFamily("ragctl_index_age_seconds", "Since the last index run ended.", age)
