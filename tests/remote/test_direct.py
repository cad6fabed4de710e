"""`index --cluster ADDRESS --index postgresql://...`, on a real `dask scheduler` and `dask worker`."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Event

import dask
import distributed
import psutil
import pytest

from experiments.scale_direct import dask_processes
from ragctl import IndexRequest, Progress, Ragctl, drain
from ragctl.config import load_settings
from ragctl.contract.passages import Chunk
from ragctl.contract.urls import stripped_of_passwords
from ragctl.ingest.direct import dispatch, run
from ragctl.ingest.executors import scheduler, tasks
from ragctl.service import Service
from ragctl.store.postgres.connection import Connection
from ragctl.store.postgres.loading import Loader, WholeDocument
from ragctl.store.postgres.publisher import publishing
from tests.conftest import PUMP
from tests.documents import xlsx
from tests.ingest.test_cluster import local_cluster
from tests.remote.conftest import SERVER, assert_terms_are_counted, sql, wait_for_a_blocked_statement
from tests.remote.test_redaction import holders

pytestmark = pytest.mark.skipif(not SERVER, reason="RAGCTL_TEST_POSTGRES names no server")

DYING_CLIENT = """
import os, sys
from ragctl import IndexRequest, Ragctl
from ragctl.ingest.direct import dispatch, run
dispatch.PARCEL_FILES, run.SHOW_SECONDS = 2, 0
for event in Ragctl(sys.argv[3]).stream(IndexRequest((sys.argv[1],), cluster=sys.argv[2])):
    if event.done >= 4:
        os._exit(9)
"""


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with dask_processes(tmp_path_factory.mktemp("dask"), 2) as (address, _):
        yield address


@pytest.fixture
def many(put, docs):
    for number in range(20):
        put(f"{number}.md", "".join(f"# Part {n}\n\nw{n} w{number}\n\n" for n in range(5)))
    return str(docs)


@pytest.fixture
def direct(database, address, docs, home):
    def direct(on_event=None, url=database, **options):
        request = IndexRequest(**{"paths": (str(docs),), "cluster": address} | options)
        with Ragctl(url) as rag:
            return drain(rag.stream(request), on_event)

    return direct


def contents(place):
    """All that a reader can tell of an index, less its ids."""
    service = Service(load_settings(index=place))
    with service.searchable.snapshot() as snapshot:
        files = sorted(snapshot.listed_files())
        passages = [passage for file in files for passage in snapshot.passages_of(file.path)]
        tables = [snapshot.table(passage.id).texts for passage in passages if passage.chunk.record]
        vectors = sorted(map(bytes, snapshot.distinct_vectors()[1]))
        scores = sorted(
            round(score, 6) for score in snapshot.keyword(["w1", "pump", "docs", "elm"], 500).values()
        )
    service.close()
    return files, [replace(passage, id=0, collection=None) for passage in passages], tables, vectors, scores


@pytest.fixture
def equals_a_local_run(database, docs, rag):
    def check():
        result = rag.index(docs)
        assert contents(database) == contents(None)
        assert sql(database, "SELECT count(*) FROM ragctl.chunks") == [(result.chunks,)]
        assert_terms_are_counted(database)
        return result

    return check


def test_each_run_equals_a_local_one(direct, many, put, docs, equals_a_local_run, monkeypatch):
    monkeypatch.setattr("ragctl.store.postgres.loading.copy", None)  # no chunk passes through this process
    (
        put("pump 2024-03-01.md", PUMP),
        put("copy.md", PUMP),
        put("empty.txt", ""),
        put("noise.bin", bytes(range(256))),
    )
    put(
        "rooms.xlsx",
        xlsx({"Rooms": [["Room", "Seats"], ["Elm", 30], ["Ash", 4]], "Keys": [["Key", "No"], ["A", 1]]}),
    )
    put("broken.pdf", b"%PDF-1.4 and no more")
    first = direct()
    assert first == equals_a_local_run()
    assert (first.added, len(first.failed), first.partial) == (24, 1, True)

    put("0.md", "# Part 0\n\nw0 w0\n\n# New\n\nA gasket.\n"), put("rooms.xlsx", b"PK\3\4 half saved")
    (docs / "1.md").unlink(), (docs / "2.md").rename(docs / "two.md")
    os.utime(docs / "3.md", (1_600_000_000, 1_600_000_000))
    second = direct(paths=())
    assert second == equals_a_local_run()
    assert (second.added, second.updated, second.removed, second.embedded) == (1, 1, 2, 1)
    assert direct() == equals_a_local_run()


def test_vectors_follow_a_keyword_only_run(direct, many, equals_a_local_run):
    assert direct(keyword_only=True).pending == 100
    assert (direct().embedded, direct().embedded) == (100, 0)
    equals_a_local_run()


def test_a_file_that_is_too_large_to_send_is_written_by_the_client(
    direct, many, equals_a_local_run, monkeypatch
):
    monkeypatch.setattr(tasks, "MAX_SENT_BYTES", 10)
    assert direct() == equals_a_local_run()


def test_a_task_that_runs_twice_does_no_harm(direct, many, equals_a_local_run, monkeypatch):
    monkeypatch.setattr(dispatch, "PARCEL_FILES", 3)
    submit, twins = scheduler.Cluster.submit, []

    def twice(cluster, task, work):
        twins.append(submit(cluster, task, work))
        second = submit(cluster, task, work)
        assert not isinstance(twins[-1].result(), Exception)
        return second

    monkeypatch.setattr(scheduler.Cluster, "submit", twice)
    assert direct() == equals_a_local_run()


def test_a_reader_meets_each_file_whole_or_not_at_all(direct, database, many, monkeypatch):
    monkeypatch.setattr(dispatch, "PARCEL_FILES", 2), monkeypatch.setattr(run, "SHOW_SECONDS", 0)
    listings = []

    def look(event):
        with Service(load_settings(index=database)).store.snapshot() as snapshot:
            listings.append([file.chunks for file in snapshot.listed_files()])

    direct(look)
    assert {chunks for listing in listings for chunks in listing} == {5}
    assert len(set(map(len, listings))) > 3


def test_a_killed_client_keeps_what_it_showed(direct, database, address, many, equals_a_local_run):
    assert (
        subprocess.run([sys.executable, "-c", DYING_CLIENT, many, address, database], timeout=120).returncode
        == 9
    )
    result = direct(wait=True)
    assert (result.unchanged, result.added) == (4, 16)
    equals_a_local_run()


def test_a_run_that_is_out_of_time_is_finished_by_the_next(direct, many, equals_a_local_run, monkeypatch):
    monkeypatch.setattr(dispatch, "PARCEL_FILES", 2)
    first = direct(max_time=0)
    assert (first.added, first.deferred, first.partial) == (2, 18, True)
    assert direct().added == 18
    equals_a_local_run()


def test_a_killed_worker_loses_nothing(direct, many, equals_a_local_run, tmp_path, monkeypatch):
    monkeypatch.setattr(dispatch, "PARCEL_FILES", 2)
    with local_cluster(tmp_path, 1) as cluster:
        (nanny,), killed = cluster.workers.values(), []

        def kill(event):
            if isinstance(event, Progress) and event.done and not killed:
                killed.append(psutil.Process(nanny.pid))
                killed[0].kill()

        result = direct(kill, cluster=cluster.scheduler_address)
        assert nanny.pid != killed[0].pid
    assert result == equals_a_local_run()


def test_only_the_file_that_kills_workers_is_blamed(direct, many, tmp_path):
    class Sabotage(distributed.WorkerPlugin):
        def setup(self, worker):
            read = tasks.read_one
            tasks.read_one = lambda equipment, file: (
                os._exit(9) if file.name == "7.md" else read(equipment, file)
            )

    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        local_cluster(tmp_path, 1) as cluster,
    ):
        with distributed.Client(cluster) as client:
            client.register_plugin(Sabotage())
        result = direct(cluster=cluster.scheduler_address)
    assert (result.added, [os.path.basename(problem.path) for problem in result.failed]) == (19, ["7.md"])


def test_another_embedder_takes_a_rebuild_which_is_shown_at_its_end(
    direct, database, many, cli, address, monkeypatch
):
    monkeypatch.setattr(dispatch, "PARCEL_FILES", 2), monkeypatch.setattr(run, "SHOW_SECONDS", 0)
    direct()
    refused = cli(
        "index", "--index", database, "--cluster", address, "--embedder", "other-embedder", "--json"
    )
    assert refused.json["error"]["code"] == "model_mismatch"
    before, meanwhile = contents(database), []
    direct(
        lambda event: event.total and meanwhile.append(contents(database)),
        embedder="other-embedder",
        rebuild=True,
    )
    assert meanwhile == [before] * len(meanwhile) != []
    assert contents(database)[3] != before[3]


def test_a_new_pattern_erases_its_text_from_every_root(direct, database, put, docs, home, tmp_path):
    put("pump.md", PUMP), put("key.txt", "-----BEGIN PRIVATE KEY-----\n" + "A" * 64)
    direct()
    assert holders(database)
    (home / "config.toml").write_text("redact = ['Halvorsen']\n")
    (tmp_path / "more").mkdir()
    direct(paths=(str(tmp_path / "more"),))
    assert holders(database) == 0
    digests = sql(database, "SELECT DISTINCT decode(record::json ->> 'digest', 'hex') FROM ragctl.files")
    assert digests == [(b"withheld",)]


def test_a_root_is_forgotten_and_a_vanished_one_guarded(direct, database, many, docs, cli, address):
    direct()
    docs.rename(docs.with_name("unmounted"))
    assert (
        cli("index", "--index", database, "--cluster", address, "--json").json["error"]["code"]
        == "mass_delete"
    )
    assert direct(paths=(), forget=(many,)).removed == 20
    assert sql(database, "SELECT count(*) FROM ragctl.chunks") == sql(
        database, "SELECT count(*) FROM ragctl.terms"
    )


def test_a_copy_and_an_original_do_not_overwrite_each_other(
    direct, database, new_database, pump, cli, address, docs
):
    direct()
    assert cli("publish", database, "--json").json["error"]["code"] == "not_a_copy"
    cli("publish", copy := new_database())
    index = ("index", docs, "--cluster", address, "--json", "--index")
    assert cli(*index, copy).json["error"]["code"] == "is_a_copy"
    assert "--purge" in cli(*index, database, "--purge").json["error"]["message"]
    assert cli("status", "--json", "--index", database).json["files"] == 1


def test_it_works_behind_a_pooler_over_tls(direct, pooled, many, equals_a_local_run):
    assert direct(url=f"{pooled}&sslmode=verify-full") == equals_a_local_run()


def test_a_password_does_not_cross_a_network_in_the_clear(database, many, cli, address, monkeypatch):
    monkeypatch.setattr(scheduler, "_PRIVATE_LINKS", ("tls://",))
    refused = cli("index", many, "--index", database, "--cluster", address, "--json").json["error"]
    assert (refused["code"], ".pgpass" in refused["hint"]) == ("cluster_unfit", True)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        (
            "postgresql://me:s%40t@db:5432/docs?sslmode=require",
            "postgresql://me@db:5432/docs?sslmode=require",
        ),
        ("postgresql://db:5432/docs?password=x&user=me&sslpassword=y", "postgresql://db:5432/docs?user=me"),
    ],
)
def test_a_url_less_its_passwords(url, expected):
    assert stripped_of_passwords(url) == expected


def test_a_worker_that_outlasts_its_run_does_not_deadlock_the_end_of_it(direct, many, database, monkeypatch):
    direct()
    copy, has_paused = Connection.copy, Event()

    def copy_vectors_late(db, table, rows):
        if table == "vectors":
            has_paused.set()
            wait_for_a_blocked_statement(database)
        copy(db, table, rows)

    monkeypatch.setattr(Connection, "copy", copy_vectors_late)
    late = WholeDocument(b"late", "2024-01-01", "", [Chunk("Late words.", None, "", None, ())])
    with ThreadPoolExecutor() as pool, publishing(database, wait=False) as publisher:
        loading = pool.submit(Loader(database).load, [late], {})
        has_paused.wait()
        publisher.build_indexes(publisher.state().embedder, 1)
        loading.result()
    assert sql(database, "SELECT version FROM ragctl.documents WHERE hidden") == [(b"late",)]
