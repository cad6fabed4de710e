"""Answers without the default judge, and with models that the confidence was not fitted for."""

import json
import shutil
from importlib.resources import files

import pytest

from ragctl import Notice, Ragctl, RefusedError, models
from ragctl.answer.calibration import BIAS, FILE_NAME, key_for, load_calibration
from ragctl.answer.decision import BORROWED_MIN_CONFIDENCE, MIN_CONFIDENCE
from ragctl.models import DEFAULTS, Role, default_name
from ragctl.service import asking
from tests.scripted import ScriptedCalibration

PRESSURE = "At what pressure does the Aquila pump run?"
JUDGE = DEFAULTS[Role.JUDGE]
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


def pair(folder, role):
    return models.find(folder, default_name(Role.RERANKER)).identity, models.find(folder, default_name(role))


def test_offline_the_reader_stands_in_and_only_quotes(downloads, cli):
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


def test_without_a_reader_the_judge_is_what_is_missing(no_judge, cli):
    shutil.rmtree(no_judge / default_name(Role.READER))
    outcome = cli("ask", PRESSURE)
    assert (outcome.code, REMEDY in outcome.err) == (5, True)


def test_nothing_stands_in_for_a_judge_that_was_chosen(no_judge, home, cli):
    (home / "config.toml").write_text('judge = "flan-t5-small"')
    assert cli("ask", PRESSURE, "--json").json["error"]["code"] == "model_missing"


@pytest.mark.parametrize(
    ("options", "name"), [(["--role", "reader"], "distilbert-squad"), (["--role", "judge"], JUDGE)]
)
def test_a_role_alone_builds_its_default(options, name, downloads, no_judge, cli):
    shutil.rmtree(no_judge / default_name(Role.READER))
    assert (cli("build-model", *options).code, downloads) == (5, [name])


@pytest.mark.parametrize("role", [Role.JUDGE, Role.READER])
def test_other_models_borrow_the_shipped_fit_for_their_role(role, tiny_models):
    shipped = json.loads(files("ragctl.answer").joinpath(FILE_NAME).read_bytes())
    found = load_calibration(tiny_models, *pair(tiny_models, role))
    assert found.is_borrowed
    assert found.fits in [fits for key, fits in shipped.items() if role in key]


def test_a_borrowed_fit_is_said_and_declines_more(pump, script, cli, monkeypatch):
    script.confidence = (MIN_CONFIDENCE + BORROWED_MIN_CONFIDENCE) / 2
    assert cli("ask", PRESSURE).code == 0
    monkeypatch.setattr(asking, "load_calibration", lambda *_: ScriptedCalibration(is_borrowed=True))
    outcome = cli("ask", PRESSURE)
    assert (outcome.code, "bench calibrate" in outcome.err) == (1, True)
    assert cli("ask", PRESSURE, "--min-confidence", MIN_CONFIDENCE).code == 0


def test_a_stored_fit_serves_only_its_own_models(own_models):
    fits = {"fact": {BIAS: 1.5}}
    (own_models / FILE_NAME).write_text(json.dumps({key_for(*pair(own_models, Role.JUDGE)): fits}))
    own, other = (load_calibration(own_models, *pair(own_models, role)) for role in (Role.JUDGE, Role.READER))
    assert (own.fits, own.is_borrowed, other.is_borrowed) == (fits, False, True)


@pytest.mark.parametrize("damage", ["", "[]", '{"key": {"fact": {"bias": "high"}}}'])
def test_a_damaged_fit_is_named(damage, own_models):
    (own_models / FILE_NAME).write_text(damage)
    with pytest.raises(RefusedError, match=FILE_NAME):
        load_calibration(own_models, *pair(own_models, Role.JUDGE))


@pytest.mark.real_models
@pytest.mark.parametrize("role", [Role.JUDGE, Role.READER])
def test_the_shipped_fits_are_those_of_the_default_models(role, real_models):
    assert not load_calibration(real_models, *pair(real_models, role)).is_borrowed
