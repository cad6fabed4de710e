"""The flags that several commands share, defined once."""

import os
from typing import Annotated

from typer import Option

from ragctl.cli import completion
from ragctl.contract import requests

Json = Annotated[bool, Option("--json", help="Print one JSON object, on failure too.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print only results, warnings and errors.")]
Index = Annotated[
    str | None,
    Option("--index", metavar="DIR|URL", help="The index folder, or a postgresql:// or http:// URL to read."),
]
Collection = Annotated[
    list[str] | None,
    Option(
        "--collection",
        metavar="NAME",
        help="A named index in the home.",
        autocompletion=completion.collections,
    ),
]
Threads = Annotated[
    int | None, Option("--threads", metavar="N", help="Cores to use; all physical ones by default.")
]
Provider = Annotated[
    str | None,
    Option("--provider", metavar="P", help="auto, cpu, cuda, dml, openvino, qnn, coreml or webgpu."),
]
Offline = Annotated[bool | None, Option("--offline", help="Never download a model.")]
PathFilter = Annotated[
    list[str] | None,
    Option(
        "--path", metavar="GLOB", help="Only files in this folder, or matching this .gitignore-style pattern."
    ),
]
Since = Annotated[
    str | None,
    Option(
        "--since", metavar="DATE", help="Only documents of this date or later: 2026, 2026-05 or 2026-05-12."
    ),
]
Until = Annotated[
    str | None, Option("--until", metavar="DATE", help="Only documents of this date or earlier.")
]
Effort = Annotated[
    requests.Effort | None,
    Option("--effort", help="quick only quotes; read always has the generator read; auto reads unless sure."),
]
Open = Annotated[bool, Option("--open", help="Open the first source at its page or line.")]
StdinName = Annotated[
    str | None,
    Option(
        "--stdin-name", metavar="NAME", help="The file name of a piped document, if its format is misread."
    ),
]
Batch = Annotated[
    str | None,
    Option(
        "--batch",
        metavar="FILE",
        help="Take one a line from FILE (- for stdin); print a JSON object for each.",
    ),
]


def path_filter(given: list[str] | None) -> tuple[str, ...]:
    """A value that names something on disk selects that, as well as what it matches as a pattern."""
    values = [os.path.expanduser(value) for value in given or ()]
    return (*values, *(os.path.abspath(value) for value in values if os.path.exists(value)))
