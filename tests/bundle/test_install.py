import os
import shutil
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from ragctl import models
from ragctl.store.lock import writer_lock
from tests.bundle.conftest import files_under

EMBEDDER, RERANKER = "all-MiniLM-L6-v2", "ms-marco-MiniLM-L6-v2"
REPLACE = ("--replace-index", "--replace-models")


def documents(cli):
    outcome = cli("query", "pump kettle", "--mode", "keyword", "--json")
    return {Path(hit["path"].replace("\\", "/")).name for hit in outcome.json["hits"]}


@pytest.fixture
def occupied(cli, far, tiny_models, tmp_path):
    """The far home has an index of its own, and another model under the embedder's name."""
    shutil.copytree(tiny_models / "other-embedder", far / "models" / EMBEDDER)
    (tmp_path / "kettle.md").write_text("The kettle boils water.")
    assert cli("index", tmp_path / "kettle.md").code == 0
    return far


def test_a_moved_index_answers_without_its_files_and_follows_them(cli, made, far, docs, tmp_path):
    moved = docs.rename(tmp_path.resolve() / "moved")
    report = cli("bundle", "install", made, "--json").json
    assert (report["installed"], report["index"]) == ([EMBEDDER, RERANKER], str(far / "indexes" / "default"))
    outcome = cli("query", "Ingrid Halvorsen", "--json")
    assert (outcome.err, {hit["stale"] for hit in outcome.json["hits"]}) == ("", {True})
    assert cli("index", "--move-root", docs, moved, "--json").json["embedded"] == 0
    hit = cli("query", "Ingrid Halvorsen", "--json").json["hits"][0]
    assert (hit["path"], hit["stale"]) == (str(moved / "pump.md"), False)


def test_every_released_format_still_installs(cli, go_far):
    go_far()
    assert cli("bundle", "install", Path(__file__).with_name("format-1.zip")).code == 0
    hits = cli("query", "pressure", "--mode", "vector", "--json").json["hits"]
    assert any("40 bar" in hit["text"] for hit in hits)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no mode bits")
def test_the_bundle_and_its_index_are_private(cli, made, far):
    cli("bundle", "install", made)
    index = far / "indexes" / "default"
    assert {stat.S_IMODE(path.stat().st_mode) for path in (made, index, *index.iterdir())} == {0o600, 0o700}


def test_nothing_is_overwritten_unasked(cli, made, occupied):
    before = files_under(occupied)
    for flag, code in [("--replace-models", "index_exists"), ("--replace-index", "model_exists")]:
        outcome = cli("bundle", "install", made, flag, "--json")
        assert (outcome.code, outcome.json["error"]["code"]) == (5, code)
    assert files_under(occupied) == before
    assert cli("bundle", "install", made, "--no-index", "--replace-models").code == 0
    assert documents(cli) == {"kettle.md"}
    assert cli("bundle", "install", made, "--replace-index", "--json").json["kept"] == [EMBEDDER, RERANKER]
    assert documents(cli) == {"pump.md"}
    assert len(list(occupied.rglob("*.usearch"))) <= 1


def test_a_damaged_model_is_repaired(cli, made, far):
    cli("bundle", "install", made)
    (far / "models" / RERANKER / "tokenizer.json").unlink()
    assert cli("bundle", "install", made, "--no-index", "--json").json["installed"] == [RERANKER]
    assert not models.load(far / "models" / RERANKER).damaged_files()


def test_a_writer_or_a_reader_makes_it_busy_and_the_models_go_back(cli, made, occupied):
    index, before = occupied / "indexes" / "default", files_under(occupied / "models")
    with writer_lock(index, wait=False):
        assert cli("bundle", "install", made, *REPLACE).code == 4
    with closing(sqlite3.connect(index / "index.sqlite")) as db:
        db.execute("SELECT * FROM files").fetchall()
        assert cli("bundle", "install", made, *REPLACE).code == 4
    assert files_under(occupied / "models") == before
    assert documents(cli) == {"kettle.md"}


def test_the_log_of_a_killed_writer_does_not_reach_the_new_index(cli, made, occupied):
    killed = "import os, sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.executescript(sys.argv[2]); os._exit(0)"
    database = occupied / "indexes" / "default" / "index.sqlite"
    subprocess.run([sys.executable, "-c", killed, database, "DELETE FROM chunks"], check=True)
    assert os.path.getsize(f"{database}-wal")
    assert cli("bundle", "install", made, *REPLACE).code == 0
    assert documents(cli) == {"pump.md"}


def test_a_kill_at_any_rename_leaves_the_old_index_and_only_whole_models(
    cli, made, occupied, tmp_path, monkeypatch
):
    remains = []

    def recorded(rename):
        def record_then_rename(*arguments):  # a kill would leave the disk just as it is now
            copy = tmp_path / f"killed-{len(remains)}"
            remains.append(shutil.copytree(occupied, copy, ignore=shutil.ignore_patterns("*.lock")))
            return rename(*arguments)

        return record_then_rename

    with monkeypatch.context() as patch:
        for name in ("rename", "replace"):
            patch.setattr(Path, name, recorded(getattr(Path, name)))
        assert cli("bundle", "install", made, *REPLACE).code == 0
    assert len(remains) >= 4
    for home in remains:
        monkeypatch.setenv("RAGCTL_HOME", str(home))
        assert documents(cli) == {"kettle.md"}
        assert not any(model.damaged_files() for model in models.installed(home / "models"))
        assert cli("bundle", "install", made, *REPLACE).code == 0
        assert cli("query", "pump", "--json").json["hits"]
        assert not list(home.rglob(".installing"))


def test_an_encrypted_index_travels_encrypted_and_installs_without_its_key(
    cli, pump, docs, tmp_path, go_far, monkeypatch
):
    pytest.importorskip("sqlcipher3")
    plain, secret = tmp_path / "plain.zip", tmp_path / "secret.zip"
    cli("bundle", "create", plain, "--no-models")
    monkeypatch.setenv("RAGCTL_KEY", "open sesame")
    assert cli("index", "--encrypt").code == 0
    assert cli("bundle", "create", secret, "--no-models", "--json").json["encrypted"]
    assert b"Ingrid" in plain.read_bytes()
    assert not any(word in secret.read_bytes() for word in (b"Ingrid", b"pump.md"))
    monkeypatch.delenv("RAGCTL_KEY")
    assert cli("bundle", "create", tmp_path / "keyless.zip").code == 5

    far = go_far()
    cli("bundle", "install", plain)
    assert cli("bundle", "install", secret, "--replace-index").code == 0
    assert list(files_under(far)) == ["indexes/default/index.sqlcipher"]
    with monkeypatch.context() as keyed:
        keyed.setenv("RAGCTL_KEY", "open sesame")
        assert documents(cli) == {"pump.md"}
    assert "this one is not" in cli("bundle", "install", plain, "--replace-index").err
    assert documents(cli) == {"pump.md"}


def test_a_bundle_with_a_reader_and_no_judge_installs_and_answers(cli, pump, script, go_far, tmp_path):
    names = (RERANKER, "distilbert-squad")
    assert cli("bundle", "create", tmp_path / "old.zip", *(f"--model={name}" for name in names)).code == 0
    go_far()
    installed = cli("bundle", "install", tmp_path / "old.zip")
    asked = cli("ask", "At what pressure does the Aquila pump run?")
    assert (installed.code, asked.code, "40 bar" in asked.out) == (0, 0, True)
    assert all("ragctl build-model flan-t5-base" in outcome.err for outcome in (installed, asked))


def test_the_judge_travels_and_a_stored_fit_is_said_to_stay(cli, own_models, go_far, tmp_path):
    (own_models / "calibration.json").write_text("{}")
    assert "calibration.json" in cli("bundle", "create", tmp_path / "all.zip", "--no-index").err
    go_far()
    outcome = cli("bundle", "install", tmp_path / "all.zip", "--json")
    assert ("flan-t5-base" in outcome.json["installed"], outcome.err) == (True, "")


def test_says_how_to_choose_a_model_that_is_not_the_default(cli, made, far):
    far.mkdir()
    (far / "config.toml").write_text('reranker = "absent"')
    assert f'reranker = "{RERANKER}"' in cli("bundle", "install", made).err
