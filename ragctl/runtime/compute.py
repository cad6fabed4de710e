"""The hardware that a model may use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Compute:
    threads: int
    provider: str = "cpu"  # or "auto", which `placement` settles for each model
    # The model will run only a few times, so a quick load counts for more than quick runs.
    is_brief: bool = False
