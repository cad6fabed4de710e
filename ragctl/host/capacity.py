"""How many cores and how much memory this process may use. In a container that is less than the machine has."""

import math
import os

from ragctl.host import cgroups
from ragctl.host.cgroups import Memory


def cpu_quota() -> float | None:
    """In cores, if there is one."""
    return min(cgroups.cpu_limits(), default=None)


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if quota := cpu_quota():
        cores = min(cores, math.ceil(quota))
    if cores <= 2:
        return cores
    import psutil

    # Two hardware threads of one core share its vector units, so the second only adds contention.
    return min(cores, psutil.cpu_count(logical=False) or cores)


def usable_memory() -> Memory:
    import psutil

    machine = psutil.virtual_memory()
    bounds = [Memory(machine.total, machine.available), *cgroups.memory_limits()]
    return Memory(min(bound.total for bound in bounds), min(bound.available for bound in bounds))
