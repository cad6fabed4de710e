"""Fits the coefficients of the quick route, and scores them on documents that they were not fitted on."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from statistics import fmean
from typing import Any

from ragctl.answer import confidence as stored
from ragctl.answer.confidence import Calibration, Features
from ragctl.answer.decision import MIN_CONFIDENCE
from ragctl.answer.evidence.gather import Candidate, Gatherer, by_probability, weighed
from ragctl.answer.judging import PROMPTS, WithJudge
from ragctl.answer.quick import entry, yes_no
from ragctl.answer.quick.entry import choose, draft_from, second_hop
from ragctl.answer.quick.fact import brevity_features
from ragctl.bench import corpus, verdicts
from ragctl.bench.datasets import Dataset, Question
from ragctl.bench.regression import Example, regress
from ragctl.bench.remembered import Memo, RememberedJudging, RememberedReranker
from ragctl.bench.report import Report, Value
from ragctl.contract.errors import InputError
from ragctl.contract.events import Progress, Stream
from ragctl.contract.passages import Passage
from ragctl.contract.requests import AskRequest
from ragctl.contract.timeline import Timeline
from ragctl.models import Role
from ragctl.service import Service
from ragctl.store.scope import Scope

_JUDGED_FOR_FITTING = 4
_FOLDS = 5
_OF_TABLES = frozenset({"table", "aggregate"})  # kinds of question


@dataclass
class Case:
    dataset: str
    labels: Question
    gatherer: Gatherer
    candidates: list[Candidate]
    # Its set asks only about tables. That a row has the "2" of a count does not show that it holds the answer.
    is_only_for_tables: bool

    def under(self, calibration: Calibration) -> tuple[Gatherer, list[Candidate]]:
        gatherer = replace(self.gatherer, calibration=calibration, timeline=Timeline())
        rated = [
            replace(c, probability=calibration.probability("search", c.features)) for c in self.candidates
        ]
        return gatherer, by_probability(rated)

    @property
    def fold(self) -> int:
        """By the document that answers it, or else by the one that comes nearest."""
        nearest = self.candidates[0].passage.path if self.candidates else ""
        return zlib.crc32(Path(self.labels.source or nearest).name.encode(errors="replace")) % _FOLDS

    @cached_property
    def answering(self) -> set[int]:
        """The candidates that hold the answer."""
        return {candidate.passage.id for candidate in self.candidates if self._is_in(candidate.passage)}

    def _is_in(self, passage: Passage) -> bool:
        labels = self.labels
        if labels.kind == "yesno":
            return not labels.unanswerable and Path(passage.path).match(labels.source or "*")
        return verdicts.says_it(labels, passage.chunk.text)


def run(
    service: Service, datasets: Sequence[Dataset], *, save: bool, leave_out: str | None
) -> Stream[Report]:
    """Cross-validate by document. With `save`, a fit on all but `leave_out` is stored."""
    if len(datasets) < 2:
        raise InputError("bad_option", "One set cannot be both fitted and scored.", "Give two or more.")
    key, cases = yield from gather_cases(service, datasets)
    folds = []
    for fold in range(_FOLDS):
        yield Progress("cross-validating", fold, _FOLDS, "folds")
        folds.append(fit([case for case in cases if case.fold != fold]))
    rows = [
        {"set": d.name, **score([case for case in cases if case.dataset == d.name], folds)} for d in datasets
    ]
    if save:
        stored.store(service.settings.models, key, fit([case for case in cases if case.dataset != leave_out]))
    return Report(
        "calibrate",
        rows,
        {"models": key},
        ["Answers are scored as quotes, by a fit that saw no question about their document."],
    )


def gather_cases(service: Service, datasets: Sequence[Dataset]) -> Stream[tuple[str, list[Case]]]:
    reranker = yield from service.model(Role.RERANKER)
    judge = yield from service.model(Role.JUDGE)
    judging = WithJudge(partial(service.loaded.judge, judge))
    wording = zlib.crc32("".join(PROMPTS).encode())
    scores, assessments = (
        Memo(service.settings.home / "bench" / f"said-{model.manifest.fingerprint}-{wording:x}.sqlite")
        for model in (reranker, judge)
    )
    remembered: Any = partial(RememberedReranker, service.loaded.reranker(reranker), scores)
    cases = []
    for dataset in datasets:
        indexed = yield from corpus.prepare(service, dataset)
        documents = replace((yield from indexed.service.own_searcher(Scope())), reranker=remembered)
        is_of_tables = all(labels.kind in _OF_TABLES or labels.unanswerable for labels in dataset.questions)
        for number, labels in enumerate(dataset.questions):
            yield Progress(f"searching {dataset.name}", number, len(dataset.questions), "questions")
            question = weighed(documents.corrected(labels.text)[0], documents)
            gatherer = Gatherer(
                question, documents, RememberedJudging(judging, assessments), Calibration(), Timeline()
            )
            cases.append(Case(dataset.name, labels, gatherer, gatherer.candidates(), is_of_tables))
    return stored.key_for(reranker.identity, judge), cases


def fit(cases: Sequence[Case]) -> Calibration:
    """The decisions in the order in which an answer takes them, since each chooses what the next one sees."""
    calibration = Calibration()
    cases = [case for case in cases if case.candidates and not case.is_only_for_tables]
    open_cases = [case for case in cases if not case.gatherer.question.is_yes_or_no]
    calibration.fits["search"] = regress(
        Example(candidate.features, candidate.passage.id in case.answering)
        for case in open_cases
        for candidate in case.candidates
    )
    ranked = [(case, *case.under(calibration)) for case in cases]
    calibration.fits["entry"] = regress(
        Example(candidate.features, candidate.passage.id in case.answering)
        for case, gatherer, candidates in ranked
        if not gatherer.question.is_yes_or_no
        for candidate in gatherer.screened(candidates[:_JUDGED_FOR_FITTING])
    )
    calibration.fits["answerable"] = regress(
        Example(_only(yes_no.TOPIC, candidates[0].features), not case.labels.unanswerable)
        for case, gatherer, candidates in ranked
        if not gatherer.question.is_yes_or_no
    )
    chosen = [
        (case, gatherer, choose(gatherer, candidates, second_hop(gatherer, candidates)))
        for case, gatherer, candidates in ranked
    ]
    calibration.fits["brevity"] = regress(
        Example(brevity_features(gatherer, best), case.labels.kind in verdicts.SHORT_KINDS)
        for case, gatherer, best in chosen
        if best.assessment and not case.labels.unanswerable
    )
    calibration.fits["yes"] = regress(
        Example(
            _only(yes_no.LEANINGS, draft_from(gatherer, best).features), verdicts.says_it(case.labels, "Yes")
        )
        for case, gatherer, best in chosen
        if gatherer.question.is_yes_or_no and case.labels.kind == "yesno"
    )
    drafts = [(case, draft_from(gatherer, best)) for case, gatherer, best in chosen]
    for kind in sorted({draft.kind for _, draft in drafts}):
        calibration.fits[kind] = regress(
            Example(draft.features, verdicts.says_it(case.labels, draft.text))
            for case, draft in drafts
            if draft.kind == kind and (case.labels.kind == "yesno" or not draft.verdict)
        )
    return calibration


def _only(names: Sequence[str], features: Features) -> Features:
    return {name: features[name] for name in names}


def score(cases: Sequence[Case], folds: Sequence[Calibration]) -> dict[str, Value]:
    judged, errors = [], []
    for case in cases:
        gatherer, candidates = case.under(folds[case.fold])
        gatherer = replace(gatherer, hops=AskRequest.hops)
        decision = entry.naming_the_unknown(gatherer, candidates) or entry.decide(gatherer, candidates)
        text = decision.draft.text if decision.draft else ""
        judged.append(
            (case.labels, verdicts.verdict(case.labels, text * (decision.confidence >= MIN_CONFIDENCE)))
        )
        errors.append((decision.confidence - verdicts.says_it(case.labels, text)) ** 2)
    shares = {name: fmean(values) if values else None for name, values in verdicts.shares(judged).items()}
    return {"questions": len(cases), **shares, "brier": fmean(errors)}
