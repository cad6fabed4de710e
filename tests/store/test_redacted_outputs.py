"""Every way out of an index shows a secret that spans chunks, until `redact` names it."""

import json

import pytest

from ragctl import Ragctl
from ragctl.config import load_settings
from ragctl.server import Limits
from ragctl.server.dispatch import Dispatcher
from ragctl.server.mcp import tools
from ragctl.service import Service
from tests.server.conftest import says, serve  # noqa: F401
from tests.server.test_mcp import talk

QUESTION = "What opens the vault door?"
SECTIONS = "".join(f"## Door {n}\n\nThe code Zq7x{n} opens the vault door.\n\n" for n in range(4))
DOCUMENT = f"# Vault\n\nBEGIN SECRET\n\n{SECTIONS}## End\n\nEND SECRET\n\nThe vault door is made of steel.\n"


@pytest.fixture
def outputs(put, docs, cli, script, serve, monkeypatch):  # noqa: F811
    path = put("vault.md", DOCUMENT)
    cli("index", docs)
    typed = docs.with_name("typed")
    typed.write_text(f"{QUESTION}\n")

    def command(*arguments):
        outcomes = []
        for form in ((), ("--json",)):
            with typed.open() as stdin:
                monkeypatch.setattr("sys.stdin", stdin)
                outcomes.append(cli(*arguments, *form))
        assert {outcome.code for outcome in outcomes} <= {0, 1}, outcomes
        return str(outcomes)

    def outputs():
        web = serve()
        found = web.post("/search", json={"query": QUESTION}).json()
        handle = found["hits"][0]["id"]
        server = tools(Dispatcher(Service(load_settings()), Limits()))
        with Ragctl() as rag:
            python = repr(rag.query(QUESTION))
        return {
            "query": command("query", QUESTION),
            "ask": command("ask", QUESTION, "--extractive"),
            "chat": command("chat"),
            "summarize": command("summarize", path),
            "python": python,
            "search": json.dumps(found),
            "passage": web.get(f"/passages/{handle}").raise_for_status().text,
            "original": web.get(f"/originals/{found['hits'][0]['file_id']}").text,
            "completion": web.post("/v1/chat/completions", json={"messages": says(QUESTION)}).text,
            "mcp search": str(talk(server, ("search", {"query": QUESTION}))[1]),
            "mcp read": str(talk(server, ("read", {"id": handle}))[1]),
        }

    return outputs


def test_no_output_has_it(outputs, home):
    assert [way for way, text in outputs().items() if "Zq7x" not in text] == []
    (home / "config.toml").write_text("redact = ['(?s)BEGIN SECRET.*?END SECRET']")
    assert [way for way, text in outputs().items() if "Zq7x" in text] == []
