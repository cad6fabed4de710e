"""Each help ends with examples that parse, and names complete."""

import shlex
import subprocess
import sys

import pytest

from ragctl.cli import app
from ragctl.cli.examples import EXAMPLES


def paths(command, path="ragctl"):
    yield path
    for name, child in getattr(command, "commands", {}).items():
        yield from paths(child, f"{path} {name}")


@pytest.mark.parametrize("path", list(paths(app.commands())))
def test_the_help_ends_with_examples_that_parse(cli, path):
    examples = cli(*path.split()[1:], "--help").out.rpartition("Examples:\n")[2].splitlines()
    assert [example.strip() for example in examples] == list(EXAMPLES[path])
    assert len(examples) in (2, 3)
    for example in examples:
        assert len(example) <= 80
        line = example.rpartition("| ")[2].partition(" <")[0].strip()
        assert line.startswith(path)
        _, *words = shlex.split(line)
        command = app.commands(only=words[0])
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        command.make_context(path, words)


def test_the_list_of_commands_is_their_own_and_imports_none(cli):
    assert cli().out == cli("--help").out  # with no argument, every command is built
    script = "import sys; from ragctl.cli.app import run; run(['--help']); print(*sys.modules)"
    imported = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout.split()
    assert "ragctl.cli.app" in imported
    assert {"ragctl.cli.ask", "ragctl.contract.results", "ragctl.api"}.isdisjoint(imported)


@pytest.fixture
def complete(cli, monkeypatch, capsys):
    def complete(line):
        monkeypatch.setenv("_RAGCTL_COMPLETE", "complete_bash")
        monkeypatch.setenv("COMP_WORDS", line)
        monkeypatch.setenv("COMP_CWORD", str(line.count(" ")))
        with pytest.raises(SystemExit):
            cli()
        return capsys.readouterr().out.split()

    return complete


def test_names_complete(home, complete):
    for name in ("hr", "handbooks", "legal"):
        (home / "indexes" / name).mkdir(parents=True)
    assert complete("ragctl ask --collection h") == ["handbooks", "hr"]
    assert complete("ragctl ask --model ") == ["granite-3.3-2b"]
    assert complete("ragctl index --embedder o") == ["other-embedder"]
    assert "SmolLM2-1.7B" in complete("ragctl build-model Smol")
    (home / "config.toml").write_text("not toml")
    assert complete("ragctl ask --collection ") == complete("ragctl ask --model ") == []
