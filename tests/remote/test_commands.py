"""The commands that read an index give the same with --index URL, and say so when its server is lost."""

import socket

import pytest

from ragctl import AskRequest, Notice, Ragctl, drain
from ragctl.store import http
from ragctl.store.postgres import parameters, reader
from tests.answer.tables.conftest import ASSETS
from tests.conftest import PUMP
from tests.remote.conftest import link_to
from tests.server.conftest import QUESTION


@pytest.fixture
def url(put, docs, cli, script, share):
    put("pump.md", PUMP), put("office/assets 2025-01-01.csv", ASSETS)
    assert cli("index", docs).code == 0
    return share()


def without(value, *keys):
    if isinstance(value, dict):
        return {key: without(each, *keys) for key, each in value.items() if key not in keys}
    return [without(each, *keys) for each in value] if isinstance(value, list) else value


def test_queries_and_listings_are_the_same(url, cli):
    own = "timings", "id", "collection", "score"
    for command in (
        ("query", "Halvorsen pump", "--mode", "keyword"),
        ("query", "Halvorsn", "--mode", "keyword"),
        ("query", "designed by Halvorsen", "-k", 1),
        ("query", "pump in Hull", "--path", "office/", "--mode", "keyword"),
        ("query", "pump in Hull", "--until", "2025", "--mode", "keyword"),
        ("files",),
    ):
        there, here = cli(*command, "--json", "--index", url), cli(*command, "--json")
        assert (there.code, here.code) == (0, 0), there.out
        assert without(there.json, *own) == without(here.json, *own)


def test_status_and_doctor_describe_the_remote_index(url, cli, docs):
    there, here = cli("status", "--json", "--index", url).json, cli("status", "--json").json
    assert without(there, "index", "bytes", "format") == without(here, "index", "bytes", "format")
    assert cli("status", docs / "pump.md", "--json", "--index", url).json["chunks"] == 3
    assert cli("status", docs / "other.md", "--json", "--index", url).json["indexed"] is False
    checks = cli("doctor", "--json", "--index", url).json["checks"]
    assert [check["verdict"] for check in checks if check["subject"] == "server"] == ["ok"]


def test_ask_cites_the_publishers_files_and_computes_over_tables(url, cli, script, docs, monkeypatch):
    monkeypatch.setenv("RAGCTL_INDEX", url)
    result = cli("ask", QUESTION, "--json").json
    assert (result["answer"], result["citations"][0]["path"]) == (script.says, str(docs / "pump.md"))
    script.says, script.score = "", lambda query, passages: [5.0] * len(passages)
    assert cli("ask", "How many laptops are at Leeds?", "--json").json["table"]["rows"] == [[2]]


def test_chat_and_serve_answer_from_it(url, cli, script, serve, tmp_path, monkeypatch):
    (tmp_path / "typed").write_text(f"{QUESTION}\n")
    with (tmp_path / "typed").open() as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        assert script.says in cli("chat", "--index", url).out
    assert script.says in serve(settings={"index": url}).chat(QUESTION).choices[0].message.content


def test_what_would_write_is_refused_and_makes_no_folder(url, cli, docs, home):
    for command in (("index", docs), ("publish", "postgresql://127.0.0.1:1/none")):
        assert cli(*command, "--json", "--index", url).json["error"]["code"] == "remote_index"
    assert not (home / "remote").exists()


def test_what_the_owner_redacts_never_leaves(put, docs, cli, home, share, monkeypatch):
    (home / "config.toml").write_text("redact = ['Halvorsen']\n")
    put("pump.md", PUMP)
    cli("index", docs)
    url = share()
    monkeypatch.setenv("RAGCTL_HOME", str(home / "client"))
    found = cli("query", "Aquila", "--mode", "keyword", "--index", url).out
    assert ("Ingrid" in found, "Halvorsen" in found) == (True, False)


def test_an_answer_outlives_its_server(url, script):
    events = []
    with link_to(url) as (linked, cut), Ragctl(linked) as rag:
        script.on_step = lambda written: cut()
        script.says = "Store the pump in a dry room. Drain it before the first frost."
        result = drain(
            rag.stream(AskRequest("How do I store the pump?", interval=2, staleness=0, effort="read")),
            events.append,
        )
    assert result.answer == script.says
    assert result.citations
    (notice,) = [event for event in events if isinstance(event, Notice) and event.warning]
    assert (notice.warning, "cannot be reached" in notice.message) == (True, True)


def test_a_loss_is_never_reported_as_nothing_found(url, script, cli):
    with link_to(url) as (linked, cut):
        script.on_score = lambda query: cut()
        outcome = cli("ask", "Which colour is the zeppelin?", "--json", "--index", linked)
    assert (outcome.code, outcome.json["error"]["code"]) == (5, "index_unreachable")


@pytest.mark.parametrize("scheme", ["postgresql://me:hunter2@", "http://"])
@pytest.mark.parametrize("listens", [False, True], ids=["down", "silent"])
def test_a_server_that_does_not_answer_is_named(scheme, listens, cli, monkeypatch):
    monkeypatch.setattr(parameters, "CONNECT_SECONDS", 0.2)
    for module in (http, reader):
        monkeypatch.setattr(module, "PATIENCE_SECONDS", 0.2)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if listens:
            held.listen()
        place = f"127.0.0.1:{held.getsockname()[1]}"
        outcome = cli("ask", QUESTION, "--json", "--index", f"{scheme}{place}/db")
    error = outcome.json["error"]
    assert (outcome.code, error["code"], place in error["message"]) == (5, "index_unreachable", True)
    assert ("in time" in error["message"], "hunter2" in outcome.out) == (listens, False)


@pytest.mark.parametrize(
    "url",
    [
        "mysql://me:hunter2@127.0.0.1/db",
        "postgresql://me:hunter2/x@127.0.0.1/db",
        "postgresql://me:x@hunter2@127.0.0.1/db",
        "postgresql://me:hunter2@127.0.0.1:port/db",
        "postgresql://127.0.0.1:1/db?password=hunter2&sslmode=odd",
        "http://me:hunter2@127.0.0.1:port",
        "http://",
    ],
)
def test_a_malformed_url_is_refused_without_its_password(url, cli):
    outcome = cli("status", "--json", "--index", url)
    assert (outcome.code, outcome.json["error"]["code"], "hunter2" in outcome.out) == (2, "bad_url", False)
