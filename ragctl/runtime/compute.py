"""The hardware that a model may use."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Compute:
    threads: int
    provider: str = "cpu"  # or "auto", which `placement` settles for each model
