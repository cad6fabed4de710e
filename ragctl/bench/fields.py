"""Scores `extract` on a field set: a folder with docs/, fields.txt and expected.jsonl."""

import json
import re
import time
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TextIO

from ragctl.answer.check.exact import numbers, words_alone
from ragctl.answer.confidence import FIELD_DECISION
from ragctl.bench.report import Report, Value
from ragctl.bench.verdicts import Verdict
from ragctl.contract import fields
from ragctl.contract.errors import InputError
from ragctl.contract.events import Stream
from ragctl.contract.fields import ExtractResult, Field
from ragctl.contract.requests import ExtractRequest
from ragctl.service import Service

_SPARE_WORDS = 4  # "the State of New York" is a value, and a sentence is not
_SHARES = "Right is of the cells that have a value, and wrong of all. Time counts only documents that were not kept."


def run(service: Service, folder: Path, min_confidence: float | None, log: TextIO | None) -> Stream[Report]:
    try:
        wanted = tuple(map(Field.parse, (folder / "fields.txt").read_text("utf-8").splitlines()))
        labels = [json.loads(line) for line in (folder / "expected.jsonl").read_bytes().splitlines()]
        expected = {(label["file"], field.name): label[field.name] for label in labels for field in wanted}
    except (OSError, ValueError, KeyError, TypeError) as error:
        hint = "It needs docs/, fields.txt and expected.jsonl."
        raise InputError("bad_dataset", f"{folder} is no field set ({error!r}).", hint) from error
    started = time.perf_counter()
    result: ExtractResult = yield from service.run(
        ExtractRequest(wanted, (str(folder / "docs"),), min_confidence=min_confidence)
    )
    seconds = (time.perf_counter() - started) / result.read if result.read else None
    cells = {(Path(row.path).name, name): cell for row in result.rows for name, cell in row.fields.items()}
    counts = {name: Counter[Verdict]() for name in (*(field.name for field in wanted), "all")}
    for (file, name), label in expected.items():
        cell = cells.get((file, name), fields.FieldValue())
        found = verdict(cell.value, label)
        for counted in (name, "all"):
            counts[counted][found] += 1
        if log:
            answer = None if cell.value is None else str(cell.value)
            about = {"file": file, "field": name, "gold": label, "verdict": found, "route": FIELD_DECISION}
            log.write(json.dumps({**about, "answer": answer, **asdict(cell)}) + "\n")
    stated = Counter(
        each for (_, name), label in expected.items() if label is not None for each in (name, "all")
    )
    rows: list[dict[str, Value]] = [
        {
            "field": name,
            "cells": n.total(),
            "right": n[Verdict.RIGHT] / max(stated[name], 1),
            "wrong": n[Verdict.WRONG] / n.total(),
        }
        for name, n in counts.items()
    ]
    return Report("fields", rows, {"dataset": folder.name, "document_s": seconds}, [_SHARES])


def verdict(value: fields.Value, label: fields.Value) -> Verdict:
    if value is None:
        return Verdict.RIGHTLY_DECLINED if label is None else Verdict.DECLINED
    if not isinstance(label, str) or re.fullmatch(r"\d{4}-\d\d-\d\d", label):
        return Verdict.RIGHT if value == label else Verdict.WRONG
    said, meant = (words_alone(text) | numbers(text, loosely=True) for text in (str(value), label))
    is_brief = len(str(value).split()) <= len(label.split()) + _SPARE_WORDS
    return Verdict.RIGHT if meant <= said and is_brief else Verdict.WRONG
