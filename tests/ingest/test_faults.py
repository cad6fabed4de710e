"""One odd file, or a damaged model, costs a run no more than it must."""

import os
from datetime import date

import numpy as np
import pytest

from ragctl.ingest import commit, outcomes
from ragctl.models import DEFAULTS, Model, Role
from ragctl.runtime.encoders.embedder import Embedder
from ragctl.store.records import FileRecord, signature_of
from tests.conftest import PUMP

EMBEDDER = DEFAULTS[Role.EMBEDDER]


@pytest.mark.parametrize("year", [1601, 1969, 2300, 12000])
def test_a_file_of_any_date_is_indexed_dated_and_followed(year, put, docs, rag):
    def write(text):
        path = put("odd.txt", text)
        os.utime(path, (0, max((year - 1970) * 31_556_952, 0 if os.name == "nt" else -(2**40))))

    put("z.txt", "good")
    write("walrus")
    assert rag.index(docs, keyword_only=True).added == 2
    assert date.fromisoformat(rag.query("walrus", mode="keyword").hits[0].date)
    write("quokka")
    assert rag.index(keyword_only=True).updated == 1


@pytest.mark.parametrize("modified", [-(10**20), 10**21])
def test_a_time_that_sqlite_cannot_hold_gives_way_to_the_change_time(modified):
    status = os.stat_result((0,) * 10, {"st_mtime_ns": modified, "st_ctime_ns": 86_400 * 10**9})
    signature = signature_of(status)
    assert (abs(signature[1]) < 2**63, FileRecord("", signature).dated) == (True, "1970-01-02")


def test_a_bug_that_one_file_provokes_fails_that_file_alone(put, docs, cli, monkeypatch):
    put("a.txt", "walrus")
    put("z.txt", "good")
    read = commit.TextPass._read_afresh
    monkeypatch.setattr(
        commit.TextPass,
        "_read_afresh",
        lambda self, visit, record: 1 / 0 if record.path.endswith("a.txt") else read(self, visit, record),
    )
    outcome = cli("index", docs, "--keyword-only", "--json")
    assert (outcome.code, outcome.json["added"]) == (3, 1)
    assert "ZeroDivisionError" in outcome.json["failed"][0]["reason"]


def test_a_file_that_vanishes_during_a_run_is_left_to_the_next(put, docs, rag, monkeypatch):
    put("a.txt", "walrus")
    scratch, observe = put("a.txt.tmp", "narwhal"), commit.observe
    monkeypatch.setattr(commit, "observe", lambda *seen: scratch.unlink(missing_ok=True) or observe(*seen))
    result = rag.index(docs, keyword_only=True)
    assert (result.added, result.deferred, result.failed, rag.status().failed) == (1, 1, [], [])
    assert not rag.index(keyword_only=True).partial


def test_a_skipped_file_that_has_not_changed_is_not_opened_again(put, docs, rag, monkeypatch):
    monkeypatch.setattr(outcomes, "_SETTLING_NS", -1)
    put("a.bin", bytes(range(8)) * 100)
    rag.index(docs, keyword_only=True)
    monkeypatch.setattr(outcomes, "digest_of", None)
    assert len(rag.index(keyword_only=True).skipped) == 1


@pytest.fixture
def damage(own_models):
    """Scramble the embedder's weights, and give back the way to restore them."""

    def damage(name="model.onnx.data"):
        path = own_models / EMBEDDER / name
        whole = path.read_bytes()
        half = len(whole) // 2
        path.write_bytes(whole + b" " if name.endswith(".json") else bytes(half) + whole[half:])
        return lambda: path.write_bytes(whole)

    return damage


@pytest.mark.parametrize(
    ("name", "options"),
    [("model.onnx.data", []), ("model.onnx.data", ["--rebuild"]), ("tokenizer.json", ["--keyword-only"])],
)
def test_nothing_of_a_damaged_embedder_is_stored(name, options, damage, put, docs, cli, rag):
    put("pump.md", PUMP)
    cli("index", docs)
    before = rag.status()
    restore = damage(name)
    put("new.txt", "quokka")
    outcome = cli("index", *options, "--json")
    assert (outcome.code, outcome.json["error"]["code"], name in outcome.err) == (5, "model_damaged", True)
    assert (rag.status().chunks, rag.status().pending) == (before.chunks, 0)
    restore()
    assert cli("index", "--json").json["embedded"] == 1


def test_a_run_with_nothing_to_embed_does_not_read_the_model(put, docs, rag, monkeypatch):
    monkeypatch.setattr(outcomes, "_SETTLING_NS", -1)
    put("pump.md", PUMP)
    put("a.bin", bytes(range(8)) * 100)
    rag.index(docs)
    monkeypatch.setattr(Model, "verify", None)
    assert rag.index().unchanged == 1


def test_vectors_that_are_not_numbers_are_not_stored(put, docs, cli, rag, monkeypatch):
    put("a.txt", "walrus")
    monkeypatch.setattr(Embedder, "embed_documents", lambda _, texts: np.full((len(texts), 4), np.nan))
    assert (cli("index", docs).code, rag.status().pending) == (5, 1)


def test_doctor_finds_the_vectors_of_a_model_that_was_damaged_for_a_while(put, docs, cli, monkeypatch):
    def sample():
        return next(check for check in cli("doctor", "--json").json["checks"] if check["subject"] == "sample")

    put("many.md", "".join(f"# h{n}\n\ntext {n}\n\n" for n in range(100)))
    cli("index", docs)
    put("late.txt", "quokka")
    with monkeypatch.context() as patch:
        embed = Embedder.embed_documents
        patch.setattr(Embedder, "embed_documents", lambda self, texts: embed(self, texts)[:, ::-1])
        cli("index")
    found = sample()
    assert (found["verdict"], found["detail"][:7]) == ("broken", "1 of 32")
    assert cli(*found["remedy"].partition(": ragctl ")[2].split()).code == 0
    assert sample()["verdict"] == "ok"
