"""Scores answers: right, cited or declined, and how fast."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean, median
from typing import TextIO

from ragctl.bench import corpus, metrics, plain, verdicts
from ragctl.bench.corpus import Corpus
from ragctl.bench.datasets import Dataset, Question
from ragctl.bench.report import Report, Value
from ragctl.contract.blocks import Block
from ragctl.contract.events import Progress, Stream, drain
from ragctl.contract.requests import AskRequest, Effort
from ragctl.contract.results import AskResult, Citation, Route
from ragctl.extract import Extractor
from ragctl.service import Service

_SHARES = "Right is of the questions that have an answer, declined of those that have none, and wrong of all."


def run(
    service: Service,
    dataset: Dataset,
    template: AskRequest,
    *,
    plain_recipe: bool = False,
    log: TextIO | None = None,
) -> Stream[Report]:
    """Ask each question with the options of `template`. `log` gets a JSON line for each, to be read by eye."""
    indexed = yield from corpus.prepare(service, dataset)
    service, questions = indexed.service, dataset.questions
    complete = (yield from plain.own_generator(service, template.model)) if plain_recipe else None
    # Loads the models, building any that are missing, so that no timed answer pays for it.
    warming = replace(
        template, question=questions[0].text, effort=Effort.QUICK if complete else template.effort
    )
    yield from (event for event in service.run(warming) if isinstance(event, Progress))
    measures: dict[str, list[float]] = defaultdict(list)
    judged = []
    with Extractor() as extractor:
        for number, question in enumerate(questions, 1):
            request = replace(template, question=question.text)
            result = plain.ask(service, complete, request) if complete else drain(service.run(request))
            verdict = None  # a BEIR query may have no reference answer
            if question.answers or question.must or question.unanswerable:
                verdict = verdicts.verdict(question, result.answer)
                judged.append((question, verdict))
            for name, value in measure(question, result, indexed).items():
                measures[name].append(value)
            measures["citation_in_place"] += [
                is_in_place(citation, extractor) for citation in result.citations
            ]
            if log:
                labels = {
                    "gold": question.answers,
                    "unanswerable": question.unanswerable,
                    "kind": question.kind,
                }
                log.write(json.dumps({**labels, "verdict": verdict, **asdict(result)}) + "\n")
                log.flush()
            yield Progress("asking", number, len(questions), "questions")
    seconds = measures.pop("seconds", [])
    rows: list[dict[str, Value]] = [
        {"measure": name, "count": int(sum(values)), **_row(name, list(map(bool, values)))}
        for name, values in verdicts.shares(judged).items()
        if values
    ]
    rows += [_row(name, values) for name, values in measures.items() if values]
    if seconds:
        for name, value in (("median_s", median(seconds)), ("p95_s", metrics.percentile(seconds, 0.95))):
            rows.append(
                {"measure": name, "value": value, "n": len(seconds), "ci95_low": None, "ci95_high": None}
            )
    recipe = (
        "plain" if plain_recipe else "extractive" if template.extractive else template.effort or "default"
    )
    notes = [_SHARES] if judged else []
    if dataset.passed_over:
        total = len(questions) + dataset.passed_over
        notes.append(
            f"This is a sample of {len(questions):,} of the {total:,} questions; --limit sets its size."
        )
    return Report("qa", rows, {"dataset": dataset.name, "questions": len(questions), "recipe": recipe}, notes)


def measure(question: Question, result: AskResult, indexed: Corpus) -> dict[str, float]:
    if question.unanswerable:
        return {"unanswerable_declined": result.abstained}
    answer, golds = result.answer or "", question.answers
    found: dict[str, float] = {"answerable_declined": result.abstained}
    if golds:
        found["contains_gold"] = metrics.contains(answer, golds)
        found["f1"] = metrics.f1(answer, golds)
        found["evidence_has_gold"] = any(metrics.contains(unit.quote, golds) for unit in result.evidence)
    if question.relevant:
        reached = {indexed.document_id(unit.path) for unit in result.evidence}
        found["evidence_has_all_documents"] = all(
            d in reached for d, grade in question.relevant.items() if grade > 0
        )
    if not result.abstained:
        found["answer_words"] = float(len(answer.split()))
        found["read"] = result.route is Route.READ
        found["seconds"] = result.timings["total_s"]
    if result.statements:
        found["replaced_by_quote"] = all(statement.quoted for statement in result.statements)
        if golds:
            found["citation_has_gold"] = any(
                metrics.contains(cited.quote, golds) for cited in result.citations
            )
    return found


def is_in_place(citation: Citation, extractor: Extractor) -> bool:
    """Read the source afresh, and look for the quote in just the lines or page that were cited."""
    quote = "".join(citation.quote.split())
    if citation.lines:
        first, last = citation.lines
        lines = Path(citation.path).read_bytes().splitlines()[first - 1 : last]
        if quote in "".join(b" ".join(lines).decode(errors="replace").split()):
            return True
    # Readers rewrite what they read: they drop markup, join wrapped lines and name a row's cells.
    blocks = extractor.blocks(Path(citation.path))
    texts = [_within(block, citation.lines) for block in blocks if block.page == citation.page]
    return quote in "".join(" ".join(texts).split())


def _within(block: Block, cited: tuple[int, int] | None) -> str:
    """What the cited lines have of a block: all of it, unless it has kept the lines of its file."""
    if block.lines is None or cited is None:
        return block.text
    (first, last), lines = block.lines, block.text.split("\n")
    if cited[1] < first or last < cited[0]:
        return ""
    if len(lines) != last - first + 1:
        return block.text
    return "\n".join(lines[max(cited[0] - first, 0) : cited[1] - first + 1])


def _row(name: str, values: Sequence[float]) -> dict[str, Value]:
    low, high = metrics.interval(values)
    return {"measure": name, "value": fmean(values), "n": len(values), "ci95_low": low, "ci95_high": high}
