"""What comes in on stdin or in a batch is bounded, and what goes out keeps its lines, whatever the disk does."""

import json
import os
import subprocess
import sys
import tracemalloc

import pytest

from ragctl import AskRequest, InputError, Notice, PartialError, Statement, Turn
from ragctl.cli.app import run
from ragctl.cli.session import Session
from ragctl.contract.requests import MAX_QUERY_CHARS
from ragctl.service import Service
from tests.conftest import RAGCTL

QUESTION = "At what pressure does the Aquila pump run?"
needs_full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")


def objects(outcome):
    return [json.loads(line) for line in outcome.out.splitlines()]


def codes(outcome):
    return [line.get("error", {}).get("code") for line in objects(outcome)]


@pytest.fixture
def requests(monkeypatch):
    seen, original = [], Session.run
    monkeypatch.setattr(Session, "run", lambda self, r, *rest: seen.append(r) or original(self, r, *rest))
    return seen


def test_words_need_no_quotes(pump, script, cli):
    assert cli("ask", *QUESTION.split(), "--json").json["question"] == QUESTION
    assert cli("query", "first", "--json", "frost", "--", "-x").json["query"] == "first frost -x"
    assert "in quotes or after --" in cli("ask", "what", "does", "-L", "do").err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_json_line_brings_its_history(pump, script, cli, tmp_path, requests, encoding):
    history = [{"question": "What is the Aquila?", "answer": "A pump."}, {"question": "Red?", "answer": None}]
    lines = [{"question": QUESTION, "history": history, "id": 7}, {"question": QUESTION}]
    (tmp_path / "in").write_bytes("".join(f"{json.dumps(line)}\r\n" for line in lines).encode(encoding))
    outcome = cli("ask", "--batch", tmp_path / "in", "--jsonl", "--extractive")
    assert (outcome.code, [line["answer"] for line in objects(outcome)]) == (0, ["40 bar", "40 bar"])
    assert [request.history for request in requests] == [
        (Turn("user", "What is the Aquila?"), Turn("assistant", "A pump."), Turn("user", "Red?")),
        (),
    ]


def test_in_python_earlier_results_are_the_history(pump, script, rag, monkeypatch):
    first, seen = rag.ask(QUESTION, extractive=True), []
    original = Service.run
    monkeypatch.setattr(Service, "run", lambda self, r, *rest: seen.append(r) or original(self, r, *rest))
    rag.ask(QUESTION, extractive=True, history=[first, Turn("user", "Red?")])
    assert seen[0].history == (Turn("user", QUESTION), Turn("assistant", "40 bar"), Turn("user", "Red?"))
    with pytest.raises(InputError, match="history holds a str"):
        rag.ask(QUESTION, history=[QUESTION])


def test_a_bad_json_line_fails_alone(pump, script, cli, tmp_path):
    bad = [
        "plain words",
        "",
        "[" * 100_000,
        '["a"]',
        '{"question": 4}',
        '{"question": "a", "history": "b"}',
        '{"question": "a", "history": [{"answer": "b"}]}',
        '{"question": "a", "history": [{"question": "b", "answer": 4}]}',
    ]
    others = [
        {"question": " "},
        {"question": "a", "history": [{"question": "\udce9"}]},
        {"question": QUESTION},
    ]
    (tmp_path / "in").write_text("\n".join([*bad, *map(json.dumps, others)]))
    outcome = cli("ask", "--batch", tmp_path / "in", "--jsonl", "--extractive")
    assert (outcome.code, codes(outcome)) == (
        3,
        ["bad_line"] * len(bad) + ["empty_query", "bad_encoding", None],
    )
    assert [line["error"]["message"] for line in objects(outcome)[:2]] == [
        "The line is not JSON: Expecting value at column 1.",
        "The line is empty.",
    ]
    assert cli("ask", QUESTION, "--jsonl").code == 2


@pytest.mark.parametrize("command", [["query", "--mode", "keyword"], ["ask", "--jsonl"]])
def test_a_huge_line_is_refused_and_never_held(pump, cli, tmp_path, command):
    (tmp_path / "in").write_text("pump " * 8_000_000 + "\n\n{}\n\n\n")
    cli("query", "pump", "--mode", "keyword")  # the imports are not counted
    tracemalloc.start()
    outcome = cli(*command, "--batch", tmp_path / "in")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (codes(outcome)[0], len(codes(outcome))) == ("query_too_long", 3)
    assert peak < 10e6


def test_a_question_on_stdin_is_never_cut_short(pump, cli, tmp_path, monkeypatch):
    (tmp_path / "in").write_text(" " * MAX_QUERY_CHARS + "pump " * 100)
    with (tmp_path / "in").open() as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        assert cli("query", "-", "--json").json["error"]["code"] == "query_too_long"
    monkeypatch.setattr(sys, "stdin", None)
    assert "stdin: it is closed" in cli("query", "-").err


@needs_full_device
@pytest.mark.parametrize("arguments", [["files"], ["files", "--json"], ["--help"]], ids=" ".join)
def test_output_to_a_full_disk_is_no_bug(pump, arguments):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*RAGCTL, *arguments], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.splitlines()[0]) == (
        3,
        "error: Cannot write the output: No space left on device.",
    )


@needs_full_device
def test_a_full_log_stops_nothing(home, put, docs):
    put("scan.bin", bytes(range(256)))
    put("pump.txt", "pump")
    with open("/dev/full", "w") as full:
        done = subprocess.run([*RAGCTL, "index", docs, "--keyword-only"], stdout=subprocess.PIPE, stderr=full)
    assert (done.returncode, done.stdout[:14]) == (0, b"Files: 1 added")


def test_a_notice_waits_for_the_end_of_the_answer(pump, script, capsys, monkeypatch):
    monkeypatch.setattr(sys, "stderr", sys.stdout)
    run(["ask", QUESTION, "--budget", "0"])
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "The Aquila pump runs at 40 bar. [1]"
    assert lines[-1].startswith("This took")


def test_an_error_in_mid_answer_starts_its_own_line(home, capsys, monkeypatch):
    def cut_off(service, request: AskRequest):
        yield Statement("It runs", (1,))
        yield Notice("Slow.")
        raise PartialError("server_lost", "It stopped.")

    monkeypatch.setattr(Service, "run", cut_off)
    monkeypatch.setattr(sys, "stderr", sys.stdout)
    assert run(["ask", QUESTION]) == 3
    assert capsys.readouterr().out == "It runs [1]\nSlow.\nerror: It stopped.\n"
