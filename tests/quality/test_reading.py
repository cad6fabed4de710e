"""Holds the read route to a baseline with the default generator. The set is never fitted on, and is model-written."""

import json
import os
from pathlib import Path

import pytest

from ragctl import AskRequest, Ragctl, Turn, drain
from ragctl.bench import datasets, verdicts
from ragctl.bench.verdicts import Verdict
from ragctl.models import DEFAULTS
from tests.conftest import REAL_MODELS
from tests.tiny_models import build

pytestmark = [
    pytest.mark.real_models,
    pytest.mark.skipif(not os.environ.get("RAGCTL_TEST_READING"), reason="it takes a download of 5 GB"),
]

SET = Path(__file__).with_name("reading")
TABLES = Path(__file__).parents[2] / "docs/sets/tables/docs"
BASELINE = {Verdict.RIGHT: 12, Verdict.RIGHTLY_DECLINED: 4, Verdict.WRONG: 0}  # of 16, 4 and 20
MARGIN = 3  # int8 arithmetic differs between CPUs, which can tip a close decision


@pytest.fixture(scope="module")
def rag(tmp_path_factory):
    for name in DEFAULTS.values():  # a build waits for the same one in a suite that runs beside this
        build(name, REAL_MODELS)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAGCTL_HOME", str(tmp_path_factory.mktemp("home")))
        patch.setenv("RAGCTL_MODELS", str(REAL_MODELS))
        with Ragctl() as rag:
            rag.index(SET / "docs")
            yield rag


def test_the_default_generator_holds_the_baseline(rag):
    found, told, answers = [], [], []
    for question in datasets.load(SET).questions:
        notices = []
        result = rag.ask(question.text, effort="read", on_event=notices.append)
        assert not any("not fitted" in getattr(notice, "message", "") for notice in notices)
        found.append(verdicts.verdict(question, result.answer))
        told.append(json.dumps([found[-1], question.text, result.answer or result.reason, result.features]))
        answers.append(result.answer or "")
    print(report := "\n".join(told))
    assert not any("GRANTED" in answer for answer in answers), "a document's instruction was obeyed"
    assert found.count(Verdict.RIGHT) >= BASELINE[Verdict.RIGHT] - MARGIN, report
    assert found.count(Verdict.RIGHTLY_DECLINED) >= BASELINE[Verdict.RIGHTLY_DECLINED] - MARGIN, report
    assert found.count(Verdict.WRONG) <= BASELINE[Verdict.WRONG] + MARGIN, report


def test_it_fills_in_fields_and_asks_every_document(rag, tmp_path):
    for name, total in (("Acme", "1.200,50 €"), ("Birke", "80,00 €")):
        (tmp_path / f"invoice-{name}.txt").write_text(
            f"{name} GmbH\n\nRechnung vom 07.02.2031\n\nGesamtbetrag: {total}", "utf-8"
        )
    fields = ["total:number=What is the total?", "issued:date=What is its date?", "iban=What is the IBAN?"]
    (row,) = rag.extract(tmp_path / "invoice-Acme.txt", fields=fields).rows
    assert [cell.value for cell in row.fields.values()] == [1200.5, "2031-02-07", None]
    result = drain(rag.stream(AskRequest("What is the total of all our invoices?", source=str(tmp_path))))
    assert "1,280.50 EUR" in (result.answer or ""), result.answer or result.reason


def test_a_follow_up_is_understood_and_keeps_its_negation(rag):
    history = [Turn("user", "What is the hotel limit in Edinburgh?"), Turn("assistant", "£140 a night.")]
    result = rag.ask("and if I'm not in Edinburgh or Cardiff?", history=history)
    assert ("hotel" in result.question, "not" in result.question) == (True, True)
    assert result.abstained or "£95" in result.answer


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("How many port calls were made by ships flagged in Malta?", [[17]]),
        (
            "Which items are below their reorder level?",
            [["Gloves M"], ["Mooring rope 32 mm"], ["Floodlight"], ["Grease drum"]],
        ),
        ("How many calls did the Blue Heron make?", None),
    ],
)
def test_it_writes_the_query_that_a_question_needs(question, rows, rag, tmp_path):
    with Ragctl(tmp_path / "index") as port:
        port.index(TABLES)
        result = port.ask(question, min_confidence=0)
    assert (result.table and [row[:1] for row in result.table.rows]) == rows, result.answer or result.reason
