"""Kills, full disks and damaged files: the index opens, and the next run ends as a clean one would."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from ragctl import Ragctl
from tests.conftest import PUMP, RAGCTL

# Dies as `kill -9` would, on reaching the Nth line of the code that writes.
DYING = """
import os, sys
from ragctl import Ragctl
left = int(sys.argv[2])
def count(frame, event, argument):
    global left
    left -= 1
    if left == 0:
        os._exit(9)
    return count
writing = ("writer.py", "publisher.py", "graph.py", "embed.py")
sys.settrace(lambda frame, *_: count if frame.f_code.co_filename.endswith(writing) else None)
Ragctl().index(sys.argv[1])
"""


def contents(folder):
    """All that a search depends on, after SQLite has checked the keyword index against the text."""
    with closing(sqlite3.connect(folder / "index.sqlite")) as db:
        db.execute("INSERT INTO chunks_fts (chunks_fts, rank) VALUES ('integrity-check', 1)")
        chunks = db.execute(
            """SELECT path, text, heading, context, parts, vector FROM files LEFT JOIN chunks ON files.id = file_id
               LEFT JOIN vectors USING (input_hash) ORDER BY path, chunks.id"""
        ).fetchall()
        vectors = db.execute("SELECT count(*) FROM vectors").fetchone()
    with Ragctl(folder) as rag:
        notices = []
        hits = {
            (hit.path, hit.lines)
            for hit in rag.query("w1 w2", mode="vector", k=1000, on_event=notices.append).hits
        }
    return chunks, vectors, hits, notices, len(list(folder.glob("*.usearch")))


def fresh(docs, folder):
    with Ragctl(folder) as rag:
        rag.index(docs)
    return contents(folder)


@pytest.mark.parametrize("seed", range(3))
def test_any_history_of_changes_and_kills_ends_equal_to_a_fresh_index(
    seed, put, docs, rag, index_folder, tmp_path
):
    chance = random.Random(seed)

    def section():
        return f"# h{chance.randrange(4)}\n\nw{chance.randrange(30)} é w{chance.randrange(30)}\n\n"

    put("anchor.md", section())
    kills = 0
    for step in range(25):
        files = sorted(set(docs.iterdir()) - {docs / "anchor.md"})
        match (
            chance.choice(["add", "edit", "rename", "delete", "copy"]) if files else "add",
            files and chance.choice(files),
        ):
            case "add", _:
                put(f"{step}.md", section() + section())
            case "edit", path:
                put(path.name, section() + path.read_text("utf-8"))
            case "rename", path:
                path.rename(docs / f"{step}.md")
            case "copy", path:
                shutil.copy(path, docs / f"{step}.md")
            case "delete", path:
                path.unlink()
        if step % 6 == 5:
            died = subprocess.run(
                [sys.executable, "-c", DYING, docs, str(chance.randrange(30, 330))], check=False
            )
            assert died.returncode in (0, 9)
            kills += died.returncode == 9
        elif chance.random() < 0.5:
            rag.index(docs, keyword_only=chance.random() < 0.3)
    rag.index(docs)
    assert kills
    assert contents(index_folder) == fresh(docs, tmp_path / "fresh")


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on file size")
@pytest.mark.parametrize("kilobytes", [8, 120, 300])
def test_a_full_disk_is_named_and_loses_nothing(kilobytes, put, docs, rag, index_folder, tmp_path):
    import resource

    for n in range(60):
        put(f"{n}.md", PUMP.replace("ump", f"ump{n}") * 2)
    limit = (kilobytes * 1024,) * 2
    full = subprocess.run(
        [*RAGCTL, "index", docs],
        capture_output=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit),
    )
    assert (full.returncode, b"disk space" in full.stderr, b"Traceback" in full.stderr) == (3, True, False)
    rag.index(docs)
    assert contents(index_folder) == fresh(docs, tmp_path / "fresh")


@pytest.mark.parametrize("damage", [None, b"", "half", "flipped"])
def test_a_damaged_graph_warns_changes_no_result_and_is_rebuilt(damage, cli, pump, index_folder):
    query = ("query", "frost", "--mode", "vector", "--json")
    before = cli(*query)
    (graph,) = index_folder.glob("*.usearch")
    data = graph.read_bytes()
    graph.unlink()
    if damage is not None:
        graph.write_bytes(
            {b"": b"", "half": data[: len(data) // 2], "flipped": data[:-40] + b"\xff" * 40}[damage]
        )
    after = cli(*query)
    assert (after.json["hits"], before.err) == (before.json["hits"], "")
    assert "warning" in after.err
    assert cli("index").code == 0
    assert cli(*query).err == ""


def test_a_large_graph_is_read_through_by_an_idle_run_and_not_after_an_addition(
    cli, put, docs, index_folder, monkeypatch
):
    monkeypatch.setattr("ragctl.store.sqlite.publisher.QUICK_CHECKSUM_BYTES", 0)
    for n in range(40):
        put(f"{n}.txt", f"Note {n}.")
    cli("index", docs)
    (graph,) = index_folder.glob("*.usearch")
    graph.write_bytes(graph.read_bytes()[::-1])
    put("new.txt", "Another note.")
    cli("index")
    assert graph.exists()
    cli("index")
    (rebuilt,) = index_folder.glob("*.usearch")
    assert rebuilt != graph


def test_a_small_addition_leaves_the_graph_file_alone_and_is_still_found(cli, put, docs, index_folder, rag):
    put("many.md", "".join(f"# h{n}\n\ntext {n}\n\n" for n in range(40)))
    cli("index", docs)
    graphs = list(index_folder.glob("*.usearch"))
    added = put("new.txt", "quokka")
    cli("index")
    assert list(index_folder.glob("*.usearch")) == graphs
    assert rag.query("quokka", mode="vector").hits[0].path == str(added)


def test_a_damaged_database_is_refused_then_set_aside_by_a_rebuild(cli, pump, docs, index_folder):
    (index_folder / "index.sqlite").write_bytes(b"not a database" * 100)
    for command in (["query", "frost"], ["index"]):
        outcome = cli(*command, "--json")
        assert (outcome.code, outcome.json["error"]["code"]) == (5, "index_damaged")
    assert cli("index", "--rebuild", docs, "--json").json["added"] == 1
    assert (index_folder / "damaged-index.sqlite").exists()


def test_a_newer_format_is_refused_by_name(cli, pump, index_folder):
    with closing(sqlite3.connect(index_folder / "index.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    for command in (["query", "frost"], ["index"], ["index", "--rebuild"], ["status"]):
        outcome = cli(*command)
        assert (outcome.code, "format 99" in outcome.err) == (5, True)


def test_a_model_loads_in_a_process_that_has_already_rebuilt_the_graph(pump, index_folder):
    next(index_folder.glob("*.usearch")).unlink()
    program = "from ragctl import Ragctl; rag = Ragctl(); rag.index(); rag.query('frost')"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
