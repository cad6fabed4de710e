"""The machine and settings that a benchmark ran under."""

import platform
from contextlib import suppress
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

from ragctl.bench.report import Report, Value
from ragctl.config import Settings
from ragctl.contract import VERSION


def with_conditions(report: Report, settings: Settings) -> Report:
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
