"""Finds the judge and the generator. Either may be out of reach, and then the user is told what that costs."""

from dataclasses import replace
from functools import partial

from ragctl import models
from ragctl.answer.generator import Generator
from ragctl.answer.judging import Judging, WithJudge, WithoutJudge
from ragctl.contract.errors import RefusedError
from ragctl.contract.events import Notice, Stream
from ragctl.contract.requests import Effort
from ragctl.contract.timeline import Timeline
from ragctl.host.capacity import usable_memory
from ragctl.models import DEFAULTS, Model, Role
from ragctl.runtime.providers.catalogue import CPU
from ragctl.service.resources import Resources

_CANNOT_BE_HAD = ("model_missing", "download_failed", "build_failed")
_BYTES_BESIDE = 1_000_000_000  # the generator's KV cache, and the other models
_ONLY_QUICK = "only plain look-ups in English are answered"


def find_judge(service: Resources) -> Stream[tuple[Model | None, Judging]]:
    judge = yield from _default_if_possible(service, Role.JUDGE, "quick answers rest on the search alone")
    return judge, WithJudge(partial(service.loaded.judge, judge)) if judge else WithoutJudge()


def find_generator(service: Resources, effort: Effort, name: str | None = None) -> Stream[Model | None]:
    """One that was chosen by name, or that must read, is there or is an error."""
    if effort == Effort.QUICK:
        return None
    if effort == Effort.READ or name or service.settings.generator:
        return (yield from service.model(Role.GENERATOR, name))
    built = models.find(service.settings.models, DEFAULTS[Role.GENERATOR])
    if not (built and service.loaded.has_engine(built)) and (lack := _want_of_memory(built)):
        yield Notice(f"{lack}, so {_ONLY_QUICK}. `--effort quick` does without this warning.", warning=True)
        return None
    return (yield from _default_if_possible(service, Role.GENERATOR, _ONLY_QUICK))


def generator_of(service: Resources, model: Model, timeline: Timeline, *, batched: bool = True) -> Generator:
    chat, engine = partial(service.loaded.chat, model), partial(service.loaded.engine, model)
    return Generator(chat, engine, service.pool, timeline, batched=batched)


def any_generator(service: Resources) -> Stream[Model]:
    """For plain chat, where an older generator will do while the default cannot be had."""
    settings = service.settings
    if (
        settings.offline
        and not settings.generator
        and not models.find(settings.models, service.generator_name())
    ):
        for model in models.installed(settings.models):
            if model.manifest.role is Role.GENERATOR:
                return model
    return (yield from service.model(Role.GENERATOR))


def _default_if_possible(service: Resources, role: Role, otherwise: str) -> Stream[Model | None]:
    settings = service.settings
    # One failed download is enough: a batch or a server would wait for it again at every question.
    finder = service.under(replace(settings, offline=True)) if role in service.given_up else service
    try:
        return (yield from finder.model(role))
    except RefusedError as error:
        if error.code not in _CANNOT_BE_HAD or getattr(settings, role):
            raise
        if error.code != "model_missing":
            service.given_up.add(role)
            yield Notice(error.message, warning=True)
    yield Notice(
        f"The {role} is missing, so {otherwise}. Run `ragctl build-model {DEFAULTS[role]}` where there is a "
        f"network, and copy it to {settings.models}.",
        warning=True,
    )
    return None


def _want_of_memory(built: Model | None) -> str:
    """What is free matters for loading it, and what the machine has for fetching it at all."""
    memory, entry = usable_memory(), models.CATALOGUE[DEFAULTS[Role.GENERATOR]]
    if built and built.manifest.provider != CPU:
        return ""
    weights = sum(file.stat().st_size for file in built.path.iterdir()) if built else sum(entry.size or ())
    needed, has = weights + _BYTES_BESIDE, memory.available if built else memory.total
    return f"Reading needs {needed / 1e9:.1f} GB of memory, and there is {has / 1e9:.1f} GB" * (has < needed)
