"""Draws the docs' plots from benchmark reports. Needs matplotlib.

python docs/scripts/plot.py pipeline REPORT.json    from: python -m experiments pipeline PATH --part delay --json
python docs/scripts/plot.py generate REPORT.json    from: ragctl bench generate --full --peer GGUF --json
"""

import json
import sys
from pathlib import Path
from typing import Any

from matplotlib import pyplot

Rows = list[dict[str, Any]]


def pipeline(rows: Rows) -> None:
    rows = [row for row in rows if "round_trip_s" in row]
    delays = [row["retrieval_share"] for row in rows]
    alone = [row["generator_alone_s"] for row in rows]
    pyplot.figure(figsize=(6, 3.4))
    pyplot.plot(delays, [row["sync_s"] for row in rows], "o-", label="sync")
    pyplot.plot(delays, [row["pipelined_s"] for row in rows], "s-", label="pipelined")
    pyplot.plot(delays, alone, "--", color="grey", label="the generator alone")
    pyplot.xlabel("time spent retrieving, as a multiple of the time spent writing")
    pyplot.ylabel("seconds for 256 tokens")
    pyplot.ylim(0)
    pyplot.legend()


def generate(rows: Rows) -> None:
    _, panels = pyplot.subplots(1, 2, figsize=(8, 3.2))
    for panel, phase in zip(panels, ("prefill", "decode"), strict=True):
        for engine in dict.fromkeys(row["engine"] for row in rows):
            own = [row for row in rows if row["engine"] == engine]
            lengths = [str(row["prompt_tokens"]) for row in own]
            panel.plot(lengths, [row[f"{phase}_tok_s"] for row in own], "o-", label=engine)
        panel.set(title=phase, xlabel="prompt tokens", ylabel="tokens a second", ylim=(0, None))
    panels[0].legend()


if __name__ == "__main__":
    name, report = sys.argv[1:]
    pyplot.rcParams["svg.fonttype"] = "none"
    {"pipeline": pipeline, "generate": generate}[name](json.loads(Path(report).read_bytes())["rows"])
    pyplot.tight_layout()
    pyplot.savefig(Path(__file__).parents[1] / f"{name}.svg", metadata={"Date": None})
