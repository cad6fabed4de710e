"""Scores answers: right, cited or declined, and how fast."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean, median
from typing import TextIO

from ragctl.bench import corpus, metrics, plain
from ragctl.bench.corpus import Corpus
from ragctl.bench.datasets import Dataset, Question
from ragctl.bench.report import Report, Value
from ragctl.contract.events import Progress, Stream, drain
from ragctl.contract.requests import AskRequest
from ragctl.contract.results import AskResult, Citation
from ragctl.extract import Extractor
from ragctl.service import Service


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
    yield from (
        e for e in service.run(replace(template, question=questions[0].text)) if isinstance(e, Progress)
    )
    measures: dict[str, list[float]] = defaultdict(list)
    with Extractor() as extractor:
        for number, question in enumerate(questions, 1):
            request = replace(template, question=question.text)
            result = plain.ask(service, complete, request) if complete else drain(service.run(request))
            for name, value in measure(question, result, indexed).items():
                measures[name].append(value)
            measures["citation_in_place"] += [
                is_in_place(citation, extractor) for citation in result.citations
            ]
            if log:
                log.write(
                    json.dumps(
                        {"gold": question.answers, "unanswerable": question.unanswerable, **asdict(result)}
                    )
                    + "\n"
                )
                log.flush()
            yield Progress("asking", number, len(questions), "questions")
    seconds = measures.pop("seconds", [])
    rows = [_row(name, values) for name, values in measures.items() if values]
    if seconds:
        for name, value in (("median_s", median(seconds)), ("p95_s", metrics.percentile(seconds, 0.95))):
            rows.append(
                {"measure": name, "value": value, "n": len(seconds), "ci95_low": None, "ci95_high": None}
            )
    recipe = "plain" if plain_recipe else "extractive" if template.extractive else "default"
    return Report("qa", rows, {"dataset": dataset.name, "questions": len(questions), "recipe": recipe})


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
    texts = [
        block.text
        for block in extractor.blocks(Path(citation.path))
        if block.page == citation.page and _meet(block.lines, citation.lines)
    ]
    # Plain text was held to its exact lines above. Only a rewritten block, such as a CSV row, gets here.
    return Path(citation.path).suffix not in (".md", ".txt") and quote in "".join(" ".join(texts).split())


def _meet(block: tuple[int, int] | None, cited: tuple[int, int] | None) -> bool:
    return block is None or cited is None or (block[0] <= cited[1] and cited[0] <= block[1])


def _row(name: str, values: Sequence[float]) -> dict[str, Value]:
    low, high = metrics.interval(values)
    return {"measure": name, "value": fmean(values), "n": len(values), "ci95_low": low, "ci95_high": high}
