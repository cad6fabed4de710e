"""Finds models, builds a missing default, and keeps what has been loaded."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, TypeVar

from ragctl import models
from ragctl.config import Settings
from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.events import Notice, Stream
from ragctl.contract.requests import BuildRequest
from ragctl.contract.results import ModelsResult, ModelStatus
from ragctl.models import CATALOGUE, DEFAULTS, PRECISIONS, Model, Role

_Loaded = TypeVar("_Loaded")


class ModelCache:
    """Loads each thing once, however many threads ask for it at the same time."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._slots: dict[Hashable, tuple[Hashable, Future[Any]]] = {}

    def get(self, key: Hashable, load: Callable[[], _Loaded], version: Hashable = None) -> _Loaded:
        """What `load` returned for this key. Another `version` replaces it, as when a model is built again."""
        with self._lock:
            slot = self._slots.get(key)
            is_mine = slot is None or slot[0] != version
            if slot is None or is_mine:
                slot = self._slots[key] = version, Future()
        if is_mine:
            try:
                slot[1].set_result(load())
            except BaseException as error:
                with self._lock:
                    self._slots.pop(key, None)
                slot[1].set_exception(error)
        loaded: _Loaded = slot[1].result()
        return loaded

    def clear(self) -> None:
        with self._lock:
            self._slots.clear()


def require(settings: Settings, role: Role, name: str | None) -> Stream[Model]:
    """The installed model of that name. A missing default is built, unless that means going online unasked."""
    name = name or DEFAULTS[role]
    model = models.find(settings.models, name)
    if model is None:
        entry = models.catalogue_entry(name)
        if settings.offline or entry is None or entry.name != DEFAULTS[role]:
            where = (
                "on a machine with a network, and copy the models folder here"
                if settings.offline
                else "first"
            )
            raise RefusedError(
                "model_missing",
                f"The {role} {name} is not in {settings.models}.",
                f"Run `ragctl build-model {name}` {where}.",
            )
        yield Notice(f"Preparing the default {role}, {name}. This happens once.")
        model = yield from _build(settings, name, BuildRequest(role=role))
    if model.manifest.role is not role:
        raise InputError(
            "wrong_role",
            f"{name} is built as the role {model.manifest.role}, not {role}.",
            "`ragctl build-model --list` shows each model's role.",
        )
    return model


def build_models(settings: Settings, request: BuildRequest) -> Stream[ModelsResult]:
    for flag, value, choices in (
        ("--role", request.role, list(Role)),
        ("--precision", request.precision, PRECISIONS),
    ):
        if value is not None and value not in choices:
            raise InputError("bad_option", f"{flag} is {value}.", f"Choose from: {', '.join(choices)}.")
    sources = request.models or [name for role, name in DEFAULTS.items() if request.role in (None, role)]
    if request.name and len(sources) != 1:
        raise InputError("bad_option", "--as names one model.", "Give exactly one MODEL with it.")
    built = []
    for source in sources:
        built.append(_status((yield from _build(settings, source, request))))
    return ModelsResult(built)


def list_models(settings: Settings) -> ModelsResult:
    built = {model.manifest.name: _status(model) for model in models.installed(settings.models)}
    known = {
        name: ModelStatus(name, entry.role, entry.source, built=False, default=name in DEFAULTS.values())
        for name, entry in CATALOGUE.items()
    }
    return ModelsResult(list((known | built).values()))


def _build(settings: Settings, source: str, request: BuildRequest) -> Stream[Model]:
    from ragctl.build import build_model

    return build_model(
        source,
        settings.models,
        role=Role(request.role) if request.role else None,
        precision=request.precision,
        name=request.name,
        paged_attention=request.paged_attention,
        provider=settings.provider,
        offline=settings.offline,
        threads=settings.threads,
    )


def _status(model: Model) -> ModelStatus:
    manifest = model.manifest
    default = manifest.name in DEFAULTS.values()
    return ModelStatus(
        manifest.name, manifest.role, manifest.source, True, default, manifest.precision, str(model.path)
    )
