"""The limits that Linux's control groups, of version 1 or 2, put on this process.

Containers and systemd units are limited this way, while the usual calls go on describing the whole machine.
A group is bound by its ancestors' limits too.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

PROCESS = Path("/proc/self")


class Memory(NamedTuple):
    total: int
    available: int


def cpu_limits() -> Iterator[float]:
    """In cores, for each group that has a quota."""
    for group, is_v2 in _groups("cpu"):
        files = ("cpu.max",) if is_v2 else ("cpu.cfs_quota_us", "cpu.cfs_period_us")
        with suppress(OSError, ValueError):  # no quota is no file, "max", or in version 1 a negative one
            quota, period = (int(word) for name in files for word in (group / name).read_text().split())
            if quota > 0:
                yield quota / period


def memory_limits() -> Iterator[Memory]:
    """For each group that has a limit. Version 1 writes none as a number beyond any machine's memory."""
    for group, is_v2 in _groups("memory"):
        files = (
            ("memory.max", "memory.current") if is_v2 else ("memory.limit_in_bytes", "memory.usage_in_bytes")
        )
        with suppress(OSError, ValueError):
            limit, used = (int((group / name).read_text()) for name in files)
            yield Memory(limit, max(0, limit - used + _cached(group, "" if is_v2 else "total_")))


def _cached(group: Path, prefix: str) -> int:
    """Cached files count as used, but the kernel gives them up on demand."""
    try:
        counts = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
    except OSError:
        return 0
    return sum(int(counts.get(prefix + kind, 0)) for kind in ("active_file", "inactive_file"))


def _groups(controller: str) -> Iterator[tuple[Path, bool]]:
    """The folders of this process's group and of the ancestors that it can see, and whether each is of version 2."""
    own: dict[str, str] = {}  # by controller; version 2 names none
    for line in _lines("cgroup"):
        _, controllers, path = line.split(":", 2)
        own |= dict.fromkeys(controllers.split(","), path)
    for line in _lines("mountinfo"):
        _, _, _, root, mount_point, *_, kind, _, options = line.split(" ")
        is_v2 = kind == "cgroup2"
        if not (is_v2 or (kind == "cgroup" and controller in options.split(","))):
            continue
        # A container may mount its own group alone, while the process is told the host's path to it.
        group = Path(own.get("" if is_v2 else controller, ""))
        if group.is_relative_to(root) and ".." not in (below := group.relative_to(root)).parts:
            yield from ((mount_point / folder, is_v2) for folder in (below, *below.parents))


def _lines(name: str) -> list[str]:
    try:
        return [os.fsdecode(line) for line in (PROCESS / name).read_bytes().split(b"\n") if line]
    except OSError:  # not Linux
        return []
