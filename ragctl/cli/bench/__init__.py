"""`ragctl bench`. Each command imports its benchmark when it runs."""

import typer

from ragctl.cli.bench.quality import calibrate, fields, qa, retrieval
from ragctl.cli.bench.speed import embed, generate, latency, load

bench = typer.Typer(
    rich_markup_mode=None, add_completion=False, help="Measure quality and speed on this machine."
)
for _command in (retrieval, qa, fields, calibrate, generate, embed, latency, load):
    bench.command()(_command)
