"""Checks the CPU, the memory, the runtime packages and the providers."""

import math
import os
import platform
from collections.abc import Iterator
from importlib import import_module

from ragctl.config import Settings
from ragctl.contract.health import ABSENT, BROKEN, OK, WARNING, Check
from ragctl.host.capacity import cpu_quota, usable_memory
from ragctl.host.cxx_runtime import require_sound_cxx_runtime
from ragctl.runtime.providers.catalogue import AUTO, CPU, PROVIDERS
from ragctl.runtime.providers.hardware import OLDEST_SUPPORTED, is_outdated, runtime_wheels, vector_features
from ragctl.runtime.providers.placement import best_provider

_ASK_BYTES = 4_000_000_000  # what a read answer with the default models needs


def check_machine(settings: Settings) -> Iterator[Check]:
    features = vector_features()
    cpu = f"{platform.machine()}, using {settings.threads} of {os.cpu_count()} threads; {' '.join(features)}"
    remedy = "Without AVX2 answers are slow: use `ask --effort quick`. In a VM, pass the host's CPU through."
    yield _machine_check("cpu", cpu, remedy, warn="SSE42" in features and "AVX2" not in features)
    if quota := cpu_quota():
        detail, enough = f"a control group allows {quota:g} of the cores", math.ceil(quota)
        remedy = f"More threads than that only wait for each other: use --threads {enough}."
        yield _machine_check("cpu quota", detail, remedy, warn=settings.threads > enough)
    memory = usable_memory()
    detail = f"{memory.available / 1e9:.1f} GB free of {memory.total / 1e9:.1f} GB"
    remedy = "A read answer needs about 4 GB. With less there are only quick ones, which need 1.2 GB."
    yield _machine_check("memory", detail, remedy, warn=memory.available < _ASK_BYTES)


def _machine_check(subject: str, detail: str, remedy: str, *, warn: bool) -> Check:
    return Check("machine", subject, WARNING if warn else OK, detail, remedy if warn else "")


def check_packages() -> Iterator[Check]:
    require_sound_cxx_runtime()
    for family, wheels in runtime_wheels().items():
        listed = ", ".join(f"{wheel} {version}" for wheel, version in wheels.items())
        reinstall = (
            f"Run `pip uninstall {' '.join(wheels) or family}`, then install only the one that you want."
        )
        try:
            import_module(family.replace("-", "_"))
        except (ImportError, OSError) as error:
            yield Check("packages", family, BROKEN, f"It does not load: {error}", reinstall)
            continue
        if len(wheels) > 1:
            yield Check("packages", family, WARNING, f"{listed} overwrite each other's files", reinstall)
        elif any(is_outdated(family, version) for version in wheels.values()):
            detail = f"{listed} is older than {OLDEST_SUPPORTED[family]}, the oldest that ragctl supports"
            remedy = "Upgrade it if there is a newer one. If a model fails, go back to the CPU's wheels."
            yield Check("packages", family, WARNING, detail, remedy)
        else:
            yield Check("packages", family, OK, listed or "not from a known wheel")


def check_providers(requested: str) -> Iterator[Check]:
    from ragctl.runtime.providers.devices import Device, probe

    for name, provider in PROVIDERS.items():
        found = probe(provider)
        if isinstance(found, Device) and provider.unsupported:
            yield Check(
                "providers", name, WARNING, "not supported, so models run on the CPU", provider.remedy
            )
        elif isinstance(found, Device):
            emulated = ", so auto passes it over" if found.kind == "CPU" and name != CPU else ""
            yield Check("providers", name, OK, f"computes on the {found}{emulated}")
        else:
            verdict = BROKEN if name == requested else WARNING if provider.is_added else ABSENT
            detail = "not supported" if provider.unsupported else found.removeprefix("it is ")
            yield Check("providers", name, verdict, detail, provider.remedy)
    yield Check("providers", AUTO, OK, f"takes {best_provider().provider}")
