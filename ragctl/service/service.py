"""The one operation: a request goes in, events come out, and it ends in a result or an error."""

from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from functools import partial
from threading import Event
from typing import Any

from ragctl import models
from ragctl.config import Settings
from ragctl.contract.errors import RefusedError
from ragctl.contract.events import Notice, Stream
from ragctl.contract.passages import Effort
from ragctl.contract.requests import (
    AskRequest,
    BuildRequest,
    IndexRequest,
    Mode,
    QueryRequest,
    Request,
    StatusRequest,
)
from ragctl.contract.results import AskResult, FileStatus, IndexResult, IndexStatus, QueryResult
from ragctl.contract.timeline import Timeline
from ragctl.models import DEFAULTS, Model, Role
from ragctl.service.loaded_models import LoadedModels
from ragctl.service.model_cache import ModelCache, build_models, require
from ragctl.service.searcher import Searcher
from ragctl.store.location import Location
from ragctl.store.records import EmbedderRecord
from ragctl.store.scope import Scope
from ragctl.store.sqlite.reader import Index
from ragctl.text.guard import Guard
from ragctl.text.highlight import to_hits

# Its threads load models and prefetch. How many cores they may keep busy is decided by the models they call.
_POOL_THREADS = 32


class Service:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.pool = ThreadPoolExecutor(_POOL_THREADS, "ragctl")
        self._cache = ModelCache()

    def under(self, settings: Settings) -> "Service":
        """This service as seen with other settings. The two share their threads and whatever is loaded."""
        other = copy(self)
        other.settings = settings
        return other

    def close(self) -> None:
        self.pool.shutdown(cancel_futures=True)
        self._cache.clear()

    @property
    def loaded(self) -> LoadedModels:
        return LoadedModels(self.settings, self._cache)

    @property
    def guard(self) -> Guard:
        return Guard(self.settings.refuse, self.settings.redact)

    @property
    def store(self) -> Index:
        location = Location(self.settings.index, self.settings.key)
        return self._cache.get(location.folder, lambda: Index(location), version=location)

    def run(self, request: Request, cancelled: Event | None = None) -> Stream[Any]:
        """Setting `cancelled`, from any thread, ends a query or an answer at its next step with CancelledError."""
        match request:
            case IndexRequest():
                return self.index(request)
            case QueryRequest():
                return self.query(request, cancelled)
            case AskRequest():
                return self.ask(request, cancelled)
            case StatusRequest():
                return self.status(request)
            case BuildRequest():
                return build_models(self.settings, request)

    def model(self, role: Role, name: str | None = None) -> Stream[Model]:
        return require(self.settings, role, name or getattr(self.settings, role))

    def index(self, request: IndexRequest) -> Stream[IndexResult]:
        from ragctl.extract import Limits
        from ragctl.ingest.run import IndexRun

        self.loaded.require_provider()
        settings = self.settings
        limits = {
            "max_bytes": settings.max_file_mb and settings.max_file_mb << 20,
            "seconds": settings.extract_seconds,
            "memory_bytes": settings.extract_memory_mb and settings.extract_memory_mb << 20,
        }
        result = yield from IndexRun(
            request,
            self.store,
            Limits(**{name: value for name, value in limits.items() if value}),
            settings.threads,
            own_folders=(settings.index, settings.home, settings.models),
            find_embedder=partial(self._embedder_for_indexing, request),
            load_embedder=lambda model: self.loaded.embedder(model).embed_documents,
        ).stream()
        yield from self.loaded.notices()
        return result

    def query(self, request: QueryRequest, cancelled: Event | None = None) -> Stream[QueryResult]:
        timeline = Timeline(cancelled)
        searcher = yield from self.searcher(Scope(request.path), request.mode, rerank=request.rerank)
        searcher.load(timeline)
        passages = searcher.search(request.text, request.k, Effort(), timeline)
        yield from searcher.notices()
        return QueryResult(request.text, to_hits(request.text, passages), timeline.totals())

    def ask(self, request: AskRequest, cancelled: Event | None = None) -> Stream[AskResult]:
        from ragctl.service.asking import ask

        return ask(self, request, cancelled)

    def warm_up(self) -> Stream[None]:
        """Load now what the first request would have to wait for."""
        from ragctl.service.asking import warm_up

        return warm_up(self)

    def status(self, request: StatusRequest) -> Stream[IndexStatus | FileStatus]:
        from ragctl.ingest.status import file_status, index_status

        settings = self.settings
        yield from ()
        with self.store.snapshot() as snapshot:
            if request.file is None:
                return index_status(snapshot, self.store.location)
            return file_status(snapshot, request.file, (settings.index, settings.home, settings.models))

    def searcher(self, scope: Scope, mode: Mode = Mode.HYBRID, *, rerank: bool = True) -> Stream[Searcher]:
        self.loaded.require_provider()
        with self.store.snapshot() as snapshot:
            recorded, vectors, pending = (
                snapshot.embedder(),
                snapshot.last_vector_id(),
                snapshot.may_have_pending(),
            )
        embedder = reranker = None
        if mode is not Mode.KEYWORD and recorded and vectors:
            embedder = yield from self.model(Role.EMBEDDER, self.settings.embedder or recorded.name)
            recorded.require_match(embedder.manifest.name, embedder.manifest.fingerprint)
        if mode is not Mode.KEYWORD and pending:
            if mode is Mode.VECTOR and embedder is None:
                raise RefusedError(
                    "no_vectors", "The index has no vectors yet.", "Add them with: ragctl index"
                )
            yield Notice(
                "Some text has no vectors yet and is found by keyword only. `ragctl index` adds them."
            )
        if mode is Mode.HYBRID and rerank:
            reranker = yield from self.model(Role.RERANKER)
        by_keyword = mode is not Mode.VECTOR
        return Searcher(self.store, scope, self.guard, self.loaded, by_keyword, embedder, reranker, vectors)

    def _embedder_for_indexing(
        self, request: IndexRequest, recorded: EmbedderRecord | None
    ) -> Stream[Model | None]:
        name = (
            request.embedder
            or self.settings.embedder
            or (recorded and recorded.name)
            or DEFAULTS[Role.EMBEDDER]
        )
        reads_nothing = not request.paths and (request.forget or request.new_key is not None)
        if request.keyword_only or request.dry_run or reads_nothing:
            if request.embedder:
                return (yield from require(replace(self.settings, offline=True), Role.EMBEDDER, name))
            return models.find(self.settings.models, name)
        return (yield from self.model(Role.EMBEDDER, name))
