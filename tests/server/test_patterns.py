"""`redact` and `refuse` hold from a running server's next request, on every front end."""

import pytest

from ragctl import AskRequest, QueryRequest, RefusedError, client, drain
from ragctl.config import load_settings
from ragctl.contract.handles import file_id
from ragctl.server import local, patterns
from ragctl.server.mcp import tools
from tests.server.conftest import QUESTION, says
from tests.server.test_mcp import talk

STRICT = "redact = ['Halvorsen']\nrefuse = ['pressure']\n"


@pytest.fixture
def config(home):
    return home / "config.toml"


@pytest.fixture(params=["http", "hosted", "mcp", "socket"])
def front_end(request, web, script):
    """Gives whether a search shows the secret, and whether the question is answered."""
    as_started = load_settings()

    def over_http():
        return web.post("/search", json={"query": "designed"}).text, chat()

    def hosted():
        return web.post("/index/fetch", json={"arguments": {"ids": list(range(9))}}).text, chat()

    def chat():
        return web.post("/v1/chat/completions", json={"messages": says(QUESTION)}).text

    def over_mcp():
        return talk(
            tools(web.dispatcher), ("search", {"query": "designed"}), ("ask", {"question": QUESTION})
        )[1:]

    def over_the_socket():
        found = drain(client.run(as_started, QueryRequest("designed"), alone=None))
        try:
            return found, drain(client.run(as_started, AskRequest(QUESTION), alone=None))
        except RefusedError as error:
            return found, error.code

    def outcome():
        ways = {"http": over_http, "hosted": hosted, "mcp": over_mcp, "socket": over_the_socket}
        found, answered = map(str, ways[request.param]())
        assert ("Ingrid" in found, (script.says in answered) != ("question_refused" in answered)) == (
            True,
            True,
        )
        return "Halvorsen" in found, script.says in answered

    with local.serving(web.dispatcher.service, web.dispatcher):
        yield outcome


def test_patterns_hold_at_once_outlast_a_broken_file_and_can_be_lifted(front_end, config, caplog):
    assert front_end() == (True, True)
    config.write_text(STRICT)
    assert front_end() == (False, False)
    for broken in ("redact = [", "redact = ['Halvorsen(']", "redakt = []"):
        config.write_text(broken)
        assert front_end() == (False, False)
    assert (caplog.text.count("stay as they were"), "Halvorsen" in caplog.text) == (1, False)
    config.unlink()
    assert front_end() == (True, True)


def test_a_passage_and_a_file_that_were_linked_before_are_covered(web, pump, config):
    (hit,) = web.post("/search", json={"query": "designed", "k": 1}).json()["hits"]
    paths = f"/passages/{hit['id']}", f"/originals/{file_id(str(pump))}"
    assert ["Halvorsen" in web.get(path).text for path in paths] == [True, True]
    config.write_text(STRICT)
    assert ["Halvorsen" in web.get(path).text for path in paths] == [False, False]


def test_a_file_that_is_caught_half_saved_lifts_nothing(front_end, config, monkeypatch):
    config.write_text(STRICT)
    assert front_end() == (False, False)
    config.write_text("")
    monkeypatch.setattr(patterns, "sleep", lambda _: config.write_text(STRICT))
    assert front_end() == (False, False)
