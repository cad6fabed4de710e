"""Holds answers to a baseline, on a small set that is never used for fitting. Its labels are model-written."""

import json
import re
from pathlib import Path

import pytest

from ragctl.bench import datasets

SET = Path(__file__).parent
# Of 30 questions that have an answer, 10 that have none, and all 40.
BASELINE = {"right": 28, "declined": 8, "wrong": 2}
MARGIN = 2  # int8 arithmetic differs between CPUs, which can tip a close decision


def test_every_answer_is_in_the_file_that_is_said_to_have_it():
    for question in datasets.load(SET).questions:
        if not question.unanswerable and question.kind != "yesno":
            text = " ".join((SET / "docs" / question.source).read_text("utf-8").split())
            assert all(re.search(pattern, text, re.IGNORECASE) for pattern in question.must), question.text


@pytest.mark.real_models
def test_the_default_models_hold_the_baseline(real_home, cli, tmp_path):
    log = tmp_path / "answers.jsonl"
    rows = cli("bench", "qa", SET, "--extractive", "--answers", log, "--json").json["rows"]
    counts = {row["measure"]: row["count"] for row in rows if row["measure"] in BASELINE}
    missed = "\n".join(
        f"{line['verdict']}: {line['question']} -> {line['answer'] or line['reason']}"
        for line in map(json.loads, log.read_text("utf-8").splitlines())
        if not line["verdict"].startswith("right")
    )
    assert counts["right"] >= BASELINE["right"] - MARGIN, missed
    assert counts["declined"] >= BASELINE["declined"] - MARGIN, missed
    assert counts["wrong"] <= BASELINE["wrong"] + MARGIN, missed
