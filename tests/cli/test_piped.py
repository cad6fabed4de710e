"""A document on stdin is answered from, whatever its format, and nothing of it is left."""

import json
import os
import signal
import subprocess
import sys
import tempfile

import pytest

from ragctl.cli.session import Session
from ragctl.config import load_settings
from ragctl.extract.nameless import suffix_for
from ragctl.server import local
from ragctl.service import Service
from tests import documents
from tests.conftest import PUMP, RAGCTL
from tests.server.conftest import until

QUESTION = "At what pressure does the Borealis pump run?"
FACT = "The Borealis pump runs at 75 bar."


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    monkeypatch.setenv("TMPDIR", str(tmp_path / "scratch"))
    return tmp_path / "scratch"


@pytest.fixture
def pipe(cli, script, scratch, tmp_path, monkeypatch):
    def pipe(content, *arguments):
        (tmp_path / "piped").write_bytes(content.encode() if isinstance(content, str) else content)
        with (tmp_path / "piped").open() as stdin:
            monkeypatch.setattr(sys, "stdin", stdin)
            outcome = cli(*arguments)
        assert list(scratch.iterdir()) == []
        assert str(scratch) not in outcome.out + outcome.err
        return outcome

    return pipe


@pytest.mark.parametrize(
    "content",
    [FACT, FACT.encode("utf-16"), documents.pdf([FACT]), documents.docx([FACT]), f"<html><p>{FACT}"],
    ids=["text", "utf-16", "pdf", "docx", "html"],
)
def test_the_answer_comes_from_the_pipe_and_no_index_is_made(home, pipe, content):
    result = pipe(content, "ask", "--from", "-", QUESTION, "--extractive", "--json").json
    assert (result["answer"], result["citations"][0]["path"]) == ("75 bar", "<stdin>")
    assert not (home / "indexes").exists()


def test_a_warm_server_reads_it_and_keeps_nothing(pump, pipe, index_folder, monkeypatch):
    before = (index_folder / "index.sqlite").read_bytes()
    service = Service(load_settings())
    with local.serving(service):
        monkeypatch.delattr(Session, "service")
        assert pipe(FACT, "ask", "--from", "-", QUESTION, "--extractive").out.startswith("75 bar [1]")
        assert "<stdin>:5" in pipe(PUMP, "summarize", "-").out
    assert "scratch" not in repr(service._cache._slots)
    service.close()
    assert (index_folder / "index.sqlite").read_bytes() == before


def test_what_cannot_be_read_is_refused_with_its_cause(home, pipe):
    def error(content, *flags):
        outcome = pipe(content, "ask", "--from", "-", "--json", *flags)
        assert outcome.code == 2
        return outcome.json["error"]["message"]

    assert error("", QUESTION) == "Nothing was piped in."
    assert error(bytes(range(256)), QUESTION) == "The piped document cannot be read: not a document."
    assert "both the document and the question" in error(FACT, "-")
    assert "cannot be opened" in error(FACT, QUESTION, "--open")
    assert "--stdin-name is" in error(FACT, QUESTION, "--stdin-name", "../out.txt")
    assert "and there is none" in pipe(FACT, "ask", QUESTION, "--stdin-name", "a.txt").err
    (home / "config.toml").write_text("max_file_mb = 1")
    assert "larger than the limit of 1 MiB" in error("pump " * 300_000, QUESTION)


def test_a_name_overrules_the_guess(pipe):
    def quote(*flags):
        arguments = ["ask", "--from", "-", QUESTION, "--extractive", "--json", *flags]
        return pipe("Pump,Pressure\nBorealis,75 bar\n", *arguments).json["citations"][0]["quote"]

    assert "Borealis,75 bar" in quote()
    assert "Pressure: 75 bar" in quote("--stdin-name", "pumps.csv")


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot catch a kill")
def test_a_kill_leaves_nothing(home, scratch):
    with subprocess.Popen([*RAGCTL, "ask", "--from", "-", QUESTION], stdin=subprocess.PIPE) as process:
        os.write(process.stdin.fileno(), FACT.encode() * 500)
        until(lambda: list(scratch.glob("*/document/stdin")))
        process.send_signal(signal.SIGTERM)
        assert process.wait() == 130
    assert list(scratch.iterdir()) == []


@pytest.mark.parametrize(
    ("text", "suffix"),
    [
        (PUMP, ".md"),
        (PUMP.replace("\n", "\r\n"), ".md"),
        ("Part,Price\nSeal,4\nValve,12\n", ".csv"),
        ('Prices\nPart;Price\n"Seal; small";4,5\nValve;12\nHose;7\n', ".csv"),
        ("Part, Price\nSeal, 4\nValve, 12\n", ".csv"),
        (",Part,Price\n,Seal,4\n,Valve,12\n", ".csv"),
        (json.dumps([{"part": "seal"}], indent=1), ".json"),
        ('{"part": "seal"}\n{"part": "valve"}\n', ".json"),
        (json.dumps({"cells": [{"cell_type": "markdown", "source": ["# Pump"]}]}), ".ipynb"),
        ("Pump\n====\n\n.. note:: Drain it.\n", ".rst"),
        ("Dear Ann,\nthe pump, I fear, is broken.\nYes, again.\nNo, really.\nSo, sorry.\n", ""),
        ("[2026-01-02 10:00:00] started\n[2026-01-02 10:00:01] stopped\n", ""),
        ("10:00:00,123 started\n10:00:01,456 primed\n10:00:02,789 stopped\n", ""),
        ("<html>\n## not a heading\n", ""),
        ("Prices,,\n,,\nPart,Site,Price\nSeal,Northgate,4\nValve,Eastmill,12\n", ".csv"),
        ("#,Part,Qty.\n1,Seal,4\n2,Valve,12\n", ".csv"),
        ("From: a@example.org\nTo: b@example.org\nDate: 9 Nov 2026 10:00 +0100\n\nDrain it.\n", ".eml"),
        ("MIME-Version: 1.0\r\nSubject: Pump,\r\n again\r\nFrom: a@example.org\r\n\r\nDrain it.\r\n", ".eml"),
        ("From: Northgate\nTo: Eastmill\nFare: 12\n\nDate: any\n", ""),
        ("<!-- saved from the intranet -->\n<!DOCTYPE html>\n<p>Drain it.", ".html"),
        ("<table><tr><td>Seal</td></tr></table>", ".html"),
        ("# Drains the pump\n\nimport os\n", ".py"),
        ("# Draining\n\n```\nimport os\n```\n", ".md"),
        ("\tone\n\ttwo\n\tthree\n", ""),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_text_with_no_name_is_known_by_its_start(text, suffix, encoding):
    assert suffix_for(text.encode(encoding)) == suffix


@pytest.mark.parametrize("output", ["--json", "--format=jsonl", "--format=csv", "--format=table"])
def test_fields_are_filled_in_and_none_is_kept(output, pipe, script, home):
    script.fills = {"total": r"total is (\S+)\."}
    outcome = pipe("The total is $940.", "extract", "-", "--field", "total:number=What is the total?", output)
    assert (outcome.code, "<stdin>" in outcome.out, "940" in outcome.out) == (0, True, True)
    assert not (home / "fields").exists()
