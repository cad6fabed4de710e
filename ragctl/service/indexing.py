"""Gives an index run its limits and its embedder."""

from dataclasses import replace
from functools import partial

from ragctl import models
from ragctl.contract.events import Stream
from ragctl.contract.requests import IndexRequest
from ragctl.contract.results import IndexResult
from ragctl.contract.urls import POSTGRES
from ragctl.extract import Limits
from ragctl.ingest.means import Means
from ragctl.ingest.run import IndexRun
from ragctl.models import Model, Role
from ragctl.service.resources import Resources
from ragctl.store.records import EmbedderRecord


def index(service: Resources, request: IndexRequest) -> Stream[IndexResult]:
    url = service.settings.remote
    if not (url and url.startswith(POSTGRES) and request.cluster is not None):
        return index_run(service, request).stream()
    from ragctl.ingest.direct.run import DirectRun

    return DirectRun(request, url, service.settings.redact, _means(service, request)).stream()


def index_run(service: Resources, request: IndexRequest) -> IndexRun:
    means = _means(service, request)
    service.settings.require_local("Reading files")
    return IndexRun(request, service.local, service.settings.threads, means)


def _means(service: Resources, request: IndexRequest) -> Means:
    service.loaded.require_provider()
    settings = service.settings
    limits = {
        "max_bytes": settings.max_file_mb and settings.max_file_mb << 20,
        "seconds": settings.extract_seconds,
        "memory_bytes": settings.extract_memory_mb and settings.extract_memory_mb << 20,
    }
    return Means(
        Limits(**{name: value for name, value in limits.items() if value}),
        own_folders=(settings.index, settings.home, settings.models),
        find_embedder=partial(_embedder_for, service, request),
        load_embedder=lambda model: service.loaded.embedder(model).embed_documents,
    )


def _embedder_for(
    service: Resources, request: IndexRequest, recorded: EmbedderRecord | None
) -> Stream[Model | None]:
    settings = service.settings
    name = models.chosen_name(settings, Role.EMBEDDER, request.embedder, recorded and recorded.name)
    reads_nothing = not request.paths and (request.forget or request.new_key is not None)
    if not (request.keyword_only or request.dry_run or reads_nothing):
        return (yield from service.model(Role.EMBEDDER, name))
    if request.embedder:
        return (yield from service.under(replace(settings, offline=True)).model(Role.EMBEDDER, name))
    return models.find(settings.models, name)
