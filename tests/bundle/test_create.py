import hashlib
import shutil
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest

from ragctl.store.lock import writer_lock
from tests.bundle.conftest import member


def test_packs_every_model_the_index_and_the_licences(cli, pump, tiny_models, tmp_path):
    out = tmp_path / "out" / "all.zip"
    out.parent.mkdir()
    report = cli("bundle", "create", out, "--json").json
    assert report["models"] == sorted(path.name for path in tiny_models.glob("[!.]*"))
    assert report["index"]
    assert report["sha256"] == hashlib.sha256(out.read_bytes()).hexdigest()
    assert cli("bundle", "verify", out, "--json").json == report
    assert b"other-embedder: mit" in member(out, "licences/NOTICE.txt")
    assert b"MIT License" in member(out, "licences/ragctl.txt")
    assert list(out.parent.iterdir()) == [out]


@pytest.mark.parametrize(
    ("flags", "models", "index"),
    [
        (["--model", "distilbert-squad"], ["all-MiniLM-L6-v2", "distilbert-squad"], True),
        (["--model", "distilbert-squad", "--no-index"], ["distilbert-squad"], False),
        (["--no-models"], [], True),
    ],
)
def test_packs_what_was_chosen(cli, pump, tmp_path, flags, models, index):
    assert cli("bundle", "create", tmp_path / "b.zip", *flags).code == 0
    report = cli("bundle", "verify", tmp_path / "b.zip", "--json").json
    assert (report["models"], report["index"]) == (models, index)


def test_a_writer_neither_blocks_it_nor_leaks_unfinished_work(cli, pump, index_folder, tmp_path):
    with writer_lock(index_folder, wait=False), closing(sqlite3.connect(index_folder / "index.sqlite")) as db:
        db.execute("UPDATE files SET reason = 'committed to the log'")
        db.commit()
        db.execute("UPDATE files SET reason = 'never committed'")
        assert cli("bundle", "create", tmp_path / "b.zip", "--no-models").code == 0
    packed = member(tmp_path / "b.zip", "index/index.sqlite")
    assert b"committed to the log" in packed
    assert b"never committed" not in packed


def test_overwrites_only_when_asked(cli, made):
    before = made.read_bytes()
    assert cli("bundle", "create", made, "--no-models", "--json").json["error"]["code"] == "bundle_exists"
    assert made.read_bytes() == before
    assert cli("bundle", "create", made, "--no-models", "--replace").code == 0
    with ZipFile(made) as zip_file:
        assert not any(name.startswith("models/") for name in zip_file.namelist())


def test_does_not_vouch_for_a_damaged_model(cli, tiny_models, tmp_path, monkeypatch):
    model = shutil.copytree(tiny_models / "other-embedder", tmp_path / "models" / "other-embedder")
    (model / "tokenizer.json").write_text("{}")
    monkeypatch.setenv("RAGCTL_MODELS", str(model.parent))
    outcome = cli("bundle", "create", tmp_path / "b.zip", "--no-index", "--json")
    assert (outcome.code, outcome.json["error"]["code"]) == (5, "model_damaged")
    assert not list(tmp_path.glob("*b.zip*"))


@pytest.mark.parametrize(
    ("flags", "status", "code"),
    [
        ([], 5, "no_index"),
        (["--no-index", "--no-models"], 5, "model_missing"),
        (["--no-index", "--model", "absent"], 5, "model_missing"),
        (["--wheels", "win_amd64"], 5, "offline"),
        (["--wheels", "amiga"], 2, "bad_option"),
        (["--wheels", "win_amd64", "--python", "3.9"], 2, "bad_option"),
        (["--extra", "serve"], 2, "bad_option"),
        (["--model", "distilbert-squad", "--no-models"], 2, "bad_option"),
    ],
)
def test_refuses(cli, tmp_path, flags, status, code):
    outcome = cli("bundle", "create", tmp_path / "b.zip", *flags, "--json")
    assert (outcome.code, outcome.json["error"]["code"]) == (status, code)
    assert not list(tmp_path.glob("*b.zip*"))
