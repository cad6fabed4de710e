"""Runs the examples that the user docs show, as they are written, on the tiny models."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ragctl.cli import app
from tests.conftest import PUMP, RAGCTL
from tests.documents import pdf
from tests.server.conftest import serve, web  # noqa: F401

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need a network, another machine, a data set or a desktop, or never end. They are only parsed.
CANNOT_RUN = re.compile(r"://|\b(?:serve|build-model|bench|bundle)\b|--(?:watch|open|encrypt)\b")


def blocks(page, *languages):
    fence = rf"^```(?:{'|'.join(languages)})\n(.*?)^```$"
    return re.findall(fence, (ROOT / page).read_text("utf-8"), re.MULTILINE | re.DOTALL)


def shell_lines(page):
    typed = [
        line for block in blocks(page, "console") for line in re.findall(r"^\$ (.*)", block, re.MULTILINE)
    ]
    lines = [line for block in blocks(page, "sh") for line in block.replace("\\\n", "").splitlines()]
    return [line for line in lines + typed if ragctl_calls(line)]


def ragctl_calls(line):
    """The arguments of each call on the line."""
    calls = re.findall(r"(?:^|&& |\| )(?:[A-Z_]+=\S+ )*(?:\.venv/bin/)?ragctl ([^|&<>]*)", line)
    return [shlex.split(call, comments=True) for call in calls]


def runnable_lines(page):
    if page.name == "benchmarks.md":  # its commands work on data sets
        return []
    return [line for line in shell_lines(page) if not CANNOT_RUN.search(line)]


@pytest.fixture
def desk(home, tmp_path, monkeypatch):
    """The user's own folder, with the files that the examples name."""
    files = {
        "manuals/pump.md": PUMP.encode(),
        "manuals/pump.pdf": pdf(["The relief valve opens at 45 bar."]),
        "docs/architecture.md": b"Vectors are stored in SQLite.",
        "notes/assets.csv": b"Tag,Type,Site\n1,Laptop,Leeds\n2,Laptop,Leeds\n",
        "policies/travel.md": b"The hotel limit is 120 euros a night.",
        "minutes/2026-10-05.md": b"# Ops meeting\n\nWe decided to replace the pump in May.",
        "invoices/roof.pdf": pdf(["Thackwell Roofing. Total: 940.00 GBP, due on 2 March 2031."]),
        "report.pdf": pdf(["Signed by the site manager."]),
        "questions.txt": b"Who designed the Aquila pump?\n",
    }
    desk = tmp_path / "desk"
    for name, content in files.items():
        (desk / name).parent.mkdir(parents=True, exist_ok=True)
        (desk / name).write_bytes(content)
    for shipped in ("tests/quality/reading/docs", "docs/sets/tables/docs", "docs/sets/invoices/docs"):
        shutil.copytree(ROOT / shipped, desk / shipped)
    monkeypatch.chdir(desk)
    monkeypatch.setenv("HOME", str(desk))
    return desk


def run_python(code):
    names = {}
    exec(code, names)
    return names


def test_python(desk, script, capsys):
    script.rewrites = "What is the weight of the KP-300?"
    first, follow_up, streamed, _ = blocks("docs/python.md", "python")
    # The follow-up goes on inside the first example's `with`.
    names = run_python(first + re.sub(r"(?m)^(?=.)", "    ", follow_up))
    assert str(desk / "manuals" / "pump.md") in capsys.readouterr().out
    assert names["result"].answer == script.says
    assert "KP-300" in names["second"].question
    answer = run_python(streamed)["result"].answer
    assert "Close the outlet valve" in answer
    assert "Close the outlet valve" in capsys.readouterr().out


def test_langchain(pump, script):
    pytest.importorskip("langchain_core")
    names = run_python(blocks("docs/python.md", "python")[-1])
    assert "40 bar" in names["passages"][0].page_content
    assert names["reply"].response_metadata["citations"][0]["path"] == str(pump)


def test_the_openai_client(web, pump, capsys):  # noqa: F811
    [code] = blocks("docs/server.md", "python")
    names = run_python(code.replace("http://127.0.0.1:8080", str(web.base_url).rstrip("/")))
    names["client"].close()
    assert pump.name in capsys.readouterr().out


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "toml")], ids=lambda page: page.name)
def test_settings(page, pump, cli, home):
    for block in blocks(page, "toml"):
        (home / "config.toml").write_text(block)
        assert cli("query", "pump", "--json").json["hits"]


@pytest.mark.parametrize("page", list(filter(shell_lines, PAGES)), ids=lambda page: page.name)
def test_every_command_parses(page):
    for name, *words in (call for line in shell_lines(page) for call in ragctl_calls(line)):
        command = app.commands(only=name).commands[name]
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context(name, words)


@pytest.mark.skipif(sys.platform == "win32" or not shutil.which("jq"), reason="they are for bash, with jq")
@pytest.mark.parametrize("page", list(filter(runnable_lines, PAGES)), ids=lambda page: page.name)
def test_commands(page, desk, cli):
    assert cli("index", desk).code == cli("index", desk / "policies", "--collection", "legal").code == 0
    # Random models may well decline, which is exit 1.
    prelude = f'set -o pipefail; ragctl() {{ {shlex.join(RAGCTL)} "$@" || [ $? = 1 ]; }}; '
    for line in runnable_lines(page):
        line = line.rpartition(".venv/bin/")[2].replace("/srv/", "~/")  # it is installed already
        environment = os.environ | {"PYTHONPATH": str(ROOT)}
        done = subprocess.run(
            ["bash", "-c", prelude + line], env=environment, capture_output=True, text=True, timeout=120
        )
        assert done.returncode == 0, f"{line}\n{done.stderr}"
        assert "Traceback" not in done.stderr
        assert done.stdout or "--quiet" in line or " > " in line, line
