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
Model = Annotated[
    str | None,
    Option("--model", metavar="NAME", help="The generator.", autocompletion=completion.models("generator")),
]
MaxTokens = Annotated[int, Option("--max-tokens", metavar="N", help="The most tokens of an answer.")]
ContextTokens = Annotated[
    int | None,
    Option("--context-tokens", metavar="N", help="The most tokens of evidence to read; 1000 by default."),
]
Retrieval = Annotated[
    requests.Retrieval, Option("--retrieval", help="When to search for what the evidence points to.")
]
Interval = Annotated[
    int | None,
    Option("--interval", metavar="N", help="Also search every N tokens, with the answer's latest words."),
]
Staleness = Annotated[
    int | None,
    Option(
        "--staleness", metavar="N", help="Tokens decoded while a retrieval runs; the interval by default."
    ),
]
Budget = Annotated[
    float | None,
    Option("--budget", metavar="SECONDS", help="Read less, or not at all, to answer within this time."),
]
Extractive = Annotated[bool, Option("--extractive", help="As --effort quick, but a fact is given bare.")]
Hops = Annotated[int, Option("--hops", metavar="1|2", help="With 2, search again from the first evidence.")]
MinConfidence = Annotated[
    float | None,
    Option(
        "--min-confidence",
        metavar="P",
        help="Decline below this confidence, from 0 to 1; otherwise set by the models.",
    ),
]
Stats = Annotated[bool, Option("--stats", help="Draw a timeline of the stages on stderr.")]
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
