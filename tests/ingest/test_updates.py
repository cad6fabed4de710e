"""What a run does about added, changed, moved and vanished files."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from ragctl.extract import Extractor
from ragctl.ingest import outcomes
from ragctl.store.lock import writer_lock
from ragctl.store.sqlite import writer
from tests.conftest import PUMP
from tests.documents import docx, pdf, picture


def counts(outcome):
    return tuple(outcome.json[key] for key in ("added", "updated", "removed", "unchanged", "embedded"))


def names(rag, word):
    return sorted({os.path.basename(hit.path) for hit in rag.query(word, mode="keyword", k=100).hits})


@pytest.fixture(params=["just written", "settled"])
def any_age(request, monkeypatch):
    if request.param == "settled":
        monkeypatch.setattr(outcomes, "_SETTLING_NS", 0)


def test_only_what_changed_is_redone(cli, put, docs, rag, any_age):
    put("a.md", PUMP), put("b.txt", "beta"), put("c.py", "gamma = 1")
    assert counts(cli("index", docs, "--json")) == (3, 0, 0, 0, 5)
    assert counts(cli("index", "--json")) == (0, 0, 0, 3, 0)
    put("a.md", PUMP.replace("dry room", "warm shed"))
    (docs / "b.txt").unlink()
    assert counts(cli("index", "--json")) == (0, 1, 1, 1, 1)
    assert (names(rag, "shed"), names(rag, "dry"), names(rag, "beta")) == (["a.md"], [], [])


@pytest.mark.skipif(os.name == "nt", reason="Windows has no change time")
def test_an_edit_that_keeps_size_and_mtime_is_seen(cli, put, docs, rag, any_age):
    path = put("a.txt", "apple")
    before = path.stat()
    cli("index", docs)
    put("a.txt", "melon")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert rag.query("apple").hits[0].stale
    assert counts(cli("index", "--json")) == (0, 1, 0, 0, 1)


def test_a_renamed_file_is_neither_read_nor_embedded_again(cli, pump, rag, monkeypatch):
    pump.rename(pump.with_name("moved.md"))
    monkeypatch.setattr(Extractor, "blocks", None)
    assert counts(cli("index", "--json")) == (1, 0, 1, 0, 0)
    assert names(rag, "frost") == ["moved.md"]


def test_hits_go_stale_on_an_edit_or_deletion_but_not_a_touch(pump, rag):
    os.utime(pump, (1, 1))
    assert not rag.query("frost").hits[0].stale
    pump.write_text("other")
    assert rag.query("frost").hits[0].stale
    pump.unlink()
    assert rag.query("frost").hits[0].stale


def test_a_bad_file_exits_3_once_and_spares_the_rest(cli, put, docs, rag):
    put("good.pdf", pdf(["First page.", "Walrus page."])), put("empty.txt", "")
    put("cut.docx", docx(["text"])[:200]), put("locked.pdf", pdf(["secret"], locked=True))
    first, second = cli("index", docs, "--json"), cli("index", "--json")
    assert (first.code, second.code) == (3, 0)
    assert first.json["failed"] == second.json["failed"]
    reasons = {os.path.basename(problem["path"]): problem["reason"] for problem in first.json["failed"]}
    assert reasons.keys() == {"cut.docx", "locked.pdf"}
    assert "password" in reasons["locked.pdf"]
    assert rag.query("walrus", mode="keyword").hits[0].page == 2
    assert cli("index", "--quiet") == (0, "", "")
    assert "password" in cli("status", docs / "locked.pdf").out


def test_a_passing_read_error_keeps_the_last_good_version(cli, pump, rag, monkeypatch):
    def fail(path):
        raise OSError(5, "Input/output error")

    with monkeypatch.context() as patch:
        patch.setattr(outcomes, "digest_of", fail)
        outcome = cli("index", "--json")
        assert (outcome.code, outcome.json["failed"][0]["reason"]) == (
            3,
            "cannot be read: input/output error",
        )
        assert cli("index").code == 0
    assert names(rag, "frost") == ["pump.md"]
    outcome = cli("index", "--json")
    assert (counts(outcome), outcome.json["failed"]) == ((0, 0, 0, 1, 0), [])


def test_a_file_damaged_later_keeps_its_old_text_marked_stale(cli, put, docs, rag):
    put("a.docx", docx(["narwhal"]))
    cli("index", docs)
    put("a.docx", docx(["narwhal"])[:200])
    assert cli("index").code == 3
    assert rag.query("narwhal", mode="keyword").hits[0].stale


def test_an_unreadable_folder_keeps_its_files(cli, put, docs, rag, monkeypatch):
    put("sub/a.txt", "otter")
    cli("index", docs)
    scandir = os.scandir

    def refuse(path):
        if os.path.basename(path) == "sub":
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)
        assert cli("index").code == 3
    assert names(rag, "otter") == ["a.txt"]
    assert counts(cli("index", "--json")) == (0, 0, 0, 1, 0)
    assert cli("status", "--json").json["failed"] == []


@pytest.mark.parametrize(("files", "deleted", "code"), [(20, 11, 5), (20, 10, 0), (19, 18, 0), (3, 3, 5)])
def test_the_mass_delete_guard(cli, put, docs, rag, files, deleted, code):
    paths = [put(f"{n}.txt", f"common text {n}") for n in range(files)]
    cli("index", docs, "--keyword-only")
    for path in paths[:deleted]:
        path.unlink()
    assert cli("index", "--keyword-only").code == code
    assert len(names(rag, "common")) == (files if code else files - deleted)
    assert cli("index", "--keyword-only", "--allow-mass-delete").code == 0
    assert len(names(rag, "common")) == files - deleted


def test_a_missing_root_removes_nothing_until_it_is_forgotten(cli, pump, docs, rag):
    shutil.rmtree(docs)
    for arguments in ([], [docs], ["--rebuild"]):
        outcome = cli("index", *arguments, "--json")
        assert (outcome.code, outcome.json["error"]["code"]) == (5, "mass_delete")
    assert rag.query("frost", mode="vector").hits
    assert cli("index", "--forget", docs, "--json").json["removed"] == 1
    assert (rag.status().roots, rag.status().chunks) == ([], 0)


def test_moving_or_excluding_most_files_is_no_mass_delete(cli, put, docs):
    for n in range(24):
        put(f"old/{n}.txt", f"text {n}")
    cli("index", docs)
    (docs / "old").rename(docs / "new")
    assert counts(cli("index", "--json")) == (24, 0, 24, 0, 0)
    assert counts(cli("index", "--exclude", "new/", "--json")) == (0, 0, 24, 0, 0)


def test_overlapping_roots_index_a_file_once(cli, put, docs, rag):
    put("a.txt", "lynx one"), put("sub/b.txt", "lynx two")
    assert cli("index", docs / "sub", docs, "--json").json["added"] == 2
    assert counts(cli("index", docs / "sub", "--json")) == (0, 0, 0, 1, 0)
    assert cli("index", "--forget", docs / "sub", "--json").json["removed"] == 0
    assert len(rag.query("lynx", mode="keyword").hits) == 2


def test_a_nested_root_may_be_deleted(cli, put, docs, rag):
    put("a.txt", "one"), put("sub/b.txt", "two")
    cli("index", docs, docs / "sub")
    shutil.rmtree(docs / "sub")
    assert counts(cli("index", "--json")) == (0, 0, 1, 1, 0)
    assert [root.path for root in rag.status().roots] == [str(docs)]


def test_a_relative_root_is_refreshed_from_elsewhere_with_no_environment(process, put, docs, tmp_path):
    put("é.txt", "one")
    process("index", ".", cwd=docs)
    put("b.txt", "two")
    needed = ("RAGCTL_", "SYSTEMROOT", "PYTHONPATH")
    bare = {name: value for name, value in os.environ.items() if name.startswith(needed)}
    assert counts(process("index", "--json", cwd=tmp_path, env=bare)) == (1, 0, 0, 1, 1)


def test_root_options_are_remembered_and_can_be_cleared(cli, put, docs, rag):
    put("a.md", "heron"), put("b.txt", "grey heron")
    cli("index", docs, "--include", "*.md")
    put("c.txt", "night heron")
    cli("index", docs)
    assert names(rag, "heron") == ["a.md"]
    cli("index", "--include", "")
    assert names(rag, "heron") == ["a.md", "b.txt", "c.txt"]


def test_pending_chunks_are_counted_after_a_complete_run_and_after_a_rebuild(pump, cli, put):
    put("new.txt", "quokka")
    assert cli("index", "--keyword-only", "--json").json["pending"] == 1
    assert cli("index", "--json").json["embedded"] == 1
    pump.write_bytes(b"%PDF-1.7 cut short")  # its old chunks stay, and need their vectors again
    rebuilt = cli("index", "--rebuild", "--json").json
    assert (rebuilt["chunks"], rebuilt["embedded"], rebuilt["pending"]) == (4, 4, 0)


def test_turning_ocr_on_redoes_only_the_scans(cli, put, docs, rag):
    put("scan.png", picture("PELICAN")), put("a.txt", "text")
    outcome = cli("index", docs, "--json")
    assert (outcome.code, "no text" in outcome.json["skipped"][0]["reason"]) == (0, True)
    pytest.importorskip("rapidocr")
    assert counts(cli("index", "--ocr", "--json")) == (1, 0, 0, 1, 1)
    assert names(rag, "pelican") == ["scan.png"]


def test_keyword_only_needs_no_model_and_vectors_follow(cli, put, docs, tmp_path, monkeypatch):
    put("a.md", PUMP)
    with monkeypatch.context() as patch:
        patch.setenv("RAGCTL_MODELS", str(tmp_path / "none"))
        outcome = cli("index", docs, "--keyword-only", "--json")
        assert (outcome.code, outcome.json["pending"]) == (0, 3)
        assert cli("query", "frost", "--mode", "keyword").code == 0
        assert cli("query", "frost", "--mode", "vector").code == 5
    assert cli("index", "--json").json["pending"] == 0


def test_runs_with_no_time_at_all_still_finish_between_them(cli, put, docs):
    for n in range(3):
        put(f"{n}.md", PUMP.replace("pump", f"pump{n}"))
    codes = []
    while not codes or (codes[-1] and len(codes) < 10):
        codes.append(cli("index", docs, "--max-time", "0").code)
    assert codes == [3, 3, 3, 3, 0]
    assert counts(cli("index", "--json")) == (0, 0, 0, 3, 0)


def test_a_dry_run_changes_nothing(cli, put, docs, index_folder, rag):
    put("a.txt", "one"), put("b.txt", "two")
    assert counts(cli("index", docs, "--dry-run", "--json")) == (2, 0, 0, 0, 0)
    assert not index_folder.exists()
    cli("index", docs)
    put("a.txt", "three"), (docs / "b.txt").unlink()
    assert counts(cli("index", "--dry-run", "--json")) == (0, 1, 1, 0, 0)
    assert names(rag, "two") == ["b.txt"]


def test_another_embedder_is_refused_until_a_rebuild(cli, pump, rag):
    outcome = cli("index", "--embedder", "other-embedder", "--json")
    assert (outcome.code, outcome.json["error"]["code"]) == (5, "model_mismatch")
    assert "--rebuild" in outcome.json["error"]["hint"]
    assert counts(cli("index", "--embedder", "other-embedder", "--rebuild", "--json")) == (0, 1, 0, 0, 3)
    assert (cli("index").code, rag.status().embedder) == (0, "other-embedder")


def test_a_second_writer_exits_4_while_readers_go_on(cli, pump, index_folder):
    with writer_lock(index_folder, wait=False), sqlite3.connect(index_folder / "index.sqlite") as writer:
        writer.execute("DELETE FROM chunks")
        assert cli("index").code == 4
        assert cli("query", "frost").code == 0
        writer.rollback()
    writer.close()


def test_deleted_text_gives_its_space_back(cli, put, docs, rag):
    put("keep.txt", "kept")
    put("big.txt", "\n\n".join(f"paragraph {n} " + f"w{n} " * 40 for n in range(600)))
    cli("index", docs)
    before = rag.status().bytes
    (docs / "big.txt").unlink()
    cli("index")
    assert rag.status().bytes < before / 3


@pytest.mark.parametrize("course", ["small", "large", "cut off"])
def test_a_vector_goes_with_the_last_chunk_that_uses_it(cli, put, docs, index_folder, monkeypatch, course):
    for name, text in {"a": "A red pump.", "b": "A red pump.", "c": "A blue valve.", "d": "Fans."}.items():
        put(f"{name}/note.txt", text)
    cli("index", docs)
    put("a/note.txt", "A green pump.")
    put("c/note.txt", "A black valve.")
    with monkeypatch.context() as patch:
        if course == "large":
            patch.setattr(writer, "_MOST_RELEASED", 2)
        if course == "cut off":
            patch.setattr("ragctl.ingest.run.erase", lambda *_, **__: iter(()))
        cli("index")
    if course == "cut off":
        put("d/note.txt", "Two fans.")
        cli("index")
    with closing(sqlite3.connect(index_folder / "index.sqlite")) as db:
        used, kept = (set(db.execute(f"SELECT input_hash FROM {table}")) for table in ("chunks", "vectors"))
    assert (kept, len(kept)) == (used, 4)
