"""`index --watch`, on the real watcher. Tests wait for outcomes, and time nothing."""

import json
import os
import shutil
import signal
import subprocess
import threading
import time
from contextlib import closing

import pytest

from ragctl import IndexRequest, RagctlError, RefusedError, drain
from ragctl.config import load_settings
from ragctl.contract.events import Notice, Progress
from ragctl.contract.results import IndexResult
from ragctl.ingest import watch, watched
from ragctl.service import Service
from ragctl.store.lock import writer_lock
from tests.conftest import RAGCTL

needs_links = pytest.mark.skipif(os.name == "nt", reason="symlinks need a privilege on Windows")
needs_renames = pytest.mark.skipif(os.name == "nt", reason="Windows pins a folder that is being watched")


def until(condition):
    patience = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < patience
        time.sleep(0.02)


class StoppedError(Exception):
    pass


@pytest.fixture
def watching(home, monkeypatch):
    """Start a watch on a thread, and give the list that its outcomes arrive in. Rescans are off."""
    monkeypatch.setattr(watch, "_RESCAN_SECONDS", 1e6)
    monkeypatch.setattr(watched, "_SETTLE_SECONDS", 0.3)
    stop, threads, ends = threading.Event(), [], []
    listen = watched.WatchedRoots.listen

    def listen_or_stop(roots):
        if stop.is_set():
            raise StoppedError
        listen(roots)

    monkeypatch.setattr(watched.WatchedRoots, "listen", listen_or_stop)

    def start(*paths, keyword_only=True, on_event=None, **options):
        outcomes, is_idle = [], threading.Event()
        request = IndexRequest(tuple(map(str, paths)), keyword_only=keyword_only, **options)

        def follow(stream):
            result = drain(stream, on_event)
            if not isinstance(result, IndexResult):  # the look for what happened before the watches were set
                is_idle.set()
            return result

        def run():
            try:
                with closing(Service(load_settings())) as service:
                    for outcome in watch.Watch(service.index_run(request), follow).outcomes():
                        outcomes.append(outcome)
            except Exception as error:
                ends.append(error)
                is_idle.set()

        threads.append(threading.Thread(target=run))
        threads[-1].start()
        until(is_idle.is_set)
        return outcomes

    yield start
    stop.set()
    for thread in threads:
        thread.join()
    assert [error for error in ends if not isinstance(error, StoppedError)] == []


@pytest.fixture
def found(rag):
    return lambda word: sorted(
        os.path.basename(hit.path) for hit in rag.query(word, mode="keyword", k=500).hits
    )


def errors(outcomes):
    return [outcome.code for outcome in outcomes if isinstance(outcome, RagctlError)]


def test_saves_in_place_and_by_rename_are_followed_and_scratch_files_are_not(watching, put, docs, found, rag):
    path = put("a.txt", "walrus")
    outcomes = watching(docs, keyword_only=False)
    put("a.txt", "narwhal")
    until(lambda: found("narwhal"))
    put("a.txt.tmp", "quokka").replace(path)
    until(lambda: found("quokka") == ["a.txt"])
    path.rename(docs / "a.txt~")
    put("a.txt", "wombat")
    (docs / "a.txt~").unlink()
    until(lambda: found("wombat") and not found("walrus narwhal quokka") and not rag.status().pending)
    assert (rag.status().files, errors(outcomes)) == (1, [])


def test_a_burst_a_move_a_deletion_and_a_new_ignore_rule(watching, put, docs, found):
    put("keep.txt", "anchor")
    watching(docs)
    for n in range(100):
        put(f"new/{n % 5}/{n}.txt", f"walrus {n}")
    until(lambda: len(found("walrus")) == 100)
    (docs / "new" / "0" / "0.txt").rename(docs / "moved.txt")
    until(lambda: "moved.txt" in found("walrus") and len(found("walrus")) == 100)
    shutil.rmtree(docs / "new" / "1")
    until(lambda: len(found("walrus")) == 80)
    put(".ragignore", "new/\n")
    until(lambda: found("walrus") == ["moved.txt"])


def test_what_is_never_indexed_starts_no_run(watching, put, docs, found, monkeypatch):
    monkeypatch.setenv("RAGCTL_INDEX", str(docs / "index"))
    put("a.txt", "anchor")
    outcomes = watching(docs, exclude=("*.log",))
    for name in ("a.log", ".a.txt.swp", ".git/HEAD", "z.txt"):
        put(name, "walrus")
    until(lambda: sum(outcome.added for outcome in outcomes if isinstance(outcome, IndexResult)) > 1)
    assert [outcome.added for outcome in outcomes if isinstance(outcome, IndexResult)] == [1, 1]


def test_a_mass_deletion_is_refused_whole_however_it_trickles(watching, put, docs, found, monkeypatch):
    paths = [put(f"{n}.txt", f"walrus {n}") for n in range(24)]
    outcomes = watching(docs, allow_mass_delete=True)  # which holds for the first run alone
    monkeypatch.setattr(watched, "_SETTLE_SECONDS", 1e6)
    for number, path in enumerate(paths[:15]):
        path.unlink()
        if number % 5 == 0:  # the watcher has seen the deletion once it has seen this
            put("note.txt", f"step{number}")
            until(lambda: found(f"step{number}"))  # noqa: B023
    monkeypatch.setattr(watched, "_SETTLE_SECONDS", 0.3)
    until(lambda: errors(outcomes))
    assert (errors(outcomes), len(found("walrus"))) == (["mass_delete"], 24)


def test_a_deletion_that_nothing_reports_is_also_left_to_settle(watching, put, docs, found, monkeypatch):
    monkeypatch.setattr(watched.WatchedRoots, "_matters", lambda *_: False)  # as on a network share
    monkeypatch.setattr(watch, "_RESCAN_SECONDS", 0)
    monkeypatch.setattr(watch, "_RESCAN_SHARE", 1)
    monkeypatch.setattr(watched, "_SETTLE_SECONDS", 1e6)
    paths = [put(f"{n}.txt", f"walrus {n}") for n in range(3)]
    watching(docs)
    paths[0].unlink()
    time.sleep(0.6)
    assert len(found("walrus")) == 3
    monkeypatch.setattr(watched, "_SETTLE_SECONDS", 0)
    until(lambda: len(found("walrus")) == 2)


@needs_renames
def test_a_root_that_vanishes_keeps_its_files_spares_the_others_and_is_followed_when_back(
    watching, put, docs, found
):
    put("share/a.txt", "walrus")
    put("local/b.txt", "anchor")
    outcomes = watching(docs / "share", docs / "local")
    (docs / "share").rename(docs / "away")
    (docs / "share").mkdir()  # an empty mount point
    until(lambda: errors(outcomes))
    put("local/c.txt", "narwhal")
    until(lambda: found("narwhal"))
    assert found("walrus") == ["a.txt"]
    put("away/d.txt", "quokka")
    (docs / "away").replace(docs / "share")
    until(lambda: found("quokka"))
    put("share/e.txt", "wombat")
    until(lambda: found("wombat"))
    assert errors(outcomes) == ["mass_delete"]


@needs_links
def test_a_link_that_is_turned_is_followed(watching, put, docs, found):
    put("r1/a.txt", "walrus")
    put("r2/a.txt", "narwhal")
    (docs / "current").symlink_to("r1")
    watching(docs / "current")
    (docs / "next").symlink_to("r2")
    (docs / "next").replace(docs / "current")
    until(lambda: found("narwhal") and not found("walrus"))
    put("r2/b.txt", "quokka")
    until(lambda: found("quokka"))


def test_a_root_that_is_one_file_survives_being_replaced(watching, put, found):
    path = put("a.txt", "walrus")
    watching(path)
    for word in ("narwhal", "quokka"):
        put("scratch", word).replace(path)
        until(lambda: found(word))  # noqa: B023


def test_a_save_does_not_wait_for_a_backlog_of_embedding(watching, put, docs, found, rag, monkeypatch):
    monkeypatch.setattr(watch, "_TURN_SECONDS", 0)
    monkeypatch.setattr("ragctl.ingest.executors.local._BATCH_SECONDS", 0)
    put("big.md", "".join(f"# h{n}\n\ntext {n}\n\n" for n in range(400)))
    pending_when_found = []

    def slow_until_found(event):
        if isinstance(event, Progress) and event.stage == "embedding" and not pending_when_found:
            time.sleep(0.2)
            if found("quokka"):
                pending_when_found.append(rag.status().pending)

    watching(docs, keyword_only=False, on_event=slow_until_found)
    put("new.txt", "quokka")
    until(lambda: pending_when_found and not rag.status().pending)
    assert pending_when_found[0] > 100


def test_it_waits_for_another_writer_and_leaves_the_lock_free(watching, put, docs, found, index_folder):
    put("a.txt", "walrus")
    outcomes = watching(docs)
    with writer_lock(index_folder, wait=True):
        put("b.txt", "narwhal")
        time.sleep(0.3)
        assert not found("narwhal")
    until(lambda: found("narwhal"))
    assert not errors(outcomes)


def test_where_no_watch_can_be_set_it_says_so_and_polls(watching, put, docs, found, monkeypatch):
    def refuse(*_, **__):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr("watchfiles.watch", refuse)
    monkeypatch.setattr(watch, "_RETRY_SECONDS", 0.1)
    monkeypatch.setattr(watch, "_RESCAN_SHARE", 1)
    put("a.txt", "walrus")
    outcomes = watching(docs)
    put("b.txt", "narwhal")
    until(lambda: found("narwhal"))
    assert sum(isinstance(outcome, Notice) and "watch limit" in outcome.message for outcome in outcomes) == 1


@pytest.mark.parametrize("option", [["--dry-run"], ["--max-time", "1"], ["--purge"], ["/no/such/folder"]])
def test_a_bad_request_ends_it_before_it_starts(option, cli, docs, rag):
    assert cli("index", docs, "--watch", *option).code == 2
    with pytest.raises(RefusedError, match="no index"):
        rag.status()


@pytest.mark.skipif(os.name == "nt", reason="POSIX signals")
@pytest.mark.parametrize(("stop", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 0)])
def test_the_command_prints_a_line_a_change_and_ends_cleanly(stop, code, home, put, docs, index_folder):
    put("a.txt", "walrus")
    command = [*RAGCTL, "index", docs, "--watch", "--keyword-only", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr.readline().startswith("Watching")
            put("b.txt", "narwhal")
            assert [json.loads(process.stdout.readline())["chunks"] for _ in range(2)] == [1, 2]
        finally:
            process.send_signal(stop)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode == code
    assert sorted(os.listdir(index_folder)) in (["index.sqlite"], ["index.sqlite", "writer.lock"])
