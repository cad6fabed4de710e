"""Times `ragctl ask` as a whole process, warm and cold, with plain RAG on llama.cpp beside it if asked."""

import json
import sys
from collections import defaultdict
from itertools import compress
from pathlib import Path
from statistics import fmean, median
from typing import Any

from ragctl.bench import answer_prompts, corpus, metrics, plain, verdicts
from ragctl.bench.datasets import Dataset
from ragctl.bench.peers import LlamaCppPeer
from ragctl.bench.processes import RAGCTL, environment, measure, warm_server
from ragctl.bench.report import Report, Value
from ragctl.contract.events import Progress, Stream
from ragctl.contract.requests import AskRequest
from ragctl.contract.results import Route
from ragctl.service import Service

_PEER = "plain RAG on llama.cpp, warm"
_TYPER = 'python -c "import typer"'
_START_UP_ROUNDS = 15
_DECODED_ANSWERS = 5


def run(service: Service, dataset: Dataset, peer_gguf: Path | None) -> Stream[Report]:
    service = (yield from corpus.prepare(service, dataset)).service
    yield from service.warm_up()
    settings = service.settings
    warm, cold = (environment(settings, settings.home / "bench" / name) for name in ("warm", "cold"))
    peer = LlamaCppPeer(peer_gguf, settings.threads) if peer_gguf else None
    questions = [question for question in dataset.questions if not question.unanswerable]
    seconds: dict[str, list[float]] = defaultdict(list)
    right: dict[str, list[bool]] = defaultdict(list)
    peaks, written, routes = [], [], []
    with warm_server(warm):
        for env in (warm, cold):  # the first answer in a home also reads the instructions
            measure([*RAGCTL, "ask", "--effort", "read", "--", questions[0].text], env)
        # In turns, so that drift in the machine meets all three.
        for number, question in enumerate(questions):
            yield Progress("asking", number, len(questions), "questions")
            command = [*RAGCTL, "ask", "--json", "--", question.text]
            runs = {"ask, warm": measure(command, warm)}
            if json.loads(runs["ask, warm"].stdout)["abstained"]:
                continue  # declining is quicker, and would flatter the times
            runs["ask, cold"] = measure(command, cold)
            replies = {name: json.loads(run.stdout) for name, run in runs.items()}
            answers = {name: (run.seconds, replies[name]["answer"]) for name, run in runs.items()}
            if peer:
                result = plain.ask(service, peer.answer, AskRequest(question.text), passages=3)
                answers[_PEER] = result.timings["total_s"], result.answer
            routes.append(_route(replies["ask, warm"]))
            if routes[-1] == Route.READ:
                quotes = [excerpt["quote"] for excerpt in replies["ask, warm"]["evidence"]]
                written.append(answer_prompts.Written(question.text, quotes))
            peaks.append(runs["ask, cold"].peak_mb)
            for name, (taken, answer) in answers.items():
                seconds[name].append(taken)
                right[name].append(verdicts.says_it(question, answer or ""))
        start_up = _start_up(warm)
    rows = _by_route(routes, seconds, right, peaks)
    rows += (yield from answer_prompts.run(service, written[:_DECODED_ANSWERS], peer)) if peer else []
    return Report(
        "latency", rows + start_up, {"dataset": dataset.name, "peer": peer.settings if peer else None}
    )


def _route(reply: dict[str, Any]) -> str:
    """A quote that follows an unsure reading has cost that reading, so it is timed apart."""
    was_read_first = reply["route"] == Route.QUICK and reply["usage"]["completion_tokens"]
    return "quick, after reading" if was_read_first else str(reply["route"])


def _by_route(
    routes: list[str], seconds: dict[str, list[float]], right: dict[str, list[bool]], peaks: list[float]
) -> list[dict[str, Value]]:
    """The lists have an item for each answer."""
    rows: list[dict[str, Value]] = []
    for route in ("any", *sorted(set(routes))):
        chosen = [route in ("any", each) for each in routes]
        for name in seconds:
            taken, theirs = (list(compress(seconds.get(each, ()), chosen)) for each in (name, _PEER))
            if taken:
                rows.append(
                    {
                        "command": name,
                        "route": route,
                        "answered": len(taken),
                        "contains_gold": fmean(compress(right[name], chosen)),
                        "median_s": median(taken),
                        "p95_s": metrics.percentile(taken, 0.95),
                        "speed_up": median(theirs) / median(taken) if theirs else None,
                        "peak_mb": max(compress(peaks, chosen)) if name == "ask, cold" else None,
                    }
                )
    return rows


def _start_up(warm: dict[str, str]) -> list[dict[str, Value]]:
    seconds: dict[str, list[float]] = defaultdict(list)
    for _ in range(_START_UP_ROUNDS):
        seconds[_TYPER].append(measure([sys.executable, "-c", "import typer"]).seconds)
        seconds["ragctl --help"].append(measure([*RAGCTL, "--help"]).seconds)
        query = measure([*RAGCTL, "query", "--json", "--mode", "keyword", "time"], warm)
        seconds["the warm client's own time"].append(
            query.seconds - json.loads(query.stdout)["timings"]["total_s"]
        )
    return [
        {"start_up": name, "median_s": median(taken), "ratio": median(taken) / median(seconds[_TYPER])}
        for name, taken in seconds.items()
    ]
