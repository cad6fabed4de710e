"""Carries out a `build-model` request: checks its options, and builds each model that it names."""

from ragctl.build.builder import build_model
from ragctl.config import Settings
from ragctl.contract.errors import InputError
from ragctl.contract.events import Stream
from ragctl.contract.requests import BuildRequest
from ragctl.contract.results import ModelsResult
from ragctl.models import DEFAULTS, PRECISIONS, Model, Role
from ragctl.models.resolve import status_of


def build_models(settings: Settings, request: BuildRequest) -> Stream[ModelsResult]:
    for flag, value, choices in (
        ("--role", request.role, list(DEFAULTS)),
        ("--precision", request.precision, PRECISIONS),
    ):
        if value is not None and value not in choices:
            raise InputError("bad_option", f"{flag} is {value}.", f"Choose from: {', '.join(choices)}.")
    roles = [Role(request.role)] if request.role else DEFAULTS
    sources = request.models or [DEFAULTS[role] for role in roles]
    if request.name and len(sources) != 1:
        raise InputError("bad_option", "--as names one model.", "Give exactly one MODEL with it.")
    built = []
    for source in sources:
        built.append(status_of((yield from build_as_requested(settings, source, request))))
    return ModelsResult(built)


def build_as_requested(settings: Settings, source: str, request: BuildRequest) -> Stream[Model]:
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
