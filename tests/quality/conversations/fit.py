"""Fits the weights that choose among a follow-up's readings, on the conversations and documents in this folder.

    python -m tests.quality.conversations.fit

It prints a cross-validated score, with each mistake, and rewrites `weights.json`.
"""

import json
import re
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from tempfile import TemporaryDirectory

import numpy as np

from ragctl import drain
from ragctl.answer.conversation.grammar import Sentence
from ragctl.answer.conversation.proposals import is_whole
from ragctl.answer.conversation.reading import Exchange, Reading
from ragctl.answer.conversation.resolver import WEIGHTS_FILE, Resolver, best_first
from ragctl.bench.remembered import Memo, RememberedJudging
from ragctl.config import load_settings
from ragctl.contract.requests import IndexRequest
from ragctl.contract.timeline import Timeline
from ragctl.service import Service
from ragctl.service.asking import find_judge
from ragctl.store.scope import Scope
from tests.quality.conversations import FOLDER, Line, conversations

FOLDS = 6
PENALTY = 0.3  # on the squares of the weights


@dataclass(frozen=True)
class Case:
    fold: int
    line: Line
    last: Exchange
    resolver: Resolver
    readings: list[Reading]

    def finalists(self, wording):
        return replace(
            self, readings=self.resolver.finalists(self.line.message, self.last, self.readings, wording)
        )

    def chosen(self, weights):
        return best_first(self.readings, weights)[0].text


def cases_of(name, resolver):
    """Each line follows the right reading of the one before, so that one mistake counts once."""
    for number, lines in enumerate(conversations(name)):
        last = None
        for line in lines:
            readings = [Reading(line.message)]
            if last:
                readings = readings if is_whole(line.message) else resolver.readings(line.message, last)
                yield Case(number % FOLDS, line, last, resolver, readings)
            last = Exchange(Sentence(as_read(line, readings)), Sentence(line.answer), last)


def as_read(line, readings):
    label = re.sub(r"[][]", "", line.reading) + "?" if line.reading else line.message
    right = [reading.text for reading in readings if line.accepts(reading.text)]
    return min(right, key=lambda text: len({*text.split()} ^ {*label.split()}), default=label)


def regress(cases):
    """A conditional logit, by gradient ascent on the probability that the choice is any of the right readings."""
    is_right = cache(Line.accepts)
    cases = [case for case in cases if len({is_right(case.line, r.text) for r in case.readings}) == 2]
    rows = [(number, case.line, reading) for number, case in enumerate(cases) for reading in case.readings]
    names = sorted({name for _, _, reading in rows for name in reading.features})
    values = np.array([[reading.features.get(name, 0) for name in names] for _, _, reading in rows])
    right = np.array([is_right(line, reading.text) for _, line, reading in rows])
    group = np.array([number for number, _, _ in rows])
    weights, step = np.zeros(len(names)), 0
    for _ in range(800):
        odds = np.exp(values @ weights)
        wanted, given = (each / np.bincount(group, each)[group] for each in (odds * right, odds))
        step = 0.9 * step + values.T @ (wanted - given) - PENALTY * weights
        weights = weights + 0.003 * step
    return {name: round(float(weight), 2) for name, weight in zip(names, weights, strict=True)}


def fit(cases):
    wording = regress(cases)
    return {"wording": wording, "judged": regress([case.finalists(wording) for case in cases])}


def report(cases):
    marks = []
    for fold in range(FOLDS):
        weights = fit([case for case in cases if case.fold != fold])
        for case in (case for case in cases if case.fold == fold):
            chosen = case.finalists(weights["wording"]).chosen(weights["judged"])
            by_wording = case.line.accepts(case.chosen(weights["wording"]))
            marks.append((bool(case.line.reading), by_wording, case.line.accepts(chosen)))
            if not case.line.accepts(chosen):
                print(f"{case.last.question.text} | {case.line.message} -> {chosen}")
    for leans, label in ((True, "follow-ups"), (False, "changes of subject")):
        _, by_wording, in_all = zip(*(mark for mark in marks if mark[0] == leans), strict=True)
        print(f"{label}: {sum(in_all)} of {len(in_all)} right, and {sum(by_wording)} by wording alone")


class RememberedSearch:
    def __init__(self, searcher):
        self._search = cache(lambda *arguments: searcher.search(*arguments, Timeline()))

    def search(self, text, count, effort, timeline):
        return self._search(text, count, effort)


class RememberedRestating(RememberedJudging):
    """Each fold has other finalists, so they are remembered one by one."""

    def restating(self, said, questions):
        return self.memo.scores("restate one", self.judging.restating, said, questions)


def cases_in(service, indexes):
    _, judging = drain(find_judge(service))
    memo = Memo(service.settings.home / "bench" / "said-follow-ups.sqlite")
    for name in sorted(path.stem for path in FOLDER.glob("*.txt")):
        indexed = service.under(load_settings(index=f"{indexes}/{name}"))
        drain(indexed.run(IndexRequest((str(FOLDER / name),))))
        documents = RememberedSearch(drain(indexed.searcher(Scope(), rerank=False)))
        yield from cases_of(name, Resolver(documents, RememberedRestating(judging, memo), Timeline()))


def main():
    with TemporaryDirectory() as indexes, closing(Service(load_settings())) as service:
        cases = list(cases_in(service, indexes))
        report(cases)
        WEIGHTS_FILE.write_text(json.dumps(fit(cases), indent=2) + "\n")


if __name__ == "__main__":
    main()
