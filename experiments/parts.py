"""Questions with several parts: how many of the parts each kind of retrieval covers, and how long it takes."""

import re
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from statistics import fmean
from typing import NamedTuple

from ragctl.bench.datasets import Dataset, Question
from ragctl.bench.report import Value
from ragctl.bench.verdicts import says_it
from ragctl.contract.events import Progress, Stream, drain
from ragctl.contract.requests import AskRequest, Retrieval
from ragctl.service import Service

_JOINED = 3
_OPEN = re.compile(r"(?:who|what|which|when|where|why|how)\b[^?]*\??", re.IGNORECASE)


class Composite(NamedTuple):
    text: str
    parts: Sequence[Question]  # each has the labels of one part


class _Run(NamedTuple):
    covered: int
    wall_s: float
    cpu_s: float
    waited_s: float
    searches: int


def composites(dataset: Dataset) -> list[Composite]:
    """Those of the kind "parts", with a `must` for each part; or else questions on one document, three together."""
    if written := [question for question in dataset.questions if question.kind == "parts" and question.must]:
        return [Composite(q.text, [replace(q, must=(pattern,)) for pattern in q.must]) for q in written]
    by_document = defaultdict(list)
    for question in dataset.questions:
        is_labelled = (question.answers or question.must) and not question.unanswerable
        if is_labelled and _OPEN.fullmatch(question.text.strip()):
            by_document[question.source or min(question.relevant, default="")].append(question)
    threes = (zip(*[iter(questions)] * _JOINED, strict=False) for questions in by_document.values())
    return [
        Composite(" ".join(f"{part.text.strip().rstrip('?.')}?" for part in parts), parts)
        for in_turn in zip_longest(*threes)  # so that the first few are on different documents
        for parts in in_turn
        if parts
    ]


def run(service: Service, questions: Sequence[Composite]) -> Stream[list[dict[str, Value]]]:
    runs: dict[Retrieval, list[_Run]] = {retrieval: [] for retrieval in Retrieval}
    for number, question in enumerate(questions):
        yield Progress("asking", number, len(questions), "questions")
        turn = number % len(runs)  # each goes first as often, since the first meets cold caches
        for retrieval in [*runs][turn:] + [*runs][:turn]:
            runs[retrieval].append(_ask(service, question, retrieval))
    parts = sum(len(question.parts) for question in questions)
    return [
        {
            "retrieval": str(retrieval),
            "questions": len(questions),
            "parts": parts,
            "covered": sum(run.covered for run in found),
            **{name: fmean(getattr(run, name) for run in found) for name in _Run._fields[1:]},
        }
        for retrieval, found in runs.items()
    ]


def _ask(service: Service, question: Composite, retrieval: Retrieval) -> _Run:
    started = time.process_time()
    result = drain(service.run(AskRequest(question.text, retrieval=retrieval)))
    return _Run(
        sum(says_it(part, result.answer or "") for part in question.parts),
        result.timings["total_s"],
        time.process_time() - started,
        sum(record.waited_s for record in result.retrievals[1:]),
        len(result.retrievals),
    )
