"""The warm server gives what a cold command gives, and its absence or failure goes unnoticed."""

import os
import stat
import subprocess
import sys
import threading

import pytest

from ragctl import AskRequest, client
from ragctl.cli.session import Session
from ragctl.config import load_settings
from ragctl.contract import wire
from ragctl.server import local
from ragctl.service import Service
from tests.conftest import RAGCTL

QUESTION = "At what pressure does the Aquila pump run?"
COMMANDS = [
    ["query", "frost"],
    ["query", "zebra", "--mode", "keyword"],
    ["query", "pump", "--index", "nowhere"],
    ["ask", QUESTION, "--quiet"],
    ["ask", "How do I prime the pump?", "--interval", "8", "--quiet"],
    ["ask", "What is the capital of France?", "--quiet"],
    ["ask", QUESTION, "--max-tokens", "9999", "--effort", "read"],
]


@pytest.fixture
def serving(home):
    service = Service(load_settings())
    yield lambda: local.serving(service)
    service.close()


def test_warm_and_cold_agree(pump, script, cli, serving, monkeypatch):
    cold = [cli(*command) for command in COMMANDS]
    assert [outcome.code for outcome in cold] == [0, 1, 5, 0, 0, 1, 2]
    with serving():
        monkeypatch.delattr(Session, "service")  # so the command cannot work alone
        assert [cli(*command) for command in COMMANDS] == cold


@pytest.mark.real_models
def test_warm_and_cold_agree_on_the_real_models(real_home, pump, cli, serving, monkeypatch):
    def answer():
        result = cli(
            "ask", "How do I store the pump?", "--interval", 8, "--context-tokens", 200, "--json"
        ).json
        return [result[key] for key in ("answer", "citations", "usage")]

    cold = answer()
    with serving():
        monkeypatch.delattr(Session, "service")
        assert answer() == answer() == cold


def test_the_server_sees_a_reindex(pump, put, cli, serving):
    with serving():
        cli("query", "frost")
        added = put("new.txt", "quokka")
        cli("index")
        assert cli("query", "quokka", "--mode", "vector", "--json").json["hits"][0]["path"] == str(added)


def test_the_client_imports_nothing_heavy(pump, serving):
    with serving():
        done = subprocess.run(
            [sys.executable, "-X", "importtime", *RAGCTL[1:], "query", "frost"], capture_output=True
        )
    assert done.returncode == 0
    assert b"numpy" not in done.stderr
    assert b"onnxruntime" not in done.stderr


def test_another_version_is_left_alone(pump, cli, serving, home, monkeypatch):
    monkeypatch.setattr(local, "GREETING", b"ragctl 99")
    with serving():
        assert client.connect(home) is None
        assert cli("query", "frost").code == 0


def test_a_killed_server_is_no_obstacle_and_a_second_is_refused(pump, cli, serving, home):
    with subprocess.Popen([*RAGCTL, "serve"], stderr=subprocess.PIPE) as server:
        assert any(b"Serving" in line for line in server.stderr)
        assert cli("serve").code == 4
        server.kill()
    assert client.address_file(home).exists()
    assert cli("query", "frost").code == 0
    with serving():
        client.connect(home).close()


@pytest.mark.skipif(os.name == "nt", reason="Unix permissions")
def test_only_its_user_can_open_the_socket(serving):
    with serving() as address:
        assert [stat.S_IMODE(os.stat(path).st_mode) for path in (address, os.path.dirname(address))] == [
            0o600,
            0o700,
        ]
    assert not os.path.exists(address)


def test_the_answer_is_cancelled_when_the_client_goes(pump, script, serving, home, monkeypatch):
    events, steps, run = [], [], Service.run
    monkeypatch.setattr(Service, "run", lambda *given: (events.append(given[2]), run(*given))[1])
    begun = threading.Event()

    def step(written):
        steps.append(written)
        begun.set()
        events[0].wait(30)

    script.doubt_quick_answers()
    script.on_step = step
    with serving(), client.connect(home) as channel:
        channel.send_bytes(wire.dumps([vars(load_settings()), AskRequest(QUESTION)]))
        assert begun.wait(30)
    assert steps == [0]
