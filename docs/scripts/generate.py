"""Writes docs/cli.md and completions/ from the commands themselves. A test fails if they fall behind."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from typer.completion import get_completion_script

from ragctl.cli.app import commands

ROOT = Path(__file__).resolve().parents[2]
SHELLS = {"bash": "ragctl.bash", "zsh": "_ragctl", "fish": "ragctl.fish", "powershell": "ragctl.ps1"}
PYTHON_TYPE = re.compile(r" <(str|path|list\[(str|Path)\])>")
INTRODUCTION = """# Command reference

`docs/scripts/generate.py` writes this page from the commands.

Options follow the command's name. `--` ends them, so a query may start with a dash. An option that takes a
GLOB or a list may be given more than once. `ragctl bench --help` has the [benchmarks](benchmarks.md).

## Shared options

Every command takes {everywhere}. Each names the others that it takes.
"""


def leaves(command: Any, name: str = "ragctl") -> Iterator[tuple[str, Any]]:
    if not hasattr(command, "commands"):
        yield name, command
    for child_name, child in getattr(command, "commands", {}).items():
        yield from leaves(child, f"{name} {child_name}")


def rows(command: Any) -> list[tuple[str, str]]:
    """Each parameter's flag, and its row of a table."""
    context, found = command.context_class(command), []
    for parameter in command.params:
        usage, meaning = (cell.replace("|", r"\|") for cell in parameter.get_help_record(context))
        found.append(
            (parameter.opts[0], f"| `{PYTHON_TYPE.sub('', usage)}` | {' '.join(meaning.split())} |\n")
        )
    return found


def table(lines: list[str]) -> str:
    return f"\n| option | meaning |\n| --- | --- |\n{''.join(lines)}" if lines else ""


def flags(some: list[tuple[str, str]]) -> str:
    return ", ".join(f"`{flag}`" for flag, _ in some)


def reference() -> str:
    found = {name: command for name, command in leaves(commands()) if not name.startswith("ragctl bench")}
    uses = Counter(row for command in found.values() for row in rows(command) if row[0].startswith("-"))
    commonest = {flag: line for (flag, line), count in reversed(uses.most_common()) if count > 1}
    shared = [row for row in uses if row in commonest.items()]
    everywhere = [row for row in shared if uses[row] == len(found)]
    page = INTRODUCTION.format(everywhere=flags(everywhere)) + table([line for _, line in shared])
    for name, command in found.items():
        others = flags([row for row in rows(command) if row in shared and row not in everywhere])
        page += f"\n## {name}\n\n{command.help}" + f" Shared options: {others}." * bool(others) + "\n"
        page += table([row[1] for row in rows(command) if row not in shared])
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
