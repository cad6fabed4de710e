"""Writes docs/cli.md and completions/ from the commands themselves. A test fails if they fall behind."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer.completion import get_completion_script

from ragctl.cli.app import commands

ROOT = Path(__file__).resolve().parents[2]
SHELLS = {"bash": "ragctl.bash", "zsh": "_ragctl", "fish": "ragctl.fish", "powershell": "ragctl.ps1"}
SHARED = ("--json", "--quiet", "--index", "--threads", "--provider", "--offline")
PYTHON_TYPE = re.compile(r" <(str|path|list\[(str|Path)\])>")
INTRODUCTION = """# Command reference

`docs/scripts/generate.py` writes this page from the commands. [Scripting](scripting.md) covers exit codes, JSON
and shell completion, and [Settings](settings.md) the environment and `config.toml`.

Options follow the command's name. `--` ends them, so a query may start with a dash. An option that takes a
GLOB or a list may be given more than once.

## Shared options
"""


def leaves(command: Any, name: str = "ragctl") -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for child_name, child in getattr(command, "commands", {}).items():
        yield from leaves(child, f"{name} {child_name}")


def table(command: Any, parameters: list[Any]) -> str:
    context = command.context_class(command)
    records = [[cell.replace("|", r"\|") for cell in p.get_help_record(context)] for p in parameters]
    rows = "".join(
        f"| `{PYTHON_TYPE.sub('', usage)}` | {' '.join(meaning.split())} |\n" for usage, meaning in records
    )
    return f"\n| option | meaning |\n| --- | --- |\n{rows}" if rows else ""


def reference() -> str:
    found = dict(leaves(commands()))
    ask = found["ragctl ask"]
    page = INTRODUCTION + table(ask, [p for p in ask.params if p.opts[0] in SHARED])
    for name, command in found.items():
        shared = ", ".join(f"`{p.opts[0]}`" for p in command.params if p.opts[0] in SHARED)
        page += f"\n## {name}\n\n{command.help} Shared options: {shared}.\n"
        page += table(command, [p for p in command.params if p.opts[0] not in SHARED])
    return page


def generated() -> dict[Path, str]:
    scripts = {
        ROOT / "completions" / file: get_completion_script(
            prog_name="ragctl", complete_var="_RAGCTL_COMPLETE", shell=shell
        )
        + "\n"
        for shell, file in SHELLS.items()
    }
    return {ROOT / "docs" / "cli.md": reference(), **scripts}


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text, "utf-8", newline="\n")
