"""Puts concurrent clients on a real HTTP server, and watches its memory over a long run of requests."""

import http.client
import json
import secrets
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.parse import urlsplit

import psutil

from ragctl.bench.metrics import percentile
from ragctl.bench.processes import environment, warm_server
from ragctl.bench.report import Report, Value
from ragctl.config import Settings
from ragctl.contract.errors import InputError
from ragctl.contract.events import Progress, Stream
from ragctl.service import Service

_REQUEST_SECONDS = 300
_PHASE_SECONDS = 3600
_WARM_UP_REQUESTS = 2
_SOAK_CLIENTS = 4
_SOAK_PHASES = 5


class _Reply(NamedTuple):
    outcome: str  # answered, refused (429), failed (another status) or lost (no reply)
    seconds: float
    tokens: int = 0


class _Server(NamedTuple):
    process: psutil.Process
    authority: str  # host and port
    token: str

    def ask(self, question: str) -> _Reply:
        body = json.dumps({"messages": [{"role": "user", "content": question}]})
        started = time.perf_counter()
        try:
            with closing(http.client.HTTPConnection(self.authority, timeout=_REQUEST_SECONDS)) as link:
                link.request("POST", "/v1/chat/completions", body, {"Authorization": f"Bearer {self.token}"})
                response = link.getresponse()
                reply = json.load(response)
        except (OSError, ValueError, http.client.HTTPException):
            return _Reply("lost", time.perf_counter() - started)
        outcome = {200: "answered", 429: "refused"}.get(response.status, "failed")
        return _Reply(
            outcome, time.perf_counter() - started, reply.get("usage", {}).get("completion_tokens", 0)
        )

    def resident_mb(self) -> float | None:
        try:  # on Windows a virtual environment's python is a launcher, and the server is its child
            family = [self.process, *self.process.children()]
            return round(max(process.memory_info().rss for process in family) / (1 << 20), 1)
        except psutil.Error:
            return None


def run(
    service: Service,
    questions: Sequence[str],
    *,
    clients: Sequence[int] = (1, 4, 16, 32),  # the last overflows the default queue
    requests: int,
    soak: int,
) -> Stream[Report]:
    """Each number of clients shares the same `requests` questions. `soak` more follow, in a row for each fifth."""
    if not questions or min(requests, *clients, 1) < 1 or soak < 0:
        raise InputError("bad_option", "There is nothing to send.", "Give questions, clients and requests.")
    with service.store.snapshot():  # a missing index is one error, not a table of failures
        pass
    asked = [questions[n % len(questions)] for n in range(max(requests, soak))]
    rows = []
    with _started(service.settings) as server:
        yield from _phase(server, "warm-up", asked[:_WARM_UP_REQUESTS], 1)
        for count in clients:
            rows.append((yield from _phase(server, "load", asked[:requests], count)))
        for part in range(_SOAK_PHASES):
            start, end = soak * part // _SOAK_PHASES, soak * (part + 1) // _SOAK_PHASES
            if start < end:
                rows.append((yield from _phase(server, f"soak {end}", asked[start:end], _SOAK_CLIENTS)))
    notes = [
        "Each client sends its next question when the last one ends. Latency is of answered requests.",
        "refused: 429. failed: any other error. lost: no reply. resident_mb: the server, after the phase.",
    ]
    return Report("load", rows, {"questions": len(set(asked)), "requests": requests, "soak": soak}, notes)


def _phase(server: _Server, name: str, questions: Sequence[str], clients: int) -> Stream[dict[str, Value]]:
    started = time.perf_counter()

    def ask(question: str) -> _Reply | None:
        return server.ask(question) if time.perf_counter() - started < _PHASE_SECONDS else None

    replies: list[_Reply] = []
    pool = ThreadPoolExecutor(clients)
    try:
        for future in as_completed([pool.submit(ask, question) for question in questions]):
            if reply := future.result():
                replies.append(reply)
                yield Progress(f"{name}, {clients} at once", len(replies), len(questions), "requests")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    elapsed = time.perf_counter() - started
    outcomes = Counter(reply.outcome for reply in replies)
    seconds = [reply.seconds for reply in replies if reply.outcome == "answered"]
    return {
        "phase": name,
        "clients": clients,
        "sent": len(replies),
        **{outcome: outcomes[outcome] for outcome in ("answered", "refused", "failed", "lost")},
        "answers_per_min": round(60 * len(seconds) / elapsed, 2),
        "output_tok_s": round(sum(reply.tokens for reply in replies) / elapsed, 2),
        "median_s": round(median(seconds), 3) if seconds else None,
        "p95_s": round(percentile(seconds, 0.95), 3) if seconds else None,
        "resident_mb": server.resident_mb(),
    }


@contextmanager
def _started(settings: Settings) -> Iterator[_Server]:
    """A server in a home of its own, so that it neither meets a running one nor changes the user's cost model."""
    token = secrets.token_hex(16)
    with tempfile.TemporaryDirectory(prefix="ragctl-load-") as home:
        env = environment(settings, Path(home)) | {"RAGCTL_TOKEN": token}
        with warm_server(env, "--http", "127.0.0.1:0") as (process, url):
            yield _Server(process, urlsplit(url).netloc, token)
