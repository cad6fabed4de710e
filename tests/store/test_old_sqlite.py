"""SQLite 3.26 is enough, and anything less is refused with the remedy."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from sqlite_utils import Database

from ragctl import Ragctl
from ragctl.store.sqlite import version


@pytest.fixture
def as_on_3_26(monkeypatch):
    monkeypatch.setattr(Database, "sqlite_version", (3, 26, 0))


@pytest.mark.parametrize(
    ("lack", "said"),
    [
        ((sqlite3, "sqlite_version_info", (3, 22, 0)), "needs 3.26"),
        ((version, "_missing_extensions", lambda: ["FTS5"]), "without FTS5"),
    ],
)
def test_less_is_refused_and_doctor_says_so(lack, said, pump, cli, monkeypatch, tmp_path):
    monkeypatch.setattr(*lack)
    for command in (["query", "frost"], ["index"], ["index", pump, "--index", tmp_path / "new"]):
        outcome = cli(*command)
        assert (outcome.code, said in outcome.err, "uv or conda-forge" in outcome.err) == (5, True, True)
    assert not (tmp_path / "new").exists()
    checks = {check["subject"]: check for check in cli("doctor", "--json").json["checks"]}
    assert (checks["sqlite"]["verdict"], said in checks["sqlite"]["detail"]) == ("broken", True)


def test_a_new_index_opens_there_and_still_forgives_accents(put, docs, rag, as_on_3_26):
    put("a.txt", "Tiếng Việt, người, café")
    put("b.txt", "tieng viet, nguoi, cafe")
    rag.index(docs, keyword_only=True)
    for word in ("viet", "Việt", "nguoi", "người", "cafe", "café"):
        assert len(rag.query(word, mode="keyword").hits) == 2


def test_an_index_with_the_newer_tokenizer_is_refused_there_by_name(cli, tmp_path, as_on_3_26):
    old = shutil.copytree(
        Path(__file__).parents[1] / "compatibility" / "format-1" / "plain", tmp_path / "old"
    )
    outcome = cli("query", "walrus", "--mode", "keyword", "--index", old)
    assert (outcome.code, "needs SQLite 3.27" in outcome.err) == (5, True)


def test_a_bundle_made_there_is_whole_and_holds_nothing_deleted(
    pump, cli, index_folder, tmp_path, as_on_3_26
):
    with closing(sqlite3.connect(index_folder / "index.sqlite", isolation_level=None)) as db:
        db.execute("PRAGMA secure_delete = OFF")
        db.execute("INSERT INTO meta VALUES ('note', ?)", ("quokka " * 5000,))
        db.execute("DELETE FROM meta WHERE key = 'note'")
    assert b"quokka" in (index_folder / "index.sqlite").read_bytes()
    cli("bundle", "create", tmp_path / "b.zip", "--no-models")
    cli("bundle", "install", tmp_path / "b.zip", "--index", tmp_path / "copy")
    assert b"quokka" not in (tmp_path / "copy" / "index.sqlite").read_bytes()
    with Ragctl(tmp_path / "copy") as copy:
        assert copy.query("frost").hits
