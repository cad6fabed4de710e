"""A path that is asked about enters no index, and what is kept of it is private and does not last."""

import os
import shutil
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest

from ragctl import AskRequest, Ragctl, drain
from ragctl.host import temporary
from ragctl.runtime.encoders.embedder import Embedder
from ragctl.server.local import serving
from ragctl.service import Service, scratch
from tests.conftest import PUMP, RAGCTL

PAY = "The manager's salary is 90 thousand zorkmids."
QUESTION = "What is the manager's salary?"


@pytest.fixture
def hr(put, docs, script):
    put("pump.md", PUMP)
    put("hr/pay.txt", PAY)
    return docs / "hr"


@pytest.fixture
def ask(cli):
    def ask(path, *flags, question=QUESTION):
        return cli("ask", "--from", path, question, "--extractive", "--json", *flags).json

    return ask


@pytest.fixture
def embedded(monkeypatch):
    texts, embed = [], Embedder.embed_documents
    monkeypatch.setattr(Embedder, "embed_documents", lambda self, new: texts.extend(new) or embed(self, new))
    return texts


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def holding(folder, word="zorkmid"):
    return [path for path, content in contents(folder).items() if word.encode() in content]


def names(result):
    return {Path(source["path"]).name for key in ("evidence", "nearest") for source in result[key]}


def test_no_front_end_changes_the_index(hr, docs, cli, ask, rag, home, tmp_path, monkeypatch):
    cli("index", docs, "--exclude", "hr/")
    before = contents(home / "indexes")
    assert names(ask(hr)) == {"pay.txt"}
    assert "zorkmids" in cli("summarize", hr / "pay.txt").out
    assert "zorkmids" in rag.summarize(hr).answer
    assert drain(rag.stream(AskRequest(QUESTION, source=str(hr), extractive=True))).citations
    (tmp_path / "typed").write_text(f"{QUESTION}\n")
    with (tmp_path / "typed").open() as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        assert "pay.txt" in cli("chat", "--from", hr, "--extractive").out
    service = Service(rag.settings)
    with serving(service):
        monkeypatch.setattr("ragctl.cli.session.Session.service", None)  # so only the server can answer
        assert names(ask(hr)) == {"pay.txt"}
    service.close()
    assert contents(home / "indexes") == before


def test_what_is_kept_is_private_and_is_neither_listed_nor_bundled(hr, docs, cli, ask, home, tmp_path):
    cli("index", docs, "--exclude", "hr/")
    citation = ask(hr)["citations"][0]
    assert (citation["id"], citation["file_id"], citation["collection"]) == ("", "", None)
    assert holding(home / "scratch")
    assert sys.platform == "win32" or (home / "scratch").stat().st_mode & 0o077 == 0
    assert [each["name"] for each in cli("collections", "--json").json["collections"]] == ["default"]
    assert cli("bundle", "create", tmp_path / "all.zip").code == 0
    with zipfile.ZipFile(tmp_path / "all.zip") as bundle:
        assert not [name for name in bundle.namelist() if b"zorkmid" in bundle.read(name)]


def test_it_needs_no_index_and_embeds_once(hr, docs, ask, embedded, home):
    assert ask(docs)["citations"][0]["path"] == str(hr / "pay.txt")
    assert PAY in embedded
    embedded.clear()
    assert ask(docs)["citations"]
    assert embedded == []
    assert not (home / "indexes").exists()


def test_an_index_that_is_up_to_date_is_read_in_place(hr, docs, rag, ask, embedded, home):
    rag.index(docs)
    embedded.clear()
    result = ask(hr)
    assert names(result) == {"pay.txt"}
    assert rag.passage(result["citations"][0]["id"]).entries[0].text == PAY
    assert (embedded, contents(home / "scratch")) == ([], {})


def test_only_what_the_index_lacks_is_embedded(hr, docs, put, rag, ask, embedded, home):
    rag.index(docs)
    before = contents(home / "indexes")
    embedded.clear()
    put("hr/pay.txt", raised := PAY.replace("90", "95"))
    assert "95" in ask(docs)["answer"]
    assert embedded == [raised]
    assert contents(home / "indexes") == before


def test_borrowed_vectors_score_as_they_did(hr, docs, put, rag, ask, home):
    rag.index(docs)
    put("new.txt", "A new note.")
    ask(docs)
    with Ragctl(next((home / "scratch").iterdir())) as copy:
        own, borrowed = (
            {hit.text: hit.score for hit in each.query("pump", mode="vector").hits} for each in (rag, copy)
        )
    assert own
    assert own.items() < borrowed.items()


@pytest.mark.parametrize("pattern", ["pay.txt", "hr/pay.txt", "/hr/pay.*", "*/pay.txt", "**/pay.txt"])
@pytest.mark.parametrize("asked", ["..", ".", "hr"])
def test_the_filters_of_the_index_hold_below_the_path(pattern, asked, hr, docs, put, cli, ask, home):
    cli("index", docs, "--exclude", pattern)
    put("hr/leave.txt", "The manager's salary is paid during leave.")
    found = names(ask(docs / asked))
    assert "leave.txt" in found
    assert not holding(home)


def test_a_remote_index_is_not_contacted(hr, ask, cli, home):
    url = "postgresql:///none?host=" + str(home)  # a socket that is not there
    assert names(ask(hr, "--index", url)) == {"pay.txt"}
    assert "zorkmids" in cli("summarize", hr, "--index", url).out


@pytest.mark.skipif(not shutil.which("setpriv"), reason="it makes modes bind root too")
def test_a_read_only_home_will_do(hr, docs, cli, home, tmp_path, monkeypatch):
    cli("index", docs, "--exclude", "hr/")
    (tmp_path / "temp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temp"))
    paths = [home, *home.rglob("*")]
    for path in paths:
        path.chmod(0o500)
    bound = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    done = subprocess.run([*bound, *RAGCTL, "summarize", hr], capture_output=True, text=True, timeout=120)
    for path in paths:
        path.chmod(0o700)
    assert "zorkmids" in done.stdout, done.stderr
    assert not (home / "scratch").exists()
    assert list((tmp_path / "temp").iterdir()) == []


@pytest.mark.parametrize("then", ["asks again", "asks of another", "indexes"])
@pytest.mark.parametrize("change", ["deleted", "edited", "redacted"])
def test_what_is_taken_away_is_erased(change, then, hr, docs, put, cli, ask, home, embedded):
    for number in range(8):
        put(f"hr/{number}.txt", f"Desk {number} is by the window.")
    ask(hr)
    if change == "deleted":
        (hr / "pay.txt").unlink()
    elif change == "edited":
        put("hr/pay.txt", "The manager's salary is secret.")
    else:
        (home / "config.toml").write_text("redact = ['zork\\w+']")
    if then == "indexes":
        cli("index", docs / "pump.md")
    else:
        assert "zorkmid" not in str(ask(hr if then == "asks again" else docs / "pump.md"))
    assert holding(home) == []
    embedded.clear()
    ask(hr)
    assert change == "redacted" or not [text for text in embedded if "Desk" in text]


def test_a_folder_that_is_gone_is_an_error_and_is_erased(hr, ask, home):
    ask(hr)
    shutil.rmtree(hr)
    assert ask(hr)["error"]["code"] == "bad_path"
    assert list((home / "scratch").iterdir()) == []


def test_only_the_latest_are_kept_and_not_for_long(put, docs, cli, home, monkeypatch):
    monkeypatch.setattr(scratch, "MOST_KEPT", 2)
    for name in ("alpha", "bravo", "alpha", "charlie"):
        cli("summarize", put(f"{name}.txt", f"The pump is called {name}."))
    assert [name for name in ("alpha", "bravo", "charlie") if holding(home, name)] == ["alpha", "charlie"]
    for mark in (home / "scratch").glob("*/used"):
        os.utime(mark, (0, time.time() - scratch.KEPT_SECONDS - 1))
    cli("index", docs / "bravo.txt")
    assert list((home / "scratch").iterdir()) == []


def test_a_purge_erases_them_all(hr, docs, cli, ask, home):
    ask(hr)
    cli("index", docs / "pump.md", "--purge")
    assert holding(home) == []


def test_a_damaged_one_or_another_embedder_starts_afresh(hr, ask, home):
    ask(hr)
    next((home / "scratch").glob("*/index.sqlite")).write_bytes(b"junk" * 2000)
    assert ask(hr)["citations"]
    (home / "config.toml").write_text('embedder = "other-embedder"')
    assert ask(hr)["citations"]


class TestEncrypted:
    @pytest.fixture(autouse=True)
    def encrypted(self, hr, docs, cli, ask, home, monkeypatch):
        pytest.importorskip("sqlcipher3")
        ask(hr)
        monkeypatch.setenv("RAGCTL_KEY", "a long passphrase")
        cli("index", docs, "--exclude", "hr/", "--encrypt", "--collection", "vault")

    def test_nothing_plain_stays_or_is_made(self, hr, ask, home, embedded):
        assert holding(home) == []
        assert ask(hr, "--collection", "vault")["citations"]
        embedded.clear()
        assert ask(hr, "--collection", "vault")["citations"]
        assert embedded == holding(home) == holding(home, "pay.txt") == []

    def test_the_index_needs_its_passphrase(self, hr, ask, monkeypatch):
        monkeypatch.delenv("RAGCTL_KEY")
        assert ask(hr, "--collection", "vault")["error"]["code"] == "key_missing"

    def test_with_no_passphrase_a_passing_one_is_made(self, hr, ask, home, monkeypatch):
        monkeypatch.delenv("RAGCTL_KEY")
        assert ask(hr)["citations"]
        shelf = temporary.folder()
        assert list(shelf.glob("*/index.sqlcipher"))
        assert holding(home) == holding(shelf) == []

    def test_a_new_passphrase_leaves_nothing_under_the_old(self, hr, cli, ask, home, monkeypatch):
        ask(hr)
        monkeypatch.setenv("RAGCTL_NEW_KEY", "another passphrase")
        assert cli("index", "--rekey", "--collection", "vault").code == 0
        assert list((home / "scratch").iterdir()) == []
