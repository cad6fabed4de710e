"""Indexing on a real Dask cluster, on loopback."""

import os
import socket
import subprocess
import sys

import dask
import distributed
import psutil
import pytest
import trustme

from experiments.scale_cluster import loopback_cluster
from ragctl import IndexRequest, PartialError, Progress, Ragctl, drain
from ragctl.ingest.executors import cluster as executor
from ragctl.ingest.executors import scheduler, tasks
from tests.conftest import PUMP
from tests.documents import xlsx
from tests.ingest.test_recovery import contents

DYING_CLIENT = """
import os, sys
from ragctl import IndexRequest, Ragctl
for event in Ragctl().stream(IndexRequest((sys.argv[1],), cluster=sys.argv[2])):
    if event.stage == "embedding" and event.done:
        os._exit(9)
"""


def local_cluster(folder, *arguments, **options):
    """Its workers have no home and no models."""
    env = dict.fromkeys(("RAGCTL_HOME", "RAGCTL_MODELS"), str(folder / "nothing"))
    return loopback_cluster(folder, *arguments, env=env, **options)


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with local_cluster(tmp_path_factory.mktemp("workers"), 2) as cluster:
        yield cluster.scheduler_address


@pytest.fixture
def many(put, docs):
    for number in range(30):
        put(f"{number}.md", "".join(f"# Part {n}\n\nw{n} w{number}\n\n" for n in range(10)))
    return str(docs)


@pytest.fixture
def equals_a_local_run(docs, index_folder, tmp_path):
    def check():
        with Ragctl(tmp_path / "local") as rag:
            expected = rag.index(docs)
        (ours, *rest), (theirs, *their_rest) = contents(index_folder), contents(tmp_path / "local")
        assert [row[:-1] for row in ours] == [row[:-1] for row in theirs]
        assert [row[-1] for row in ours] == [row[-1] for row in theirs]
        assert rest == their_rest
        return expected

    return check


def test_the_result_equals_a_local_runs(address, many, put, rag, equals_a_local_run, monkeypatch):
    (
        put("pump 2024-03-01.md", PUMP),
        put("copy.md", PUMP),
        put("empty.txt", ""),
        put("noise.bin", bytes(range(256))),
    )
    put("rooms.xlsx", xlsx({"Rooms": [["Room", "Seats"], ["Elm", 30]]}))
    (
        put("broken.pdf", b"%PDF-1.4 and no more"),
        put("old.txt", "Le café est très chaud à Noël.".encode("cp1252")),
    )
    with monkeypatch.context() as patch:
        patch.setattr("ragctl.ingest.executors.local.LocalExecutor.embed", None)
        result = drain(rag.stream(IndexRequest((many,), cluster=address)))
    assert result == equals_a_local_run()
    assert (result.added, len(result.failed)) == (35, 1)


def test_a_large_file_is_read_by_the_client(address, many, rag, equals_a_local_run, monkeypatch):
    monkeypatch.setattr(tasks, "MAX_SENT_BYTES", 10)
    assert drain(rag.stream(IndexRequest((many,), cluster=address))) == equals_a_local_run()


def test_work_in_flight_is_bounded(address, many, put, rag, monkeypatch):
    put("long.md", "".join(f"# Long {n}\n\nw{n}\n\n" for n in range(600)))
    monkeypatch.setattr(executor, "_PARCEL_FILES", 2)
    held, submit = [], distributed.Client.submit

    def counted(client, *arguments, **options):
        held.append(sum(client.refcount.values()))
        return submit(client, *arguments, **options)

    monkeypatch.setattr(distributed.Client, "submit", counted)
    drain(rag.stream(IndexRequest((many,), cluster=address)))
    assert len(held) > 25
    assert 4 <= max(held) <= 2 * executor._PARCELS_A_THREAD + 4  # a future is released a moment late


def test_a_killed_worker_loses_nothing(many, rag, equals_a_local_run, tmp_path):
    with local_cluster(tmp_path, 1) as cluster:
        (nanny,), killed = cluster.workers.values(), []

        def kill(event):
            if isinstance(event, Progress) and event.stage == "embedding" and event.done and not killed:
                killed.append(psutil.Process(nanny.pid))
                killed[0].kill()

        result = drain(rag.stream(IndexRequest((many,), cluster=cluster.scheduler_address)), kill)
        assert nanny.pid != killed[0].pid
    assert result == equals_a_local_run()


def test_only_the_file_that_kills_workers_is_blamed(many, put, rag, tmp_path):
    def sabotage():
        read = tasks.read_one
        tasks.read_one = lambda equipment, file: os._exit(9) if file.name == "7.md" else read(equipment, file)

    class Sabotage(distributed.WorkerPlugin):
        def setup(self, worker):
            sabotage()

    with (
        dask.config.set({"distributed.scheduler.allowed-failures": 0}),
        local_cluster(tmp_path, 1) as cluster,
    ):
        with distributed.Client(cluster) as client:
            client.register_plugin(Sabotage())
        result = drain(rag.stream(IndexRequest((many,), cluster=cluster.scheduler_address)))
    assert (result.added, [os.path.basename(problem.path) for problem in result.failed]) == (29, ["7.md"])


def test_a_killed_client_keeps_what_it_committed(address, many, rag, equals_a_local_run):
    assert subprocess.run([sys.executable, "-c", DYING_CLIENT, many, address], timeout=120).returncode == 9
    result = drain(rag.stream(IndexRequest((many,), cluster=address)))
    assert (result.unchanged, result.embedded) == (30, 300 - executor._BATCH)
    equals_a_local_run()


def test_a_lost_scheduler_stops_the_run_and_blames_no_file(many, rag, equals_a_local_run, tmp_path):
    with local_cluster(tmp_path, 1) as cluster:
        stream = rag.stream(IndexRequest((many,), cluster=cluster.scheduler_address))
        next(event for event in stream if event.stage == "embedding" and event.done)
    with pytest.raises(PartialError, match="scheduler is gone"):
        drain(stream)
    assert rag.index(many).embedded < 300
    equals_a_local_run()


def test_a_worker_checks_its_copy_of_the_embedder(many, cli, tmp_path):
    with local_cluster(tmp_path / "workers", 1) as cluster:
        assert cli("index", f"{many}/0.md", "--cluster", cluster.scheduler_address).code == 0
        (weights,) = (tmp_path / "workers").rglob("model.onnx.data")
        weights.unlink()
        weights.write_bytes(b"other weights")
        refused = cli("index", many, "--cluster", cluster.scheduler_address, "--json")
    assert refused.json["error"]["code"] == "cluster_unfit"


def test_an_encrypted_index_needs_tls(address, many, cli, tmp_path, index_folder, monkeypatch):
    monkeypatch.setenv("RAGCTL_KEY", "secret")
    assert (
        cli("index", many, "--encrypt", "--cluster", address, "--json").json["error"]["code"]
        == "tls_required"
    )
    assert not index_folder.exists()

    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "own.pem")
    tls = {
        f"distributed.comm.tls.{role}.cert": str(tmp_path / "own.pem")
        for role in ("client", "scheduler", "worker")
    }
    with (
        dask.config.set(tls | {"distributed.comm.tls.ca-file": str(tmp_path / "ca.pem")}),
        local_cluster(tmp_path / "workers", 1, "tls", security=distributed.Security()) as cluster,
    ):
        assert (
            cli("index", many, "--encrypt", "--cluster", cluster.scheduler_address, "--json").json["added"]
            == 30
        )
    assert cli("index", "--cluster", address, "--json").json["error"]["code"] == "tls_required"


def test_a_cluster_that_is_not_there_is_named(many, cli, index_folder, tmp_path, monkeypatch):
    monkeypatch.setattr(scheduler, "CONNECT_SECONDS", 1)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        assert (
            "cannot be reached"
            in cli("index", many, "--cluster", f"tcp://127.0.0.1:{held.getsockname()[1]}").err
        )
    with local_cluster(tmp_path, 0) as cluster:
        assert "has no workers" in cli("index", many, "--cluster", cluster.scheduler_address).err
    assert cli("index", many, "--cluster", "").code == 2
    assert not index_folder.exists()
