"""A format-1 index is read as it is, and migrated by the first run that changes it."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from ragctl import IndexRequest, Ragctl, RefusedError, drain
from ragctl.store.sqlite.schema import FORMAT
from tests.compatibility.make_fixture import FILES, KEY

KILLED_MIDWAY = """
import os, sys
from ragctl.cli import main
from ragctl.store.sqlite.writer import Writer
rename = Writer._rename_chunks
Writer._rename_chunks = lambda writer: (writer._db.execute("PRAGMA cache_spill = 1"), rename(writer), os._exit(9))
main()
"""


@pytest.fixture(params=["plain", "encrypted"])
def old(request, tmp_path, home, monkeypatch):
    stored = shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "stored")
    for name, value in {"INDEX": stored / request.param, "MODELS": stored / "models", "KEY": KEY}.items():
        monkeypatch.setenv(f"RAGCTL_{name}", str(value))
    with Ragctl() as rag:
        yield rag


def found(rag, word):
    return [hit.path for hit in rag.query(word, mode="keyword").hits]


def test_reading_changes_nothing_and_works_on_read_only_media(old, monkeypatch):
    def contents():
        return {path.name: path.read_bytes() for path in old.settings.index.iterdir()}

    before = contents()
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions do not bind root
    result = old.query("walrsu", mode="hybrid", rerank=False)
    assert (result.corrections, result.hits[0].path) == ({"walrsu": "walrus"}, "/manuals/guide.pdf")
    assert (old.status().format, contents()) == (1, before)


def test_a_refused_run_leaves_the_old_format(old):
    with pytest.raises(RefusedError, match="is missing"):
        old.index()
    assert (old.status().format, found(old, "walrus")) == (1, ["/manuals/guide.pdf"])


def test_files_that_are_gone_stay_whole_and_gain_their_names(old, put, docs, cli):
    put("new.txt", "A narwhal.")
    assert found(old, "guide") == []
    assert old.index(docs).added == 1
    status = old.status()
    assert (status.format, status.files, status.chunks, status.pending) == (FORMAT, 5, 8, 0)
    assert set(found(old, "guide")) == set(found(old, "walrus")) == {"/manuals/guide.pdf"}
    checks = {check["subject"]: check["verdict"] for check in cli("doctor", "--json").json["checks"]}
    assert (checks["database"], checks["keywords"]) == ("ok", "ok")


def test_files_that_still_exist_are_read_again(old, put, docs):
    for name, content in FILES.items():
        put(name, content)
    assert drain(old.stream(IndexRequest(move_root=("/manuals", str(docs))))).updated == 4
    assert old.query("bolt", mode="keyword").hits[0].rows == (2, 2)


def test_a_kill_during_the_migration_loses_nothing(old, put, docs):
    put("new.txt", "A narwhal.")
    assert subprocess.run([sys.executable, "-c", KILLED_MIDWAY, "index", docs], check=False).returncode == 9
    assert (old.status().format, found(old, "walrus")) == (1, ["/manuals/guide.pdf"])
    old.index(docs)
    assert (old.status().format, old.status().chunks, found(old, "walrus")) == (
        FORMAT,
        8,
        ["/manuals/guide.pdf"],
    )


@pytest.mark.parametrize("old", ["plain"], indirect=True)
def test_a_migrated_index_has_the_tables_of_a_new_one(old, put, docs, tmp_path):
    def shape(folder):
        with closing(sqlite3.connect(folder / "index.sqlite")) as db:
            names = [name for (name,) in db.execute("SELECT name FROM sqlite_master")]
            return {
                name: [column[:4] for column in db.execute(f"PRAGMA table_info({name})")] for name in names
            }

    put("new.txt", "A narwhal.")
    old.index(docs)
    with Ragctl(tmp_path / "new") as new:
        new.index(docs, keyword_only=True)
    assert shape(old.settings.index) == shape(tmp_path / "new")


@pytest.mark.parametrize("old", ["plain"], indirect=True)
def test_it_can_be_bundled_and_encrypted(old, put, docs, cli, tmp_path):
    assert cli("bundle", "create", tmp_path / "b.zip", "--no-models").code == 0
    assert cli("bundle", "install", tmp_path / "b.zip", "--index", tmp_path / "far").code == 0
    assert cli("query", "walrus", "--mode", "keyword", "--index", tmp_path / "far").code == 0
    put("new.txt", "A narwhal.")
    assert cli("index", docs, "--encrypt").code == 0
    assert (old.status().encrypted, old.status().format, found(old, "walrus")) == (
        True,
        FORMAT,
        ["/manuals/guide.pdf"],
    )
