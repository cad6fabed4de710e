"""What `--provider auto` means: the best device that works here, and where each built model then runs.

A graph is written for one provider's kernels. On another, most of it would fall to the CPU with a copy at
each crossing, so `auto` runs a model where it was built to run, and otherwise on the CPU.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

from ragctl.contract.errors import RefusedError
from ragctl.models import CATALOGUE, Model
from ragctl.runtime.compute import Compute
from ragctl.runtime.providers.catalogue import AUTO, CPU, PROVIDERS, provider_named

_Loaded = TypeVar("_Loaded")


@dataclass(frozen=True)
class Choice:
    provider: str
    reasons: tuple[str, ...] = ()  # why nothing better was taken


def require_provider(name: str) -> None:
    """Refuse a provider that is unknown, or that cannot compute here."""
    if name not in (AUTO, CPU):
        provider = provider_named(name)
        from ragctl.runtime.providers.devices import find_device

        find_device(provider)


def best_provider() -> Choice:
    """Only what the user installed is tried, so a plain install loads nothing and has nothing to say."""
    reasons: list[str] = []
    for provider in PROVIDERS.values():
        if provider.is_added:
            if not (reason := _why_unusable(provider.name)):
                return Choice(provider.name, tuple(reasons))
            reasons.append(reason)
    return Choice(CPU, tuple(reasons))


def choose_provider(requested: str) -> Choice:
    """The provider to build for."""
    if requested == AUTO:
        return best_provider()
    if provider_named(requested).unsupported:
        return Choice(CPU, (f"Using the CPU. {_why_unusable(requested)}",))
    return Choice(requested)


def place(model: Model, requested: str) -> Choice:
    if requested != AUTO:
        return choose_provider(requested)
    name, built_for = model.manifest.name, model.manifest.provider
    if built_for != CPU:
        reason = _why_unusable(built_for)
        return Choice(CPU, (f"{name} runs on the CPU. {reason}",)) if reason else Choice(built_for)
    best = best_provider()
    if best.provider == CPU:
        return Choice(CPU, tuple(f"Using the CPU. {reason}" for reason in best.reasons))
    advice = f"`{rebuild_command(model, best.provider)}` would move it."
    return Choice(CPU, (f"{name} runs on the CPU, which it was built for. {advice}",))


def rebuild_command(model: Model, provider: str) -> str:
    name = model.manifest.name
    source = name if name in CATALOGUE else f"{model.manifest.source} --as {name}"
    return f"ragctl build-model {source} --provider {provider}"


def load_placed(
    model: Model,
    compute: Compute,
    load: Callable[[Compute], _Loaded],
    tell: Callable[[str], object] = lambda reason: None,
) -> _Loaded:
    """Call `load` with a definite provider. After a failure only `auto` falls back to the CPU, and it tells why."""
    choice = place(model, compute.provider)
    for reason in choice.reasons:
        tell(reason)
    try:
        return load(replace(compute, provider=choice.provider))
    except RefusedError as error:
        if compute.provider != AUTO or error.code != "provider_unavailable" or choice.provider == CPU:
            raise
        tell(f"{model.manifest.name} runs on the CPU. {error.message}")
        return load(replace(compute, provider=CPU))


def _why_unusable(name: str) -> str:
    from ragctl.runtime.providers.devices import find_device

    if name not in PROVIDERS:
        return f"This ragctl does not know the provider {name}."
    if PROVIDERS[name].unsupported:
        return f"The provider {name} is not supported. {PROVIDERS[name].remedy}"
    try:
        device = find_device(PROVIDERS[name])
    except RefusedError as error:
        return error.message
    return f"The provider {name} has no device here but the CPU itself." if device.kind == "CPU" else ""
