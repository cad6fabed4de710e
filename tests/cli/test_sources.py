"""How a source is shown on a terminal, and opened."""

import json
import re
import shlex
import sys
import webbrowser

import pytest
import typer

from ragctl.cli import opening
from ragctl.text.highlight import shared_runs
from tests import documents

QUESTION = "At what pressure does the Aquila pump run?"
MARKED = re.compile(r"\x1b\[33m\x1b\[1m(.*?)\x1b\[0m")
LINK = re.compile(r"\x1b\]8;;(file://[^/]*)([^\x1b]+)\x1b\\")


@pytest.fixture
def terminal(capsys, monkeypatch):
    monkeypatch.setattr(type(sys.stdout), "isatty", lambda stream: True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)


@pytest.fixture
def find(cli, docs):
    def find(*arguments):
        cli("index", docs, "--keyword-only")
        return cli("query", *arguments, "--mode", "keyword", "-k", 1)

    return find


@pytest.fixture
def desktop(monkeypatch):
    """What a browser, or the system, was given to open."""
    opened = []
    for name in ("VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(webbrowser, "open", lambda uri: opened.append(uri) or True)
    monkeypatch.setattr(typer, "launch", lambda path, locate: opened.append((path, locate)))
    return opened


def test_a_source_is_a_hyperlink_only_on_a_terminal(put, find, request, monkeypatch):
    path = put("a b;c.pdf", documents.pdf(["Nothing here.", "The seal is green."]))
    assert "\x1b" not in find("seal").out
    request.getfixturevalue("terminal")
    assert LINK.search(find("seal").out)[2] == path.as_uri().removeprefix("file://") + "#page=2"
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in find("seal").out


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such names")
def test_a_name_cannot_end_its_hyperlink(put, find, terminal):
    put("a\x1b]0;title\x07.txt", "The seal is green.")
    out = find("seal").out
    assert LINK.search(out)[2].endswith("/a%1B%5D0%3Btitle%07.txt")
    assert "\x07" not in out


def test_a_workbook_is_cited_by_sheet_and_row(put, find):
    sheets = {"Notes": [["Ask Ingrid."]], "Prices": [["Part", "Price"], ["Valve", 12], ["Seal", 4]]}
    path = put("parts.xlsx", documents.xlsx(sheets))
    assert find("seal").out.splitlines()[0] == f"{path}  sheet Prices, row 3"
    assert "page" not in find("Ingrid").out.splitlines()[0].removeprefix(str(path))


def test_sentences_quoted_from_one_page_share_a_line(put, cli):
    facts = ["The seal is replaced every 4,000 hours.", "The casing bolts are tightened to 24 Nm."]
    path = put("care.pdf", documents.pdf([" ".join(facts)]))
    assert cli("summarize", path).out.endswith(f"\n\n[1][2] {path}  page 1\n")


def test_the_answers_words_are_marked_in_the_quote(pump, script, cli, terminal):
    assert MARKED.findall(cli("ask", QUESTION, "--extractive").out) == ["40 bar"]
    (citation,) = cli("ask", QUESTION, "--extractive", "--json").json["citations"]
    assert [citation["quote"][start:end] for start, end in citation["highlights"]] == ["40 bar"]


@pytest.mark.parametrize(
    ("answer", "marked"),
    [
        ("1.5 mm", ["1.5 mm"]),
        ("The seals leak past 40 bar.", ["Past 40 bar", "the seal leaks"]),
        ("It is 5.", []),
        ("Yes.", []),
        ("Past 40 bar the seal leaks, so set the gap to 1.5 mm.", []),
    ],
)
def test_shared_runs(answer, marked):
    quote = "Past 40 bar the seal leaks, so set the gap to 1.5 mm."
    found = " ".join(quote[start:end] for start, end in shared_runs(answer, quote))
    assert found == " ".join(marked)


def test_text_opens_in_the_editor_at_its_line(pump, script, cli, tmp_path, monkeypatch):
    log = tmp_path / "arguments"
    program = f"import json, sys; open({str(log)!r}, 'w').write(json.dumps(sys.argv[1:]))"
    (tmp_path / "editor.py").write_text(program)
    monkeypatch.setenv("VISUAL", f'"{sys.executable}" "{tmp_path / "editor.py"}"')
    assert cli("ask", QUESTION, "--open").code == 0
    assert json.loads(log.read_text()) == ["+5", str(pump)]
    log.unlink()
    assert cli("ask", "What is the capital of France?", "--open").code == 1
    assert not log.exists()


@pytest.mark.parametrize(
    ("editor", "expected"),
    [("code --wait", "code --wait --goto PATH:3"), ("hx", "hx PATH:3"), ("nano", "nano +3 PATH")],
)
def test_each_editor_is_told_the_line_in_its_own_way(put, find, monkeypatch, editor, expected):
    path, calls = put("a {line} $(b).txt", "\n\nThe seal is green."), []
    monkeypatch.setenv("VISUAL", editor)
    monkeypatch.setattr(opening.shutil, "which", lambda name: name)
    monkeypatch.setattr(opening.subprocess, "call", lambda command, **_: calls.append(command))
    find("seal", "--open")
    assert calls == [[word.replace("PATH", str(path)) for word in shlex.split(expected)]]


def test_a_pdf_opens_at_its_page_and_a_script_is_never_run(put, find, desktop):
    pdf = put("a.pdf", documents.pdf(["Nothing here.", "The seal is green."]))
    word, script = put("a.docx", documents.docx(["The valve is red."])), put("a.bat", "echo hose")
    for text in ("seal", "valve", "hose"):
        find(text, "--open")
    assert desktop == [f"{pdf.as_uri()}#page=2", (str(word), False), (str(script), True)]


def test_a_source_that_cannot_be_opened_earns_a_warning(put, find, cli, desktop, monkeypatch):
    path = put("a.txt", "The seal is green.")
    monkeypatch.setenv("EDITOR", "no-such-editor")
    outcome = find("seal", "--open")
    assert (outcome.code, "no-such-editor, is not on the PATH" in outcome.err) == (0, True)
    path.unlink()
    assert f"warning: Cannot open {path}" in cli("query", "seal", "--mode", "keyword", "--open").err
