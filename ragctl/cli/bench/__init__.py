"""`ragctl bench`. Each command imports its benchmark when it runs."""

import typer

from ragctl.cli.bench.quality import calibrate, fields, pipeline, qa, retrieval
from ragctl.cli.bench.speed import embed, generate, latency, load, scale

bench = typer.Typer(
    rich_markup_mode=None, add_completion=False, help="Measure quality and speed on this machine."
)
for _command in (retrieval, qa, fields, calibrate, pipeline, generate, embed, latency, scale, load):
    bench.command()(_command)
