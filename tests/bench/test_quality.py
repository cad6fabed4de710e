import json
import random

import pytest

from ragctl.bench import metrics
from ragctl.bench.qa import is_in_place
from ragctl.contract.results import Citation
from ragctl.extract import Extractor
from tests.bench.conftest import lines
from tests.conftest import PUMP


def values(outcome):
    return {row["measure"]: row["value"] for row in outcome.json["rows"]}


@pytest.mark.parametrize("seed", range(20))
def test_ranking_metrics_equal_those_of_ir_measures(seed):
    ir_measures = pytest.importorskip("ir_measures", reason="it has no wheel for Arm Linux")
    nDCG, R, RR = ir_measures.nDCG, ir_measures.R, ir_measures.RR  # noqa: N806
    chance, documents = random.Random(seed), [f"d{n}" for n in range(25)]
    grades = {document: chance.randrange(4) for document in chance.sample(documents, 7)}
    ranking = chance.sample(documents, 15)
    run = {"q": {document: 100.0 - rank for rank, document in enumerate(ranking)}}
    theirs = ir_measures.calc_aggregate([nDCG @ 10, R @ 5, RR @ 10], {"q": grades}, run)
    ours = {
        nDCG @ 10: metrics.ndcg(ranking, grades, 10),
        R @ 5: metrics.recall(ranking, grades, 5),
        RR @ 10: metrics.reciprocal_rank(ranking, grades, 10),
    }
    assert ours == pytest.approx(theirs)


def test_answer_metrics():
    assert metrics.contains("It is the U.S. Navy!", ["US navy"])
    assert not metrics.contains("north", ["no", "the"])
    assert metrics.f1("the red pump", ["a pump", "blue"]) == pytest.approx(2 / 3)
    assert metrics.interval([True] * 8 + [False] * 2) == pytest.approx((0.490, 0.943), abs=1e-3)


def test_retrieval_scores_the_judged_queries_and_reuses_its_index(beir, cli, home):
    report = cli("bench", "retrieval", beir, "--json").json
    assert [row["search"] for row in report["rows"]] == ["keyword", "vector", "hybrid", "reranked"]
    assert (report["conditions"]["queries"], report["rows"][0]["mrr@10"]) == (2, 0.75)
    graphs = list(home.rglob("*.usearch"))
    assert "ndcg@10" in cli("bench", "retrieval", beir, "--search", "vector").out
    assert list(home.rglob("*.usearch")) == graphs


def test_qa_on_squad_holds_articles_out(squad, script, cli):
    found = values(cli("bench", "qa", squad, "--hold-out", 2, "--json"))
    assert [found[name] for name in ("contains_gold", "unanswerable_declined", "citation_in_place")] == [
        1,
        1,
        1,
    ]
    assert (found["replaced_by_quote"], found["read"], found["answer_words"]) == (1, 0, 7)
    script.says = "It is run at 40 bar."
    found = values(cli("bench", "qa", squad, "--hold-out", 2, "--effort", "read", "--json"))
    assert (found["replaced_by_quote"], found["read"]) == (0, 1)


def test_qa_on_a_users_own_questions(pump, script, cli, tmp_path):
    path = tmp_path / "mine.jsonl"
    question = "At what pressure does the Aquila pump run?"
    records = [{"question": question, "answer": "40 bar"}, {"question": question, "answers": ["12 bar"]}]
    path.write_bytes(
        (lines([*records, {"question": "Who is Zeus?", "answer": None}]) + "\n").encode("utf-8-sig")
    )
    found = values(cli("bench", "qa", path, "--json"))
    assert (found["contains_gold"], found["unanswerable_declined"]) == (0.5, 1)
    path.write_text(lines([records[0], {"query": "?"}]))
    outcome = cli("bench", "qa", path)
    assert (outcome.code, "line 2" in outcome.err) == (2, True)


def test_a_citation_at_the_wrong_lines_is_caught(pump):
    with Extractor() as extractor:
        found = [
            is_in_place(Citation(1, str(pump), "Fill the casing", (n, n), None, None, False), extractor)
            for n in (11, 12)
        ]
    assert found == [False, True]


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_a_quote_is_found_in_what_a_reader_rewrote(name, put):
    text = {"a.md": "Turn **the red** [knob](k.html).", "a.txt": "| part | torque |\n|---|---|\n| cap | 5 |"}[
        name
    ]
    path = put(name, f"{text}\n\nAnother paragraph.\n")
    with Extractor() as extractor:
        *_, block, last = (block for block in extractor.blocks(path) if block.lines)
        assert block.text not in text
        found = [
            is_in_place(Citation(1, str(path), block.text, lines, None, None, False), extractor)
            for lines in (block.lines, last.lines)
        ]
    assert found == [True, False]


def test_qa_counts_right_declined_and_wrong_on_a_question_set(question_set, script, cli, tmp_path):
    pressure = {"question": "At what pressure does the Aquila pump run?", "kind": "fact"}
    records = [
        pressure | {"must": ["40 bar"]},
        pressure | {"must": ["12 bar"]},
        {"question": "Who is Zeus?", "kind": "fact", "answers": ["a god"]},
        {"question": "Who is Hera?", "kind": "unanswerable"},
    ]
    folder, log = question_set("set", {"pump.md": PUMP}, records), tmp_path / "log.jsonl"
    report = cli("bench", "qa", folder, "--answers", log, "--json").json
    assert [(row["measure"], row["count"], row["n"]) for row in report["rows"][:3]] == [
        ("right", 1, 3),
        ("declined", 1, 1),
        ("wrong", 1, 4),
    ]
    assert all(0 <= row["ci95_low"] < row["ci95_high"] <= 1 for row in report["rows"][:3])
    logged = sorted(json.loads(line)["verdict"] for line in log.read_text().splitlines())
    assert logged == ["declined", "right", "rightly declined", "wrong"]
    assert "a sample of 2 of the 4 questions" in cli("bench", "qa", folder, "--limit", 2).out


def test_a_question_set_is_not_sampled_unasked(question_set, beir, script, cli, monkeypatch):
    monkeypatch.setattr("ragctl.cli.bench.quality._SAMPLE", 1)
    records = [{"question": f"Who is {name}?", "kind": "unanswerable"} for name in ("Zeus", "Hera")]
    folder = question_set("set", {"pump.md": PUMP}, records)
    asked = [cli("bench", "qa", path, "--json").json["conditions"]["questions"] for path in (folder, beir)]
    assert asked == [2, 1]
