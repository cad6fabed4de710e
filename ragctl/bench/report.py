"""The shape of every benchmark's result: a table, and the conditions it was measured under."""

import platform
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from ragctl import config
from ragctl.contract import VERSION

Value = str | int | float | bool | None


@dataclass(frozen=True)
class Report:
    benchmark: str
    rows: list[dict[str, Value]]  # a column's name carries its unit: `prefill_tok_s`, `p95_s`, `peak_mb`
    conditions: dict[str, Value] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def with_conditions(report: Report, settings: config.Settings) -> Report:
    from importlib.metadata import version

    conditions: dict[str, Value] = {
        "cpu": _cpu_name(),
        "threads": settings.threads,
        "provider": settings.provider,
        "ragctl": VERSION,
        "onnxruntime": version("onnxruntime"),
    }
    return replace(report, conditions=conditions | report.conditions)


def _cpu_name() -> str:
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
