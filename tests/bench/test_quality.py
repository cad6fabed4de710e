import json
import random

import pytest

from ragctl.bench import metrics
from ragctl.bench.qa import is_in_place
from ragctl.contract.results import Citation
from ragctl.extract import Extractor
from tests.conftest import PUMP
from tests.remote.conftest import database, new_database  # noqa: F401


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def values(outcome):
    return {row["measure"]: row["value"] for row in outcome.json["rows"]}


@pytest.fixture
def beir(tmp_path):
    folder = tmp_path / "tiny"
    (folder / "qrels").mkdir(parents=True)
    texts = {
        "d1": "Otters hold hands.",
        "d2": "The pump runs at 40 bar.",
        "d3": "Otters eat urchins, otters do.",
    }
    (folder / "corpus.jsonl").write_text(
        lines({"_id": key, "title": "", "text": text} for key, text in texts.items())
    )
    queries = [
        {"_id": "q1", "text": "otters"},
        {"_id": "q2", "text": "pump bar", "answer": "40 bar"},
        {"_id": "q3", "text": "x"},
    ]
    (folder / "queries.jsonl").write_text(lines(queries))
    (folder / "qrels" / "test.tsv").write_text("query-id\tcorpus-id\tscore\nq1\td1\t1\nq2\td2\t1\n")
    return folder


@pytest.fixture
def squad(tmp_path):
    def article(title, fact, question):
        filler = [f"The {title} has a part number {n} that is made of steel. " * 10 for n in range(8)]
        qas = [{"id": title, "question": question, "answers": [{"text": "40 bar"}]}]
        return {
            "title": title,
            "paragraphs": [{"context": fact, "qas": qas}, *({"context": c, "qas": []} for c in filler)],
        }

    articles = [
        article("pump", "The Aquila pump runs at 40 bar.", "At what does the Aquila pump run?"),
        article("kiln", "The kiln fires clay.", "Which clay does the kiln fire?"),
    ]
    (tmp_path / "squad.json").write_text(json.dumps({"data": articles}))
    return tmp_path / "squad.json"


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


def test_pipeline_feeds_every_configuration_the_same_text(squad, cli):
    options = ("--part", "perplexity", "--part", "delay", "--interval", 32, "--texts", 1, "--json")
    rows = cli("bench", "pipeline", squad, *options).json["rows"]
    assert [row.get("retrievals") for row in rows] == [0, 0, 7, 7, 7, *[None] * 5]
    assert rows[0]["perplexity"] != rows[1]["perplexity"]


def test_pipeline_compares_answers_and_predictions(beir, script, cli):
    rows = cli("bench", "pipeline", beir, "--interval", 8, "--json").json["rows"]
    assert [row["contains_gold"] for row in rows[:5]] == [0, 0.5, 0.5, 0.5, 0.5]
    assert [row["machine"] for row in rows[5:]] == ["free, learning", "a core taken, learning"]


def test_scale_checks_private_queries_and_compares_a_cluster(beir, cli, monkeypatch):
    monkeypatch.setattr("ragctl.bench.scale_cluster._ROUNDS", 1)
    parts = ("--part", "cluster", "--part", "private", "--threads", 1, "--json")
    cluster, private = cli("bench", "scale", "--data", beir, *parts).json["rows"]
    assert (cluster["workers"], cluster["chunks"], private["chunks"], private["equal_to_exact"]) == (
        1,
        3,
        3,
        1,
    )


def test_scale_needs_a_database_for_postgres(cli):
    assert "--publish" in cli("bench", "scale", "--part", "postgres").err


def test_scale_compares_postgres_with_the_local_index(beir, database, cli, monkeypatch):  # noqa: F811
    monkeypatch.setattr("ragctl.bench.scale_postgres._EDITS", 1)
    scale = ("bench", "scale", "--data", beir, "--part", "postgres", "--publish", database, "--json")
    small, large, keyword, *_ = cli(*scale, "--chunks", 500).json["rows"]
    assert (small["chunks"], large["chunks"], keyword["search"]) == (50, 500, "keyword")
    assert "has an index" in cli(*scale).json["error"]["message"]


def test_scale_runs_its_three_parts(beir, cli):
    search, reindex, *growth = cli(
        "bench", "scale", "--data", beir, "--chunks", 60, "--files", 5, "--json"
    ).json["rows"]
    assert (search["graph_kept"], reindex["unchanged_files"]) == (True, 5)
    assert [row["chunks"] for row in growth] == [1, 3]
