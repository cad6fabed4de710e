"""What `doctor` finds."""

from dataclasses import dataclass
from enum import StrEnum


class Verdict(StrEnum):
    OK = "ok"
    ABSENT = "absent"  # optional, or not made yet
    WARNING = "warning"  # ragctl works, but worse than it could
    BROKEN = "broken"  # some command will fail


OK, ABSENT, WARNING, BROKEN = Verdict.OK, Verdict.ABSENT, Verdict.WARNING, Verdict.BROKEN


@dataclass(frozen=True)
class Check:
    area: str  # machine, packages, providers, models or index
    subject: str
    verdict: Verdict
    detail: str
    remedy: str = ""


@dataclass(frozen=True)
class Diagnosis:
    healthy: bool  # nothing is broken
    checks: list[Check]
