import shutil
import sqlite3
from contextlib import closing

import pytest

from ragctl import Ragctl
from ragctl.models import DEFAULTS, Role
from ragctl.runtime.providers import hardware

EMBEDDER = DEFAULTS[Role.EMBEDDER]


@pytest.fixture
def doctor(cli):
    """The exit code, and each check by its subject."""

    def doctor(*arguments):
        outcome = cli("doctor", "--json", *arguments)
        assert outcome.json["healthy"] == (outcome.code == 0)
        assert all(
            check["remedy"] for check in outcome.json["checks"] if check["verdict"] in ("warning", "broken")
        )
        return outcome.code, {check["subject"]: check for check in outcome.json["checks"]}

    return doctor


def edit_index(folder, statement):
    with closing(sqlite3.connect(folder / "index.sqlite")) as db, db:
        db.execute(statement)


def test_an_empty_home_is_healthy_and_stays_empty(doctor, home, monkeypatch):
    monkeypatch.delenv("RAGCTL_MODELS")
    monkeypatch.delenv("RAGCTL_OFFLINE")
    code, checks = doctor()
    assert code == 0
    assert {checks[subject]["verdict"] for subject in (*DEFAULTS.values(), "database")} == {"absent"}
    assert not list(home.iterdir())


def test_a_sound_installation_is_described_and_left_alone(cli, doctor, pump, index_folder):
    before = (index_folder / "index.sqlite").read_bytes()
    code, checks = doctor()
    assert code == 0
    assert {checks[name]["verdict"] for name in ("database", "keywords", "vectors", "root", "embedder")} == {
        "ok"
    }
    assert all("runs on cpu" in checks[name]["detail"] for name in DEFAULTS.values())
    assert "Nothing is broken" in cli("doctor").out
    assert (index_folder / "index.sqlite").read_bytes() == before


def test_a_missing_judge_is_named_with_its_remedy_and_an_old_span_reader_is_fine(doctor, own_models):
    judge = DEFAULTS[Role.JUDGE]
    shutil.rmtree(own_models / judge)
    code, checks = doctor()
    assert (code, checks[judge]["verdict"], checks["distilbert-squad"]["verdict"]) == (0, "absent", "ok")
    assert "not used" in checks["distilbert-squad"]["detail"]
    assert f"ragctl build-model {judge}" in checks[judge]["remedy"]


def test_the_index_is_examined_while_a_writer_works(doctor, pump, index_folder):
    with closing(sqlite3.connect(index_folder / "index.sqlite", isolation_level=None)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert doctor()[1]["keywords"]["verdict"] == "ok"


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM chunks WHERE id = 1",
        "DELETE FROM chunks_fts_data WHERE id > 10",
        "UPDATE chunks_fts_data SET block = x'030101' WHERE id = 1",
    ],
)
def test_a_damaged_keyword_index_is_broken(doctor, pump, index_folder, damage):
    edit_index(index_folder, damage)
    code, checks = doctor()
    assert code == 5
    assert "--rebuild" in checks["keywords"]["remedy"] + checks["database"]["remedy"]


def test_a_file_that_is_no_database_is_broken(doctor, pump, index_folder):
    (index_folder / "index.sqlite").write_bytes(b"junk" * 1000)
    code, checks = doctor()
    assert (code, checks["database"]["verdict"], checks[EMBEDDER]["verdict"]) == (5, "broken", "ok")


def test_what_only_degrades_search_is_a_warning(doctor, put, docs, index_folder):
    put("note.md", "The ferry leaves at noon.")
    with Ragctl() as rag:
        rag.index(docs, keyword_only=True)
    graph = '{"name": "lost.usearch", "watermark": 1, "entries": 1, "size": 1, "crc32": 1}'
    edit_index(index_folder, f"INSERT OR REPLACE INTO meta VALUES ('graph', '{graph}')")
    shutil.rmtree(docs)
    code, checks = doctor()
    assert code == 0
    assert {checks[name]["verdict"] for name in ("vectors", "graph", "root")} == {"warning"}


@pytest.mark.parametrize("file", ["model.onnx.data", "manifest.json"])
@pytest.mark.parametrize(
    ("name", "expected"), [(EMBEDDER, (5, "broken")), ("other-embedder", (0, "warning"))]
)
def test_a_damaged_model_is_broken_only_if_it_is_used(doctor, own_models, name, expected, file):
    with (own_models / name / file).open("r+b") as opened:
        opened.write(b"\x01\x02")
    code, checks = doctor()
    assert (code, checks[name]["verdict"]) == expected


def test_another_embedder_than_the_indexs_is_broken(doctor, pump, home):
    (home / "config.toml").write_text('embedder = "other-embedder"\n')
    code, checks = doctor()
    assert (code, checks["embedder"]["verdict"]) == (5, "broken")


def test_a_provider_is_broken_only_if_it_is_asked_for(cli, doctor):
    assert doctor()[1]["dml"]["verdict"] == "absent"
    code, checks = doctor("--provider", "dml")
    assert (code, checks["dml"]["verdict"]) == (5, "broken")
    assert cli("doctor", "--provider", "tpu").code == 2


def test_wheels_that_overwrite_each_other_are_named(doctor, monkeypatch):
    monkeypatch.setattr(hardware, "_version", {"onnxruntime": "1", "onnxruntime-gpu": "2"}.get)
    assert "pip uninstall onnxruntime onnxruntime-gpu" in doctor()[1]["onnxruntime"]["remedy"]
