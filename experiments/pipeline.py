"""Compares no retrieval, once, sync and pipelined: in wall time, waiting and quality."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

from experiments import continuation, delays, prediction
from experiments.continuation import Run, Text
from experiments.parts import Composite
from experiments.parts import run as run_parts
from ragctl.answer.prefetch.performance import PerformanceModel
from ragctl.answer.prefetch.planning import retrieving
from ragctl.bench import corpus, metrics, plain
from ragctl.bench.datasets import Dataset
from ragctl.bench.report import Report, Value
from ragctl.contract.errors import InputError
from ragctl.contract.events import Progress, Stream, drain
from ragctl.contract.requests import AskRequest, Retrieval
from ragctl.contract.results import AskResult, RetrievalRecord
from ragctl.contract.timeline import Timeline
from ragctl.models import Role
from ragctl.service import Service
from ragctl.store.scope import Scope

Rows = list[dict[str, Value]]

_LONG_ANSWER = 64
_ONCE = AskRequest("?", retrieval=Retrieval.ONCE)


def run(
    service: Service,
    dataset: Dataset,
    parts: Sequence[str] | None,
    intervals: Sequence[int],
    texts: int,
    composites: Sequence[Composite] = (),
) -> Stream[Report]:
    rows: Rows = []
    held_out, found = continuation.hold_out(dataset)
    parts = parts or ["perplexity", "delay"] * bool(found) + ["answers", "prediction"] + ["parts"] * bool(
        composites
    )
    if "parts" in parts and not composites:
        hint = 'Give three questions on one document, or some of the kind "parts".'
        raise InputError("bad_dataset", f"{dataset.name} makes no question with several parts.", hint)
    if {"perplexity", "delay"} & set(parts):
        if not found:
            raise InputError("bad_dataset", f"{dataset.name} has no long documents.", "Give whole articles.")
        indexed = yield from corpus.prepare(service, held_out)
        if "perplexity" in parts:
            rows += yield from _perplexity(indexed.service, found[:texts], intervals)
        if "delay" in parts:
            rows += yield from delays.run(indexed.service, found[:texts])
    if {"answers", "prediction", "parts"} & set(parts):
        indexed = yield from corpus.prepare(service, dataset)
        yield from indexed.service.warm_up()
        if "answers" in parts:
            rows += yield from _answers(indexed.service, dataset, intervals)
        if "prediction" in parts:
            rows += yield from prediction.run(
                indexed.service, [question.text for question in dataset.questions]
            )
        if "parts" in parts:
            rows += yield from run_parts(indexed.service, composites)
    return Report("pipeline", rows, {"dataset": dataset.name}, [delays.NOTE] * ("delay" in parts))


def _configurations(intervals: Sequence[int], *, half_stale: bool) -> dict[str, AskRequest]:
    found = {"once": _ONCE}
    for interval in intervals:
        found[f"sync, interval {interval}"] = AskRequest("?", retrieval=Retrieval.SYNC, interval=interval)
        for staleness in [max(interval // 2, 1)] * half_stale + [interval]:
            name = f"pipelined, interval {interval}, staleness {staleness}"
            found[name] = AskRequest("?", interval=interval, staleness=staleness)
    return found


def _perplexity(service: Service, texts: Sequence[Text], intervals: Sequence[int]) -> Stream[Rows]:
    model = yield from service.model(Role.GENERATOR)
    search = yield from service.searcher(Scope())
    search.load(Timeline())
    runs: dict[str, list[Run]] = defaultdict(list)
    for number, text in enumerate(texts):  # in turns, so that drift in the machine meets every configuration
        yield Progress("continuing", number, len(texts), "texts")
        for name, options in {"none": _ONCE, **_configurations(intervals, half_stale=True)}.items():
            is_beside = options.retrieval is Retrieval.PIPELINED
            background = (
                search.beside_decoding(service.loaded.engine(model).lend_core) if is_beside else search
            )
            first = None if name == "none" else search
            chosen = retrieving(options, PerformanceModel(), search.vectors)
            runs[name].append(continuation.continue_text(service, model, text, chosen, first, background))
    return [
        {
            "retrieval": name,
            "texts": len(found),
            "perplexity": math.exp(fmean(run.loss for run in found)),
            "wall_s": fmean(run.seconds for run in found),
            **_waiting([run.retrievals for run in found]),
        }
        for name, found in runs.items()
    ]


def _answers(service: Service, dataset: Dataset, intervals: Sequence[int]) -> Stream[Rows]:
    complete = yield from plain.own_generator(service, None)
    configurations = {
        "pipelined (the default)": AskRequest("?"),
        **_configurations(intervals, half_stale=False),
    }
    questions = [question for question in dataset.questions if not question.unanswerable]
    results: dict[str, list[AskResult]] = defaultdict(list)
    for number, question in enumerate(questions):
        yield Progress("asking", number, len(questions), "questions")
        results["none"].append(plain.ask(service, complete, AskRequest(question.text), passages=0))
        for name, options in configurations.items():
            results[name].append(drain(service.run(replace(options, question=question.text))))

    def rows(label: str, keep: Callable[[int], bool]) -> Rows:
        kept = [number for number in range(len(questions)) if keep(number)]
        return [
            {
                "retrieval": name,
                "answers": f"{len(kept)} {label}",
                "contains_gold": fmean(
                    metrics.contains(found[n].answer or "", questions[n].answers) for n in kept
                ),
                "tokens": fmean(found[n].usage.completion_tokens for n in kept),
                "wall_s": fmean(found[n].timings["total_s"] for n in kept),
                **_waiting([found[n].retrievals[1:] for n in kept]),
            }
            for name, found in results.items()
            if kept
        ]

    def is_long(number: int) -> bool:
        return all(results[name][number].usage.completion_tokens >= _LONG_ANSWER for name in configurations)

    return rows("in all", lambda _: True) + rows("long", is_long)


def _waiting(retrievals: Sequence[Sequence[RetrievalRecord]]) -> dict[str, Value]:
    """Means over answers, of the retrievals made after the first token."""
    return {
        "waited_s": fmean(sum(record.waited_s for record in records) for records in retrievals),
        "retrievals": fmean(map(len, retrievals)),
        "new_evidence": fmean(sum(record.new_evidence for record in records) for records in retrievals),
    }
