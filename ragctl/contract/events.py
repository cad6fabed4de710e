"""What a running request reports before its result."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int | None
    unit: str


@dataclass(frozen=True)
class Notice:
    """Something to tell the user beside the result. `--quiet` keeps only the warnings."""

    message: str
    warning: bool = False
