import json
import math
import random

import pytest

from ragctl import models
from ragctl.answer.confidence import BIAS, FILE_NAME, Calibration, key_for_reading, load_calibration
from ragctl.bench.regression import Example, regress
from ragctl.service import asking

TOWNS = ("Arden", "Brill", "Corve", "Denby", "Elvet", "Frome", "Goole", "Hythe", "Ince", "Jarrow")


def test_regression_recovers_the_weights_in_the_features_own_units():
    chance, examples = random.Random(0), []
    for _ in range(4000):
        x = chance.gauss(50, 10)
        outcome = chance.random() < 1 / (1 + math.exp(10 - 0.2 * x))
        examples.append(Example({"x": x, "noise": chance.gauss(0, 1), "constant": 1.0}, outcome))
    weights = regress(examples)
    assert (weights["x"], weights[BIAS]) == pytest.approx((0.2, -10), rel=0.1)
    assert (weights["noise"], weights["constant"]) == pytest.approx((0, 0), abs=0.1)
    assert Calibration({"it": weights}).probability("it", {"x": 50}) == pytest.approx(0.5, abs=0.03)


def test_regression_stays_modest_on_separable_data_and_fits_nothing_on_little():
    examples = [Example({"x": float(n % 2)}, bool(n % 2)) for n in range(40)]
    assert 0.7 < Calibration({"it": regress(examples)}).probability("it", {"x": 1}) < 0.99
    assert regress(examples[:4]) == {}


@pytest.fixture
def sets(question_set):
    def one(thing):
        documents = {
            f"{town}.txt": f"The {town} {thing} runs at {n} bar." for n, town in enumerate(TOWNS, 20)
        }
        records = [
            {"question": f"{opening} the {town} {thing} run?", "kind": "fact", "answers": [f"{n} bar"]}
            for n, town in enumerate(TOWNS, 20)
            for opening in ("At what does", "At what level does", "How high does")
        ]
        records += [{"question": f"Who painted the {town} bridge?", "kind": "unanswerable"} for town in TOWNS]
        return question_set(thing, documents, records)

    return one("pump"), one("press")


def test_calibrate_scores_each_set_and_stores_a_fit_that_ask_uses(sets, own_models, script, cli, monkeypatch):
    monkeypatch.setattr(asking, "load_calibration", load_calibration)
    rows = cli("bench", "calibrate", *sets, "--json").json["rows"]
    assert [row["set"] for row in rows] == ["pump", "press"]
    assert all(min(row["right"], row["declined"]) > 0.8 for row in rows)
    assert not (own_models / FILE_NAME).exists()

    ask = ("ask", "--from", sets[0] / "docs", "--extractive", "At what does the Brill pump run?")
    assert "was not fitted" in cli(*ask).err
    (own_models / FILE_NAME).write_text(json.dumps({"other models": {"fact": {BIAS: 1.0}}}))
    assert cli("bench", "calibrate", *sets, "--save").code == 0
    outcome = cli(*ask)
    assert ("21 bar" in outcome.out, "was not fitted" in outcome.err) == (True, False)
    assert "other models" in json.loads((own_models / FILE_NAME).read_text())


def test_one_set_is_refused(sets, cli):
    assert cli("bench", "calibrate", sets[0], "--json").json["error"]["code"] == "bad_option"


def test_the_read_route_is_fitted_from_logged_answers(own_models, cli, tmp_path):
    lines = [
        {
            "route": "read",
            "answer": "So.",
            "features": {"found": odds},
            "verdict": "right" if odds > 0 else "wrong",
        }
        for odds in [4, -4, 5, -3] * 10
    ]
    lines.append({"route": "quick", "answer": "So.", "features": {"relevance": 1}, "verdict": "right"})
    (log := tmp_path / "answers.jsonl").write_text("\n".join(map(json.dumps, lines)))
    rows = cli("bench", "calibrate", log, "--reading", "--save", "--json").json["rows"]
    assert [(row["right"], row["wrong"]) for row in rows[:2]] == [(20, 20), (20, 0)]
    generator = models.find(own_models, models.DEFAULTS[models.Role.GENERATOR])
    fit = load_calibration(own_models, key_for_reading(generator), "read")
    assert (fit.is_borrowed, fit.fits["read"]["found"] > 0) == (False, True)
    for bad in ("[]", json.dumps(lines[0])):
        log.write_text(bad)
        assert cli("bench", "calibrate", log, "--reading", "--json").json["error"]["code"] == "bad_dataset"
