"""Named indexes, alone and several at once. Together they rank as one index of all their files would."""

import pytest

from ragctl import IndexRequest, Ragctl, drain
from ragctl.cli.session import Session
from ragctl.config import load_settings
from ragctl.server import local
from ragctl.service import Service
from tests.conftest import PUMP

BOTH = ["--collection", "plant", "--collection", "office"]
PLANT = {"pump.md": PUMP} | {f"pump-{n}.txt": f"Pump {n} needs oil and grease." for n in range(30)}
OFFICE = {"leave.txt": "Annual leave is 25 days a year.", "bikes.txt": "The bicycle pump hangs by the door."}


@pytest.fixture
def collect(home, put, docs):
    def collect(name, files, **options):
        for file, text in files.items():
            put(f"{name}/{file}", text)
        with Ragctl(collections=name) as rag:
            drain(rag.stream(IndexRequest((str(docs / name),), **options)))

    return collect


def ranking(result):
    return [(hit.path, hit.text) for hit in result.hits]


def test_a_collection_is_an_index_in_the_home(cli, home, put, docs, monkeypatch):
    put("a.txt", "The seal is green.")
    assert cli("collections", "--json").json == {"collections": []}
    for flags in ([], ["--collection", "hr"]):
        cli("index", docs, "--keyword-only", *flags)
    (home / "indexes" / "empty").mkdir()
    (home / "indexes" / "torn").mkdir()
    (home / "indexes" / "torn" / "index.sqlite").write_text("not a database" * 100)
    listed = cli("collections", "--json").json["collections"]
    assert [(c["name"], c["current"], c["files"]) for c in listed] == [
        ("default", True, 1),
        ("hr", False, 1),
        ("torn", False, None),
    ]
    assert "is damaged" in cli("collections").out
    monkeypatch.setenv("RAGCTL_INDEX", "elsewhere")
    assert cli("status", "--collection", "hr", "--json").json["index"] == str(home / "indexes" / "hr")


@pytest.mark.parametrize("name", ["", "..", "../hr", "a/b", "a\\b", "C:", ".hidden", "hr.", "hr\n", "x" * 65])
def test_a_name_cannot_leave_the_home(cli, name):
    assert cli("files", "--collection", name, "--json").json["error"]["code"] == "bad_collection"


def test_misuse_is_refused(cli, collect, docs):
    collect("plant", PLANT, keyword_only=True)
    assert cli("index", *BOTH).code == cli("ask", "Why?", "--from", docs, *BOTH).code == 2
    assert cli("files", "--collection", "plant", "--index", docs).code == 2
    outcome = cli("ask", "Why?", *BOTH)
    assert (outcome.code, "--collection office" in outcome.err) == (5, True)
    assert cli("files").err.splitlines()[1:] == [
        "Make one with: ragctl index PATH",
        "Or choose with --collection from: plant",
    ]


@pytest.mark.parametrize("mode", ["keyword", "vector", "hybrid"])
def test_together_they_rank_as_one_index(rag, collect, docs, mode):
    collect("plant", PLANT)
    collect("office", OFFICE)
    rag.index(docs)
    for text in ("pump frost", "annual leave pump", "bicycle oil", '"25 days"'):
        together = rag.query(text, k=1, mode=mode, collections=["office", "plant"])
        assert ranking(together) == ranking(rag.query(text, k=1, mode=mode)) != []


@pytest.mark.parametrize("options", [{"embedder": "other-embedder"}, {"keyword_only": True}], ids=str)
def test_another_embedder_or_none_is_no_handicap(rag, collect, docs, options):
    collect("plant", PLANT)
    collect("office", OFFICE, **options)
    rag.index(docs)
    for text in (OFFICE["leave.txt"], PLANT["pump-7.txt"]):
        (together,) = rag.query(text, k=1, rerank=False, collections=["office", "plant"]).hits
        assert (together.text, together.score) == (text, pytest.approx(1, abs=0.02))
    assert rag.query("zebra", rerank=False, collections=["office", "plant"]).hits


def test_a_passage_that_two_have_takes_one_place(rag, collect, docs):
    collect("plant", PLANT, keyword_only=True)
    collect("office", {"pump.md": PUMP}, keyword_only=True)
    (hit,) = rag.query("frost", mode="keyword", collections=["plant", "office"]).hits
    assert {hit.path, *hit.copies} == {str(docs / name / "pump.md") for name in ("plant", "office")}


def test_each_source_names_its_collection_warm_or_cold(cli, script, collect, docs, monkeypatch):
    collect("plant", PLANT)
    collect("office", OFFICE | {"2020.txt": "Annual leave was 20 days."}, embedder="other-embedder")
    commands = [
        ["ask", "How many days is annual leave?", "--since", "2021", "--extractive", "-q", *BOTH],
        ["ask", "How do I prime the pump?", "--extractive", "-q", *BOTH],
        ["query", "bicycel", *BOTH],
    ]
    cold = [cli(*command) for command in commands]
    assert f"[1] {docs / 'office' / 'leave.txt'}:1  in office\n" in cold[0].out
    assert "in plant  Priming" in cold[1].out
    assert cold[2].out.splitlines()[0].endswith("bikes.txt:1  in office")
    assert f"office  {docs / 'office' / 'bikes.txt'}" in cli("files", *BOTH).out
    service = Service(load_settings())
    with local.serving(service):
        monkeypatch.delattr(Session, "service")
        assert [cli(*command) for command in commands] == cold
    service.close()
