"""What scripts rely on: streams, exit codes, JSON on every path, and settings."""

import json
import os
import signal
import subprocess
import sys

import pytest

from ragctl.config import load_settings
from ragctl.service import Service
from tests.conftest import PUMP, RAGCTL


@pytest.mark.parametrize(
    ("arguments", "code", "error"),
    [
        (["query", "pump"], 5, "no_index"),
        (["ask", "why?"], 5, "no_index"),
        (["status"], 5, "no_index"),
        (["query", " "], 2, "empty_query"),
        (["ask"], 2, "empty_query"),
        (["query", "x" * 10_001], 2, "query_too_long"),
        (["query", "a", "-k", "0"], 2, "bad_option"),
        (["query", "a", "--mode", "psychic"], 2, "usage"),
        (["query", "--batch", "no-such-file"], 2, "bad_path"),
        (["ask", "why?", "--from", "no-such-folder"], 2, "bad_path"),
        (["index"], 2, "no_roots"),
        (["index", "no-such-folder"], 2, "bad_path"),
        (["index", ".", "--max-time", "nan"], 2, "bad_option"),
        (["index", ".", "--encoding", "klingon"], 2, "unknown_encoding"),
        (["index", ".", "--embedder", "e5-small-v2"], 5, "model_missing"),
        (["index", ".", "--embedder", "granite-3.3-2b"], 2, "wrong_role"),
        (["index", "--forget", "."], 2, "unknown_root"),
        (["build-model", "--precision", "int3"], 2, "bad_option"),
    ],
)
def test_a_failure_has_a_code_and_a_remedy_and_changes_nothing(arguments, code, error, cli, home):
    as_json, as_text = cli(*arguments, "--json"), cli(*arguments)
    assert (as_json.code, as_json.json["error"]["code"]) == (code, error)
    assert (as_text.code, as_text.out) == (code, "")
    assert as_json.json["error"]["hint"] in as_text.err
    assert "Traceback" not in as_text.err
    assert list(home.iterdir()) == []


def test_a_missing_default_model_is_not_fetched_offline(cli, docs, home, monkeypatch):
    monkeypatch.delenv("RAGCTL_MODELS")
    outcome = cli("index", docs)
    assert (outcome.code, "ragctl build-model all-MiniLM-L6-v2" in outcome.err) == (5, True)
    assert list(home.iterdir()) == []


@pytest.mark.parametrize(("failure", "code"), [(KeyboardInterrupt, 130), (ZeroDivisionError, 70)])
def test_an_interrupt_or_a_bug_still_prints_json(failure, code, cli, monkeypatch):
    def fail(*_):
        raise failure

    monkeypatch.setattr(Service, "run", fail)
    outcome = cli("status", "--json")
    assert (outcome.code, list(outcome.json)) == (code, ["error"])


def test_no_hit_exits_1(pump, cli):
    assert cli("query", "zebra", "--mode", "keyword") == (1, "", "Nothing matches.\n")


def test_a_hit_shows_its_place_and_heading(pump, cli):
    assert cli("query", "--mode", "keyword", "--", "-frost").out.startswith(f"{pump}:15  Storage\n")


def test_markup_and_escape_codes_are_shown_as_text(put, docs, cli):
    put("a.txt", "otter [/bold] \x1bc \x07 \x9b31m \u202e and a good deal of ordinary text after that")
    cli("index", docs)
    assert r"otter [/bold] \x1bc \x07 \x9b31m \u202e" in cli("query", "otter").out


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_batch_gives_one_object_a_line_in_order(encoding, pump, process):
    lines = "frost\r\n\r\nzébra\r\n".encode(encoding)
    outcome = process("query", "--batch", "-", "--mode", "keyword", input=lines)
    first, second, third = map(json.loads, outcome.out.splitlines())
    assert (outcome.code, first["hits"][0]["heading"]) == (3, "Storage")
    assert (second["error"]["code"], third["query"], third["hits"]) == ("empty_query", "zébra", [])


def test_a_query_on_stdin_and_utf8_output_in_any_locale(put, docs, process):
    put("a.txt", "café 压力")
    assert process("index", docs, "--quiet") == (0, "", "")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONIOENCODING": "ascii"}
    assert "café 压力" in process("query", "-", input="压力\n".encode(), env=ascii_only).out


def test_a_closed_pipe_ends_quietly(pump):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*RAGCTL, "query", "pump"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_bars_and_colour_appear_only_on_a_terminal(put, docs, process, home):
    import pty

    def on_terminal(*arguments, **variables):
        ours, theirs = pty.openpty()
        subprocess.run(
            [*RAGCTL, *arguments],
            stdout=theirs,
            stderr=theirs,
            env=os.environ | {"TERM": "xterm"} | variables,
        )
        os.close(theirs)
        with open(ours, "rb", buffering=0) as screen:
            return screen.read(1 << 16)

    put("pump.md", PUMP)
    assert b"embedding" in on_terminal("index", docs)
    assert process("index", "--rebuild", env=os.environ | {"FORCE_COLOR": "1"}).err == ""
    assert b"\x1b[" in on_terminal("query", "frost", NO_COLOR="")
    assert b"\x1b" not in on_terminal("query", "frost", NO_COLOR="1")


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_ctrl_c_exits_130(pump):
    with subprocess.Popen([*RAGCTL, "query", "--batch", "-"], stdin=-1, stdout=-1, stderr=-1) as running:
        running.stdin.write(b"frost\n")
        running.stdin.flush()
        running.stdout.readline()
        running.send_signal(signal.SIGINT)
        assert running.wait(60) == 130


def test_a_flag_beats_a_variable_which_beats_the_file(home, monkeypatch, tmp_path):
    assert load_settings().index == home / "indexes" / "default"
    (home / "config.toml").write_bytes('index = "mine"\r\nthreads = 7\r\noffline = true'.encode("utf-8-sig"))
    assert (load_settings().index, load_settings().threads) == (home / "mine", 7)
    monkeypatch.setenv("RAGCTL_INDEX", str(tmp_path / "variable"))
    assert load_settings().index == tmp_path / "variable"
    assert (load_settings(index=tmp_path).index, load_settings(threads=1).threads) == (tmp_path, 1)
    monkeypatch.setenv("RAGCTL_OFFLINE", "0")
    monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
    assert not load_settings().offline
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert load_settings().offline


@pytest.mark.parametrize(
    "text", ["threads = 'two'", "threads = true", "treads = 2", "redact = ['(']", "index ="]
)
def test_a_bad_config_names_its_file(text, home, cli):
    (home / "config.toml").write_text(text)
    outcome = cli("status")
    assert (outcome.code, "config.toml" in outcome.err) == (2, True)


def test_help_imports_nothing_heavy(home):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "ragctl", "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert imported.isdisjoint({"numpy", "onnxruntime", "rich", "sqlite3"})


def test_blank_lines_at_the_end_of_a_batch_file_are_no_queries(pump, cli, tmp_path):
    (tmp_path / "queries.txt").write_bytes(b"frost\r\npump\r\n \r\n\r\n")
    outcome = cli("query", "--batch", tmp_path / "queries.txt")
    assert (outcome.code, len(outcome.out.splitlines())) == (0, 2)
