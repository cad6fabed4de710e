"""Answers without the default judge or generator, and with models that the confidence was not fitted for."""

import json
import shutil
from importlib.resources import files

import pytest

from ragctl import Notice, Ragctl, RefusedError, models
from ragctl.answer.confidence import BIAS, FILE_NAME, key_for, load_calibration
from ragctl.answer.decision import MIN_CONFIDENCE, THRESHOLDS
from ragctl.host.cgroups import Memory
from ragctl.models import DEFAULTS, Role
from ragctl.service import answering_models, asking
from tests.scripted import ScriptedCalibration

PRESSURE = "At what pressure does the Aquila pump run?"
JUDGE = DEFAULTS[Role.JUDGE]
GENERATOR = DEFAULTS[Role.GENERATOR]
REMEDY = f"ragctl build-model {JUDGE}"


@pytest.fixture
def no_judge(own_models, pump, script):
    shutil.rmtree(own_models / JUDGE)
    return own_models


@pytest.fixture
def downloads(no_judge, monkeypatch):
    """The machine is not told that it is offline, and every download fails."""
    tried = []

    def download(source, target):
        tried.append(source.name)
        raise RefusedError("download_failed", f"Could not download {source.id}: no route.")

    monkeypatch.setattr("ragctl.build.builder.download", download)
    monkeypatch.delenv("RAGCTL_OFFLINE")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    return tried


def key(folder, judge=None):
    reranker = models.find(folder, DEFAULTS[Role.RERANKER])
    return key_for(reranker.identity, judge and models.find(folder, DEFAULTS[judge]))


def test_offline_with_no_judge_the_search_alone_gives_a_quick_answer(downloads, cli, monkeypatch):
    monkeypatch.setenv("RAGCTL_EFFORT", "quick")
    outcome = cli("ask", PRESSURE, "--offline", "--quiet", "--json")
    assert (outcome.code, "40 bar" in outcome.json["answer"], REMEDY in outcome.err) == (0, True, True)
    assert (outcome.json["usage"]["completion_tokens"], downloads) == (0, [])
    assert cli("ask", "Does the Aquila pump run at 40 bar?", "--offline").code == 1


def test_a_batch_tries_the_download_once(downloads, cli, tmp_path):
    (tmp_path / "questions").write_text(f"{PRESSURE}\n" * 3)
    outcome = cli("ask", "--batch", tmp_path / "questions")
    assert ["40 bar" in json.loads(line)["answer"] for line in outcome.out.splitlines()] == [True] * 3
    assert (downloads, outcome.err.count(REMEDY), outcome.err.count("no route")) == ([JUDGE], 1, 1)


def test_a_long_lived_process_tries_once_and_takes_up_a_judge_that_arrives(downloads, no_judge, tiny_models):
    def is_told(rag):
        events = []
        assert "40 bar" in rag.ask(PRESSURE, on_event=events.append).answer
        return any(isinstance(event, Notice) and REMEDY in event.message for event in events)

    with Ragctl() as rag:
        assert (is_told(rag), is_told(rag)) == (True, True)
        shutil.copytree(tiny_models / JUDGE, no_judge / JUDGE)
        assert (is_told(rag), downloads) == (False, [JUDGE])


def test_offline_with_only_an_older_generator_the_answer_is_quick_and_says_what_is_missing(
    own_models, pump, script, cli
):
    (own_models / GENERATOR).rename(own_models / "SmolLM2-360M")
    script.confidence = 0.6
    outcome = cli("ask", PRESSURE, "--json", "--quiet")
    assert (outcome.json["route"], outcome.json["answer"]) == ("quick", script.says)
    assert f"ragctl build-model {GENERATOR}" in outcome.err
    assert cli("ask", PRESSURE, "--effort", "quick").err == ""
    assert cli("ask", PRESSURE, "--effort", "read", "--json").json["error"]["code"] == "model_missing"
    assert cli("ask", PRESSURE, "--model", "SmolLM2-360M", "--json").json["route"] == "read"


@pytest.mark.parametrize("is_built", [True, False])
def test_with_too_little_memory_the_generator_is_neither_loaded_nor_fetched(
    is_built, downloads, no_judge, tiny_models, script, cli, monkeypatch
):
    shutil.copytree(tiny_models / JUDGE, no_judge / JUDGE)
    if not is_built:
        shutil.rmtree(no_judge / GENERATOR)
    monkeypatch.setattr(answering_models, "usable_memory", lambda: Memory(2 * 10**9, 9 * 10**8))
    script.confidence = 0.6
    outcome = cli("ask", PRESSURE, "--json")
    assert (outcome.json["route"], script.model, downloads) == ("quick", None, [])
    assert "GB of memory" in outcome.err


def test_nothing_stands_in_for_a_judge_that_was_chosen(no_judge, home, cli):
    (home / "config.toml").write_text('judge = "flan-t5-small"')
    assert cli("ask", PRESSURE, "--json").json["error"]["code"] == "model_missing"


def test_a_role_alone_builds_its_default(downloads, no_judge, cli):
    assert (cli("build-model", "--role", "judge").code, downloads) == (5, [JUDGE])


@pytest.mark.parametrize("decision", ["fact", "read"])
def test_other_models_borrow_the_shipped_fit(decision, tiny_models):
    shipped = json.loads(files("ragctl.answer").joinpath(FILE_NAME).read_bytes())
    found = load_calibration(tiny_models, key(tiny_models, Role.JUDGE), decision)
    assert (found.is_borrowed, decision in found.fits, found.fits in shipped.values()) == (True, True, True)


@pytest.mark.parametrize("effort", ["quick", "read"])
def test_a_borrowed_fit_is_said_and_declines_more(effort, pump, script, cli, monkeypatch):
    monkeypatch.setenv("RAGCTL_EFFORT", effort)
    script.confidence, script.read_confidence = THRESHOLDS["quick"][1] - 0.05, THRESHOLDS["read"][0]
    assert cli("ask", PRESSURE).code == 0
    monkeypatch.setattr(asking, "load_calibration", lambda *_: ScriptedCalibration(is_borrowed=True))
    outcome = cli("ask", PRESSURE)
    assert (outcome.code, "bench calibrate" in outcome.err) == (1, True)
    assert cli("ask", PRESSURE, "--min-confidence", MIN_CONFIDENCE).code == 0


def test_a_stored_fit_serves_only_its_own_models(own_models):
    fits = {"fact": {BIAS: 1.5}}
    (own_models / FILE_NAME).write_text(json.dumps({key(own_models, Role.JUDGE): fits}))
    own, other = (
        load_calibration(own_models, key(own_models, *roles), "fact") for roles in ([Role.JUDGE], [])
    )
    assert (own.fits, own.is_borrowed, other.is_borrowed) == (fits, False, True)


@pytest.mark.parametrize("damage", ["", "[]", '{"key": {"fact": {"bias": "high"}}}'])
def test_a_damaged_fit_is_named(damage, own_models):
    (own_models / FILE_NAME).write_text(damage)
    with pytest.raises(RefusedError, match=FILE_NAME):
        load_calibration(own_models, key(own_models, Role.JUDGE), "fact")


@pytest.mark.real_models
def test_the_shipped_fits_are_those_of_the_default_models(real_models):
    assert not load_calibration(real_models, key(real_models, Role.JUDGE), "fact").is_borrowed
