"""The MCP tools as the official client sees them."""

import asyncio
import os
import subprocess

import pytest
from mcp import Client, StdioServerParameters

from ragctl.config import load_settings
from ragctl.server import Limits, local
from ragctl.server.dispatch import Dispatcher
from ragctl.server.mcp import tools
from ragctl.service import Service
from tests.conftest import RAGCTL
from tests.server.conftest import PATIENCE, QUESTION


def talk(server, *calls):
    async def session():
        async with Client(server, read_timeout_seconds=PATIENCE) as client:
            return [(await client.list_tools()).tools, *[await client.call_tool(*call) for call in calls]]

    return asyncio.run(session())


def test_tools_work_on_stdio_beside_a_warm_server(pump):
    command = StdioServerParameters(
        command=RAGCTL[0], args=[*RAGCTL[1:], "serve", "--mcp"], env=dict(os.environ)
    )
    with local.serving(Service(load_settings())):
        offered, empty, found, asked = talk(
            command,
            ("search", {"query": " "}),
            ("search", {"query": "frost", "mode": "keyword"}),
            ("ask", {"question": QUESTION}),
        )
    assert {tool.name: tool.annotations.read_only_hint for tool in offered} == dict.fromkeys(
        ("search", "ask", "extract", "list_files", "read"), True
    )
    assert (empty.is_error, "empty_query" in empty.content[0].text) == (True, True)
    assert found.structured_content["hits"][0]["path"] == str(pump)
    assert not asked.is_error


def test_ask_cites_or_abstains(pump, script):
    server = tools(Dispatcher(Service(load_settings()), Limits()))
    _, *results = talk(server, ("ask", {"question": QUESTION}), ("ask", {"question": "Where is France?"}))
    cited, declined = (result.structured_content for result in results)
    assert (cited["answer"], cited["citations"][0]["path"]) == (script.says, str(pump))
    assert (cited["confidence"], cited["conflicts"], cited["reason"]) == (script.confidence, [], None)
    assert (cited["route"], declined["reason_code"]) == ("quick", "not_found")
    assert (declined["answer"], declined["abstained"], declined["nearest"][0]["path"]) == (
        None,
        True,
        str(pump),
    )


def test_files_are_listed_a_hundred_at_a_time(put, docs, cli):
    paths = [str(put(f"note-{n:03}.txt", f"Note {n}.")) for n in range(103)]
    cli("index", docs, "--keyword-only")
    server = tools(Dispatcher(Service(load_settings()), Limits()))
    calls = ({}, {"offset": 100}, {"path": ["*-007.txt"]}, {"until": "1999"})
    _, *results = talk(server, *(("list_files", arguments) for arguments in calls))
    listed = [
        (r.structured_content["total"], [f["path"] for f in r.structured_content["files"]]) for r in results
    ]
    assert listed == [(103, paths[:100]), (103, paths[100:]), (1, [paths[7]]), (0, [])]


def test_a_citation_is_read_in_its_context(pump, script):
    server = tools(Dispatcher(Service(load_settings()), Limits()))
    (citation,) = talk(server, ("ask", {"question": QUESTION}))[1].structured_content["citations"]
    place = {"id": citation["id"], "collection": citation["collection"]}
    calls = (place | {"around": 1}, place | {"collection": "other"}, {"id": str(pump)})
    _, read, other, by_path = talk(server, *(("read", arguments) for arguments in calls))
    cited, following = read.structured_content["entries"][-2:]
    assert cited["text"][slice(*cited["highlight"])] == citation["quote"]
    assert "Close the outlet valve" in following["text"]
    assert "unknown_collection" in other.content[0].text
    assert "bad_id" in by_path.content[0].text


def test_it_ends_with_stdin_and_writes_nothing_of_its_own_to_stdout(process):
    assert process("serve", "--mcp", stdin=subprocess.DEVNULL)[:2] == (0, "")


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot send SIGTERM")
def test_sigterm_ends_it_while_stdin_is_open(home):
    with subprocess.Popen(
        [*RAGCTL, "serve", "--mcp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        assert b"jsonrpc" in server.stdout.readline()
        server.terminate()
        assert server.wait(PATIENCE) == 0
