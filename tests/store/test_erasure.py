"""What a run removes, it erases from every byte of the index, and no bundle carries it."""

import random
import shutil
import sqlite3
import string
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from ragctl import Ragctl
from ragctl.store.location import Location
from ragctl.store.sqlite import database, erasure, keyword_index
from ragctl.store.sqlite.health import Examination
from ragctl.store.sqlite.reader import Index
from ragctl.store.sqlite.writer import writing
from ragctl.store.vectors import graph_storage
from tests.store.raw import raw_bytes, traces, vectors_with

SECRET = "Name,Job\nquetzal,xylophonist\n"
WORDS = [b"uetzal", b"ylophonist"]  # FTS5 leaves out what a word shares with the one before


@pytest.fixture(params=["merged", "in place"])
def way(request, monkeypatch):
    """SQLCipher's SQLite is new enough to erase in place, and unlike Debian's does not zero a plain file unasked."""
    monkeypatch.setattr(erasure, "_ALWAYS_REWRITTEN_BYTES", 0)
    if request.param == "in place":
        monkeypatch.setattr(database, "sqlite3", pytest.importorskip("sqlcipher3.dbapi2"))
        monkeypatch.setattr(keyword_index, "_LEAST_CHUNKS_IN_PLACE", 0)
        monkeypatch.setattr(keyword_index, "_SHARE_IN_PLACE", 0.5)
    return request.param


@pytest.fixture
def secret(put, docs, cli):
    """One file among many, indexed."""
    put("many.md", "".join(f"# Part {n}\n\nThe valve {n} is shut.\n\n" for n in range(60)))
    path = put("hr/zzpayroll.csv", SECRET)
    cli("index", docs / "many.md", docs / "hr")
    return path


@contextmanager
def log_kept_open(folder):
    """Another process's idle connection, so that closing the run's does not delete the log."""
    code = (
        "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); "
        "db.execute('SELECT * FROM meta').fetchall(); print(flush=True); input()"
    )
    command = [sys.executable, "-c", code, folder / "index.sqlite"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        try:
            yield
        finally:
            other.communicate(b"\n")


def assert_sound(folder, key=None):
    location = Location(folder, key)
    with Index(location).snapshot() as snapshot:
        examination = Examination(snapshot, location)
        assert (examination.database_fault(), examination.keyword_fault()) == (None, None)
        assert snapshot.graph() is None or examination.graph_fault(snapshot.graph()) is None
    with writing(location) as writer:
        writer._db.execute("INSERT INTO chunks_fts (chunks_fts) VALUES ('integrity-check')")


@pytest.mark.parametrize("how", ["deleted", "edited", "excluded", "forgotten"])
def test_the_run_that_removes_text_erases_it(how, way, secret, cli, index_folder, tmp_path):
    marks = [*WORDS, *vectors_with(index_folder, "quetzal"), *[b"zpayroll"] * (how != "edited")]
    assert traces(index_folder, marks) == marks
    (graph,) = index_folder.glob("*.usearch")
    if how == "deleted":
        secret.unlink()
    elif how == "edited":
        secret.write_text("Name,Job\nAda,baker\n")
    options = {"excluded": ["--exclude", "*.csv"], "forgotten": ["--forget", secret.parent]}
    with log_kept_open(index_folder):
        assert cli("index", "--allow-mass-delete", *options.get(how, ())).code == 0
        assert (index_folder / "index.sqlite-wal").exists()
        assert traces(index_folder, marks) == []
    assert graph.exists()  # it was not linked again
    assert_sound(index_folder)
    found = cli("query", "The valve 7 is shut.", "--mode", "vector", "-k", 60, "--json")
    assert (len(found.json["hits"]), found.err) == (60, "")
    cli("bundle", "create", tmp_path / "b.zip", "--no-models")
    assert traces(tmp_path / "b.zip", [*marks, b"valve 7"]) == [b"valve 7"]


def test_a_vector_that_stood_in_for_another_is_erased_there_too(put, docs, cli, index_folder):
    paths = [put(f"{n}.txt", f"The valve number {n}.") for n in range(40)]
    cli("index", docs)
    vectors = {path: vectors_with(index_folder, path.read_text())[0] for path in paths}
    (graph,) = index_folder.glob("*.usearch")
    for _ in range(2):
        path = max(vectors, key=lambda path: graph.read_bytes().count(vectors[path]))
        path.unlink()
        cli("index")
        assert vectors.pop(path) not in raw_bytes(index_folder)
        assert sum(map(graph.read_bytes().count, vectors.values())) == 40


def test_an_encrypted_graph_is_erased_too(secret, cli, index_folder, monkeypatch):
    pytest.importorskip("sqlcipher3")
    vector, _ = vectors_with(index_folder, "quetzal")
    monkeypatch.setattr(graph_storage, "_PIECE_BYTES", len(vector))  # so that it lies across two pieces
    monkeypatch.setenv("RAGCTL_KEY", "key")
    location = Location(index_folder, "key")

    def graph():
        with writing(location) as writer:
            return writer.graph().name, bytes(writer.graphs.read(writer.graph()))

    cli("index", "--encrypt")
    name, before = graph()
    cli("index", "--exclude", "*.csv")
    assert (graph()[0], vector in before, vector in graph()[1]) == (name, True, False)


def test_no_word_outlives_its_file_through_many_runs(way, put, docs, rag, index_folder):
    """Every word is in one file, and shares all but its last letters with others, as a page's key then does."""
    words = {n: [f"q{line:03}x{n:02}z" for line in range(150)] for n in range(30)}
    for n, own in words.items():
        put(f"{n}.txt", " ".join(own))
        rag.index(docs, keyword_only=True)
    for n in random.Random(0).sample(range(30), 20):
        (docs / f"{n}.txt").unlink()
        rag.index(keyword_only=True)
        assert traces(index_folder, [f"x{n:02}".encode()]) == []
        del words[n]
    assert_sound(index_folder)
    with Index(Location(index_folder)).snapshot() as snapshot:
        assert all(snapshot.frequency(word, 2) == 1 for own in words.values() for word in own)


@pytest.mark.parametrize("way", ["in place"], indirect=True)
def test_what_is_written_is_in_proportion_to_the_change(way, put, docs, rag, index_folder):
    letters = random.Random(0)
    for n in range(100):
        put(f"{n}.txt", " ".join("".join(letters.choices(string.ascii_lowercase, k=9)) for _ in range(1000)))
    path = put("secret.csv", SECRET)
    rag.index(docs, keyword_only=True)

    def pages():
        with writing(Location(index_folder)) as writer:
            return set(writer._db.execute("SELECT id, block FROM chunks_fts_data"))

    before = pages()
    path.unlink()
    rag.index(keyword_only=True)
    assert len(pages() - before) < len(before) / 10
    assert traces(index_folder, WORDS) == []


@pytest.mark.skipif(
    sqlite3.sqlite_version_info >= keyword_index.ERASES_IN_PLACE, reason="needs an older SQLite"
)
@pytest.mark.parametrize("way", ["in place"], indirect=True)
def test_an_older_sqlite_takes_over_an_index_that_was_erased_in_place(
    way, secret, cli, tmp_path, monkeypatch
):
    cli("index", "--exclude", "*.csv")
    cli("bundle", "create", tmp_path / "b.zip", "--no-models")
    monkeypatch.setattr(database, "sqlite3", sqlite3)
    cli("bundle", "install", tmp_path / "b.zip", "--index", tmp_path / "far")
    assert cli("query", "valve", "--index", tmp_path / "far").code == 0
    refusal = cli("query", "valve")
    assert (refusal.code, "Run `ragctl index` here" in refusal.err) == (5, True)
    assert (cli("index").code, cli("query", "valve").code) == (0, 0)


@pytest.fixture
def stray_copy(secret, index_folder):
    with closing(sqlite3.connect(index_folder / "index.sqlite")) as db:
        db.executescript(
            """PRAGMA secure_delete = OFF;
               INSERT INTO graph_pieces VALUES (1, 'a stray copy', ''); DELETE FROM graph_pieces WHERE id = 1"""
        )
    assert traces(index_folder, [b"stray copy"])
    return lambda: bool(traces(index_folder, [b"stray copy"]))


def test_a_small_index_keeps_nothing_in_the_unused_space_of_a_page(stray_copy, cli):
    cli("index", "--exclude", "*.csv")
    assert not stray_copy()


def test_a_large_index_is_swept_by_a_later_run_that_has_room(stray_copy, cli, monkeypatch):
    monkeypatch.setattr(erasure, "_ALWAYS_REWRITTEN_BYTES", 0)
    cli("index", "--exclude", "*.csv")
    assert stray_copy()
    monkeypatch.setattr(erasure, "_SWEEP_SECONDS", 0)
    with monkeypatch.context() as full:
        full.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=0))
        assert (cli("index").code, stray_copy()) == (0, True)
    assert (cli("index").code, stray_copy()) == (0, False)


def test_a_thousand_merges_leave_the_keyword_index_whole():
    with closing(database.blank()) as db:
        insert = "INSERT INTO chunks (file_id, input_hash, text, context, parts) VALUES (?, '', ?, '', '')"
        db.conn.executemany(insert, ((n, f"common word{n}x") for n in range(2500)))
        keywords = keyword_index.KeywordIndex(db)
        keywords.rebuild()
        for n in range(1100):
            with db.atomic():
                keywords.remove(n, 2500, 1)
                db.execute("DELETE FROM chunks WHERE file_id = ?", (n,))
                keywords.merge()
        assert db.execute("SELECT count(*) FROM chunks_fts('common')").fetchone() == (1400,)


def test_a_reader_that_holds_on_is_reported_and_the_next_run_finishes(secret, cli, index_folder, monkeypatch):
    monkeypatch.setattr(database, "_READER_SECONDS", 0)
    with log_kept_open(index_folder):
        with Index(Location(index_folder)).snapshot():
            assert "removed text stays" in cli("index", "--exclude", "*.csv").err
        assert (cli("index", "--quiet").err, traces(index_folder, WORDS)) == ("", [])


@pytest.fixture
def released(tmp_path, home):
    """The index that 0.2.0 stored, with a file removed as it removed them, and what that leaves."""
    stored = shutil.copytree(Path(__file__).parents[1] / "compatibility" / "format-2", tmp_path / "stored")
    folder, of_file = stored / "plain", "file_id = (SELECT file_id FROM chunks WHERE text LIKE '%bolt%')"
    marks = [b"bolt", vectors_with(folder, "bolt")[0]]
    with closing(sqlite3.connect(folder / "index.sqlite")) as db:
        db.executescript(
            f"""PRAGMA secure_delete = OFF;
                INSERT INTO chunks_fts (chunks_fts, rowid, context, text, name)
                SELECT 'delete', id, context, text, name FROM chunk_terms WHERE {of_file};
                DELETE FROM files WHERE id IN (SELECT file_id FROM chunks WHERE {of_file});
                DELETE FROM chunks WHERE {of_file}; DELETE FROM records; DELETE FROM tables;
                DELETE FROM vectors WHERE input_hash NOT IN (SELECT input_hash FROM chunks)"""
        )
    assert traces(folder, marks) == marks
    return folder, marks


def test_what_0_2_left_behind_is_in_no_bundle_and_goes_with_the_next_run(released, cli, put, docs, tmp_path):
    folder, marks = released
    assert cli("bundle", "create", tmp_path / "b.zip", "--no-models", "--index", folder).code == 0
    assert traces(tmp_path / "b.zip", [*marks, b"walrus"]) == [b"walrus"]
    with Ragctl(folder, models=folder.with_name("models")) as rag:
        rag.index(put("new.txt", "A note."))
        assert traces(folder, [*marks, b"walrus"]) == [b"walrus"]
    assert_sound(folder)


def test_a_bundle_carries_nothing_that_a_run_cut_short_had_removed(secret, cli, index_folder, tmp_path):
    marks = [*WORDS, *vectors_with(index_folder, "quetzal")]
    with writing(Location(index_folder)) as writer:
        writer.remove_file(str(secret))
    assert traces(index_folder, marks) == marks
    cli("bundle", "create", tmp_path / "b.zip", "--no-models")
    assert traces(tmp_path / "b.zip", marks) == []
