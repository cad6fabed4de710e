"""When no answer is given, and what is said instead."""

import threading
import time

import pytest

from ragctl import InputError
from ragctl.service import Service

PRESSURE = "At what pressure does the Aquila pump run?"


@pytest.mark.parametrize(
    ("question", "reason", "code"),
    [
        ("At what pressure does the Aquila KP-400 pump run?", "KP-400 is in no document", "not_found"),
        ("Bei welchem Druck läuft die Aquila?", "English", "unsure"),
        ("What is the capital of France?", "confidence of 0.05", "unsure"),
    ],
)
def test_a_quick_decline_says_why_and_shows_the_nearest_entries(
    question, reason, code, pump, script, cli, monkeypatch
):
    monkeypatch.setenv("RAGCTL_EFFORT", "quick")
    outcome = cli("ask", question, "--json")
    result = outcome.json
    assert (outcome.code, result["answer"], result["abstained"], result["citations"]) == (1, None, True, [])
    assert (reason in result["reason"], result["nearest"][0]["path"]) == (True, str(pump))
    assert (result["usage"]["completion_tokens"], result["reason_code"]) == (0, code)
    shown = cli("ask", question).out
    assert shown.index(reason) < shown.index(str(pump))


def test_an_identifier_that_a_document_has_is_no_reason(ask_of):
    result = ask_of({"a.txt": "The KP-400 runs at 40 bar."}, "At what does the KP-400 run?")
    assert (result.answer, result.reason) == ("The KP-400 runs at 40 bar.", None)


def test_a_flag_that_only_an_unread_document_has_is_not_explained(read_of, script):
    script.says = "The pump option -Z starts the pump in the background."
    files = {"pump.txt": "The pump option -f starts the pump in the background.", "zip.txt": "Use -Z."}
    result = read_of(files, "Which pump option -Z starts the pump?", context_tokens=16)
    assert (result.reason_code, result.reason) == ("not_found", "No passage on it has -Z.")


def test_nothing_found_is_a_reason(ask_of):
    result = ask_of({"a.txt": "The pump runs at 40 bar."}, "Who is Zeus?")
    assert ("Nothing" in result.reason, result.nearest, result.confidence) == (True, [], 0)


def test_min_confidence_moves_the_threshold_both_ways(pump, script, cli, rag):
    assert cli("ask", PRESSURE, "--json").json["confidence"] == script.confidence
    script.read_confidence = script.confidence
    strict = cli("ask", PRESSURE, "--min-confidence", "0.99")
    assert (strict.code, "0.95, under 0.99" in strict.out) == (1, True)
    script.confidence = script.read_confidence = 0.1
    assert rag.ask(PRESSURE).abstained
    assert rag.ask(PRESSURE, min_confidence=0).answer == script.says
    assert rag.ask(f"{PRESSURE} (the KP-400)", min_confidence=0).abstained


def test_a_read_answer_needs_more_confidence_than_a_quick_one(pump, script, rag):
    script.confidence = script.read_confidence = 0.55
    assert [rag.ask(PRESSURE, effort=effort).abstained for effort in ("quick", "read")] == [False, True]


@pytest.mark.parametrize("value", ["-0.1", "80", "nan"])
def test_a_confidence_outside_0_to_1_is_refused(value, cli, rag):
    assert cli("ask", PRESSURE, "--min-confidence", value, "--json").json["error"]["code"] == "bad_option"
    with pytest.raises(InputError, match="from 0 to 1"):
        rag.ask(PRESSURE, min_confidence=float(value))


def test_words_that_are_hyphenated_to_a_number_are_no_identifier(pump, script, rag):
    assert "no document" not in (rag.ask("At what pressure does a 3-Year-Old pump run?").reason or "")


def test_an_amount_is_no_identifier(pump, script, rag):
    assert "is in no document" not in (rag.ask("At what pressure does the $20 Aquila pump run?").reason or "")


def test_what_the_passages_do_not_say_is_told_from_what_is_not_sure(pump, script, cli):
    script.read_confidence = 0.3
    unsure = cli("ask", PRESSURE, "--effort", "read")
    script.found = False
    absent = cli("ask", PRESSURE, "--effort", "read")
    assert (unsure.code, unsure.out.startswith("No answer is sure enough to give.")) == (1, True)
    assert (absent.code, absent.out.startswith("The documents do not answer this question.")) == (1, True)
    assert cli("ask", PRESSURE, "--effort", "read", "--json").json["reason_code"] == "not_found"


def test_a_question_that_nothing_relates_to_is_declined_without_reading(pump, script, rag):
    result = rag.ask("What is the capital of France?")
    assert (result.reason_code, result.evidence) == ("not_found", [])
    assert not any("Document:" in prompt for prompt in script.prompts)


def test_a_question_that_fails_early_leaves_no_model_loading(home, cli, monkeypatch):
    loading = threading.Event()

    def load(service):
        loading.set()
        time.sleep(0.5)
        loading.clear()

    monkeypatch.setattr(Service, "_preload_judge", load)
    assert (cli("ask", "Is there an index?").code, loading.is_set()) == (5, False)
