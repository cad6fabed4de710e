"""What is particular to an index behind `ragctl serve --http`."""

import pytest

from tests.server.conftest import QUESTION


def test_the_client_needs_no_embedder_or_reranker(pump, script, serve, cli, own_models, tiny_models):
    url = serve(settings={"models": tiny_models}).base_url
    for name in ("all-MiniLM-L6-v2", "ms-marco-MiniLM-L6-v2"):
        (own_models / name).rename(own_models.parent / name)
    assert cli("ask", QUESTION, "--json", "--index", url).json["answer"] == script.says


@pytest.fixture
def clients_home(tmp_path, monkeypatch):
    """Call it to leave the server's home for another."""

    def move():
        (tmp_path / "client").mkdir()
        monkeypatch.setenv("RAGCTL_HOME", str(tmp_path / "client"))
        return tmp_path / "client"

    return move


def test_the_token_is_required(pump, serve, cli, clients_home, monkeypatch):
    url = serve(token="sésame").base_url
    clients_home()
    assert cli("status", "--json", "--index", url).json["error"]["code"] == "login_refused"
    monkeypatch.setenv("RAGCTL_TOKEN", "sésame")
    assert cli("status", "--json", "--index", url).json["files"] == 1


def test_only_offered_collections_are_served(put, docs, serve, cli):
    for name in ("a", "b", "c"):
        cli("index", put(f"{name}.txt", f"The pump of {name}."), "--collection", name)
    url = serve(settings={"collections": ["a", "b"]}).base_url
    assert "pump of b" in cli("query", "pump", "--index", f"{url}?collection=b").out
    assert "?collection=NAME" in cli("query", "pump", "--index", url).err
    refused = cli("query", "pump", "--index", f"{url}?collection=c")
    assert (refused.code > 1, refused.out) == (True, "")


def test_a_clients_redactions_must_be_the_servers_too(pump, serve, cli, clients_home):
    url = serve().base_url
    (clients_home() / "config.toml").write_text("redact = ['Halvorsen']\n")
    assert cli("query", "Aquila", "--json", "--index", url).json["error"]["code"] == "not_redacted"


def test_a_client_learns_nothing_of_other_files(pump, put, serve, cli, docs):
    put("later.txt", "Not indexed.")
    url = serve().base_url
    there, absent = (
        cli("status", docs / name, "--json", "--index", url).json for name in ("later.txt", "none.txt")
    )
    assert there | {"path": ""} == absent | {"path": ""}


def test_another_kind_of_server_is_named(pump, serve, cli):
    assert cli("status", "--json", "--index", f"{serve().base_url}/v1").json["error"]["code"] == "no_index"


@pytest.mark.parametrize(
    ("operation", "body"),
    [
        ("fetch", {"arguments": {"ids": [1 << 70]}}),
        ("fetch", {"arguments": {"ids": [1], "more": 2}}),
        ("search", {"arguments": {"text": "pump"}}),
        ("search", {"arguments": {"text": "pump", "count": -1, "expansion": 8, "depth": 8}}),
        ("openings", {"arguments": {"words": ['"a" OR'], "count": 1}}),
        ("listed_files", {"since": "soon"}),
        ("private_scores", {"arguments": {"query": ["not base64!"]}}),
        ("private_scores", {"arguments": {"query": []}}),
    ],
)
def test_a_bad_call_is_the_callers_error(operation, body, pump, serve):
    assert serve().post(f"/index/{operation}", json=body).status_code == 400
