"""A large file is committed as it is read, is seen only whole, and is taken up where a run was cut off."""

import sqlite3
from contextlib import closing, contextmanager

import pytest

from ragctl import IndexRequest, Ragctl, drain
from ragctl.extract import FailedError
from ragctl.ingest import commit
from ragctl.store.sqlite import chunk_rows, draft
from tests.ingest.test_recovery import contents, fresh

ROWS = "part,count\n" + "".join(f"quokka{n},{n}\n" for n in range(30))


@pytest.fixture(autouse=True)
def _every_file_is_large(monkeypatch):
    monkeypatch.setattr(commit, "_LARGE_BYTES", 0)
    monkeypatch.setattr(draft, "_COMMIT_SECONDS", 0)


@pytest.fixture
def writes(monkeypatch):
    """Collect the texts of the chunks that are written, and raise `error` at the twentieth row."""

    @contextmanager
    def writes(error=None):
        written, hash_of = [], chunk_rows.input_hash

        def noted(chunk):
            if error and "quokka20" in chunk.text:
                raise error
            written.append(chunk.text)
            return hash_of(chunk)

        with monkeypatch.context() as patch:
            patch.setattr(chunk_rows, "input_hash", noted)
            yield written

    return writes


@pytest.fixture
def cut_off(put, docs, rag, writes):
    """A file with an old version in the index, and twenty rows of its new one in the draft."""
    put("anchor.txt", "anchor")
    put("large.csv", "part,count\nwalrus,1\nnarwhal,2\n")
    rag.index(docs)
    path = put("large.csv", ROWS)
    with writes(KeyboardInterrupt), pytest.raises(KeyboardInterrupt):
        rag.index()
    return path


def tables(folder):
    with closing(sqlite3.connect(folder / "index.sqlite")) as db:
        return db.execute(
            """SELECT (SELECT count(*) FROM chunks), (SELECT count(*) FROM records), (SELECT count(*) FROM tables),
                      (SELECT count(*) FROM chunks JOIN records ON records.id = record_id
                       JOIN tables ON tables.id = table_id AND tables.file_id = chunks.file_id)"""
        ).fetchone()


def test_readers_see_the_old_version_and_nothing_of_the_new(cut_off, rag, cli, index_folder):
    assert (tables(index_folder)[0], rag.status().chunks, rag.status().pending) == (23, 3, 0)
    for mode in ("keyword", "vector", "hybrid"):
        hits = rag.query("walrus quokka3", mode=mode, k=50).hits
        assert any("walrus" in hit.text and hit.stale for hit in hits)
        assert not any("quokka" in hit.text for hit in hits)
    checks = cli("doctor", "--json").json["checks"]
    assert {check["verdict"] for check in checks if check["area"] == "index"} == {"ok"}


@pytest.mark.parametrize(
    ("text", "rewritten"),
    [(ROWS, 10), (ROWS.replace("quokka5,", "wombat,"), 25), (ROWS.partition("quokka8")[0], 0)],
    ids=["same", "edited", "shortened"],
)
def test_the_next_run_writes_only_what_the_draft_lacks(
    text, rewritten, cut_off, put, docs, rag, writes, index_folder, tmp_path
):
    put("large.csv", text)
    put("first.txt", "It would be read first.")
    with writes() as written:
        rag.index()
    assert len(written) == rewritten + 1
    assert contents(index_folder) == fresh(docs, tmp_path / "fresh")
    assert tables(index_folder) == tables(tmp_path / "fresh")


@pytest.mark.parametrize("then", ["deleted", "moved", "failed"])
def test_a_draft_that_is_not_taken_up_leaves_no_trace(then, cut_off, docs, rag, writes, index_folder):
    request = IndexRequest(purge=True)
    if then == "deleted":
        cut_off.unlink()
    elif then == "moved":
        cut_off.unlink()
        request = IndexRequest(purge=True, move_root=(str(docs), str(docs.rename(docs.with_name("moved")))))
    with writes(FailedError("broken")):
        drain(rag.stream(request))
    assert b"quokka" not in (index_folder / "index.sqlite").read_bytes()
    assert tables(index_folder)[0] == len(contents(index_folder)[0]) == (3 if then == "failed" else 1)


def test_a_draft_is_hidden_from_a_reader_without_write_access(cut_off, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions do not bind root
    with Ragctl() as rag:
        assert rag.status().chunks == 3
