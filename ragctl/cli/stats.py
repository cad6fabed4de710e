"""Draws an answer's timeline: a row for each stage, so that overlap shows as bars above one another."""

import math

from ragctl.cli.terminal import tell
from ragctl.contract.results import AskResult

_WIDTH = 56


def tell_stats(result: AskResult) -> None:
    total = result.timings["total_s"]
    names = list(
        dict.fromkeys(stage.name for stage in sorted(result.timeline, key=lambda stage: stage.start_s))
    )
    indent = max(map(len, names), default=0)
    tell(f"\n{'':{indent}} 0{total:{_WIDTH - 1}.2f} s")
    for name in names:
        cells, seconds = [" "] * _WIDTH, 0.0
        for stage in (stage for stage in result.timeline if stage.name == name):
            first = min(int(stage.start_s / total * _WIDTH), _WIDTH - 1)
            last = min(max(math.ceil(stage.end_s / total * _WIDTH), first + 1), _WIDTH)
            cells[first:last] = "█" * (last - first)
            seconds += stage.end_s - stage.start_s
        tell(f"{name:{indent}} │{''.join(cells)}│ {seconds:.2f} s")
    usage = result.usage
    tell(
        f"tokens: {usage.prompt_tokens} prompt ({usage.cached_tokens} cached), {usage.completion_tokens} generated"
    )
    for record in result.retrievals:
        outcome = "cancelled" if record.cancelled else f"{record.new_evidence} new"
        tell(
            f"retrieval at token {record.at_token}: took {record.seconds:.2f} s, "
            f"waited {record.waited_s:.2f} s, {outcome}"
        )
