"""Encryption at rest, purging, and taking an index elsewhere."""

import os
import shutil
import stat
import sys
from contextlib import closing

import pytest

from ragctl import Ragctl
from ragctl.config import load_settings
from ragctl.server.local import serving
from ragctl.service import Service
from ragctl.store.location import Location
from ragctl.store.sqlite import transfer
from tests.conftest import PUMP

sqlcipher3 = pytest.importorskip("sqlcipher3")

KEY = 'correct h\'orse "é"'
TRACES = (b"halvorsen", b"pump.md", b"sqlite format", b"usearch")


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def traces_in(folder, traces=TRACES):
    return {trace for content in files_in(folder).values() for trace in traces if trace in content.lower()}


@pytest.fixture
def encrypted(cli, put, docs, monkeypatch):
    put("pump.md", PUMP)
    monkeypatch.setenv("RAGCTL_KEY", KEY)
    assert cli("index", docs, "--encrypt").code == 0


def test_nothing_readable_is_left_in_the_home(encrypted, cli, script, home, put, index_folder):
    put("more.md", PUMP.replace("40", "50"))
    assert cli("index", "--json").json["added"] == 1
    assert cli("query", "frost", "--mode", "vector").err == ""
    assert script.says in cli("ask", "At what pressure does the pump run?", "--effort", "read").out
    assert cli("status", "--json").json["encrypted"]
    assert traces_in(home) == set()
    assert {path.name for path in index_folder.iterdir()} - {"writer.lock"} == {"index.sqlcipher"}


def test_a_plain_index_is_encrypted_in_place(pump, cli, home, monkeypatch):
    before = cli("query", "frost", "--json").json["hits"]
    assert traces_in(home) == set(TRACES)
    assert cli("index", "--encrypt", "--json").json["error"]["code"] == "key_missing"
    monkeypatch.setenv("RAGCTL_KEY", KEY)
    assert cli("index", "--encrypt", "--json").json["embedded"] == 0
    after = cli("query", "frost", "--json")
    assert (after.json["hits"], after.err, traces_in(home)) == (before, "", set())


@pytest.mark.parametrize(("key", "error"), [("", "key_missing"), ("wrong", "wrong_key")])
def test_a_bad_key_exits_5_and_changes_nothing(key, error, encrypted, cli, docs, index_folder, monkeypatch):
    before = files_in(index_folder)
    with serving(Service(load_settings())):
        assert cli("query", "frost").code == 0
        monkeypatch.setenv("RAGCTL_KEY", key)
        for command in (
            ["query", "frost"],
            ["ask", "why"],
            ["status"],
            ["index"],
            ["index", "--rebuild", docs],
        ):
            outcome = cli(*command, "--json")
            assert (outcome.code, outcome.json["error"]["code"]) == (5, error)
    assert files_in(index_folder) == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_key_file_as_editors_save_it(encoding, encrypted, cli, tmp_path, monkeypatch):
    (tmp_path / "key").write_bytes(f"{KEY}\r\n".encode(encoding))
    monkeypatch.delenv("RAGCTL_KEY")
    monkeypatch.setenv("RAGCTL_KEY_FILE", str(tmp_path / "key"))
    assert cli("query", "frost").code == 0


def test_the_key_can_be_changed_and_standard_sqlcipher_opens_the_file(
    encrypted, cli, index_folder, monkeypatch
):
    assert cli("index", "--rekey").code == 5
    monkeypatch.setenv("RAGCTL_NEW_KEY", "second")
    assert cli("index", "--rekey").code == 0
    assert cli("query", "frost").code == 5
    monkeypatch.setenv("RAGCTL_KEY", "second")
    assert cli("query", "frost", "--mode", "vector").code == cli("index").code == 0
    with closing(sqlcipher3.connect(index_folder / "index.sqlcipher")) as db:
        db.execute("PRAGMA key = 'second'")
        assert db.execute("SELECT count(*) FROM chunks").fetchone() == (3,)


def test_purge_writes_the_index_afresh_and_deletes_damaged_copies(cli, put, docs, index_folder):
    put("many.md", "".join(f"# h{n}\n\ntext {n}\n\n" for n in range(40)))
    secret = put("zzsecret.txt", "xylophonist")
    cli("index", docs)
    graphs = list(index_folder.glob("*.usearch"))
    secret.unlink()
    cli("index")
    (index_folder / "damaged-index.sqlite").write_text("xylophonist")
    assert cli("index", "--purge").code == 0
    assert traces_in(index_folder, [b"ylophonist", b"zzsecret"]) == set()
    assert not graphs[0].exists()
    assert cli("query", "text", "--mode", "vector").err == ""


@pytest.mark.skipif(os.name == "nt", reason="Unix permissions")
def test_an_index_is_private_to_its_user(pump, index_folder):
    assert all(
        stat.S_IMODE(path.stat().st_mode) & 0o077 == 0 for path in [index_folder, *index_folder.iterdir()]
    )


def test_a_root_moves_without_embedding_again(pump, cli, docs, tmp_path):
    moved = shutil.copytree(docs, tmp_path / "elsewhere").resolve()
    shutil.rmtree(docs)
    result = cli("index", "--move-root", docs, moved, "--json").json
    assert (result["unchanged"], result["added"], result["embedded"]) == (1, 0, 0)
    hit = cli("query", "frost", "--json").json["hits"][0]
    assert (hit["path"], hit["stale"]) == (str(moved / "pump.md"), False)


@pytest.mark.parametrize("key", [None, KEY])
def test_a_copy_taken_during_a_run_is_whole(key, pump, cli, put, index_folder, tmp_path, monkeypatch):
    if key:
        monkeypatch.setenv("RAGCTL_KEY", key)
        cli("index", "--encrypt")
    put("new.txt", "quokka")

    def copy_midway(event):
        if event.stage == "embedding" and not event.done:
            transfer.copy(Location(index_folder, key), tmp_path / "copy")

    with Ragctl() as rag:
        rag.index(on_event=copy_midway)
    with Ragctl(tmp_path / "copy") as rag:
        assert (rag.status().chunks, rag.status().pending, rag.status().encrypted) == (4, 1, bool(key))
        assert len(rag.query("pump", mode="vector").hits) == 3
    assert bool(traces_in(tmp_path / "copy")) == (not key)


def command(code):
    return f'"{sys.executable}" -c "{code}"'


def test_a_command_can_give_the_passphrase(cli, put, docs, monkeypatch):
    put("pump.md", PUMP)
    monkeypatch.setenv("RAGCTL_KEY_COMMAND", command("print('sealed')"))
    assert cli("index", docs, "--encrypt").code == 0
    monkeypatch.setenv("RAGCTL_KEY_COMMAND", command("raise SystemExit(1)"))
    monkeypatch.setenv("RAGCTL_KEY", "sealed")
    assert cli("query", "Halvorsen").code == 0


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("print('half'); raise SystemExit(3)", "exited with 3"),
        ("print()", "printed nothing"),
        ("import time; time.sleep(3)", "did not end"),
    ],
)
def test_a_failed_key_command_gives_no_passphrase(code, cause, cli, docs, index_folder, monkeypatch):
    if "sleep" in code:
        monkeypatch.setattr("ragctl.config.passphrase.KEY_COMMAND_SECONDS", 0.1)
    monkeypatch.setenv("RAGCTL_KEY_COMMAND", command(f"pin = 8341; {code}"))
    outcome = cli("index", docs, "--encrypt")
    assert (outcome.code, cause in outcome.err, "8341" in outcome.err) == (5, True, False)
    assert not index_folder.exists()
