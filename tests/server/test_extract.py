"""`extract` over HTTP and MCP."""

import json

from ragctl.config import load_settings
from ragctl.server import Limits
from ragctl.server.dispatch import Dispatcher
from ragctl.server.mcp import tools
from ragctl.service import Service
from tests.server.test_mcp import talk

FIELDS = ["pressure:number=At what pressure does it run?"]


def test_rows_come_whole_or_as_they_are_done(web, pump, script):
    script.fills = {"pressure": r"(\d+) bar"}
    lines = web.post("/extract", json={"fields": FIELDS, "stream": True}).text.split("\n\n")[:-2]
    progress, row, result = (json.loads(line.removeprefix("data: ")) for line in lines)
    assert (progress["progress"]["total"], result["result"]["read"]) == (1, 1)
    assert (row["row"]["path"], row["row"]["fields"]["pressure"]["value"]) == (str(pump), 40)
    assert web.post("/extract", json={"fields": FIELDS}).json()["rows"] == [row["row"]]


def test_it_reads_only_what_the_server_offers(web, tmp_path):
    (other := tmp_path / "other.md").write_text("It runs at 9 bar.")
    assert (
        web.post("/extract", json={"fields": FIELDS, "path": str(other), "paths": [str(other)]}).json()[
            "rows"
        ]
        == []
    )
    assert web.post("/extract", json={"fields": FIELDS, "collection": "other"}).is_client_error
    assert web.post("/extract", json={"fields": ["?"]}).json()["error"]["code"] == "bad_field"


def test_the_tool(pump, script):
    script.fills = {"pressure": r"(\d+) bar"}
    _, result = talk(tools(Dispatcher(Service(load_settings()), Limits())), ("extract", {"fields": FIELDS}))
    found = result.structured_content
    assert (found["rows"][0]["fields"]["pressure"]["value"], found["deferred"]) == (40, 0)
