"""The one operation: a request goes in, events come out, and it ends in a result or an error."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Any

from ragctl import models
from ragctl.contract.errors import InputError
from ragctl.contract.events import Notice, Stream
from ragctl.contract.requests import (
    AskRequest,
    BuildRequest,
    ChatRequest,
    DoctorRequest,
    EmbedRequest,
    FilesRequest,
    IndexRequest,
    OriginalRequest,
    PassageRequest,
    PublishRequest,
    QueryRequest,
    Request,
    SummarizeRequest,
)
from ragctl.contract.results import AskResult, EmbedResult, IndexResult
from ragctl.contract.timeline import Timeline
from ragctl.models import Model, Role
from ragctl.service import browsing
from ragctl.service.querying import query
from ragctl.service.resources import Resources
from ragctl.store.records import EmbedderRecord

if TYPE_CHECKING:
    from ragctl.ingest.run import IndexRun

_TEXTS_A_STEP = 16  # between steps embedding can be cancelled, and other users' texts get a core


class Service(Resources):
    def run(self, request: Request, cancelled: Event | None = None) -> Stream[Any]:
        """Setting `cancelled`, from any thread, ends a query or an answer at its next step with CancelledError."""
        match request:
            case QueryRequest() | AskRequest() | FilesRequest():
                return self.in_collections(request.collections)._start(request, cancelled)
            case (
                PassageRequest(collection=str(name))
                | OriginalRequest(collection=str(name))
                | SummarizeRequest(collection=str(name))
            ):
                return self.in_collections([name])._start(request, cancelled)
        return self._start(request, cancelled)

    def _start(self, request: Request, cancelled: Event | None) -> Stream[Any]:
        match request:
            case IndexRequest():
                return self._index(request)
            case QueryRequest():
                return query(self, request, cancelled)
            case AskRequest():
                self.pool.submit(self._preload_judge)  # on the core that the import leaves idle
                from ragctl.service.asking import ask

                return ask(self, request, cancelled, self._index_sources)
            case ChatRequest():
                from ragctl.service.asking import chat

                return chat(self, request)
            case EmbedRequest():
                return self._embed(request, cancelled)
            case SummarizeRequest():
                return self._summarize(request, cancelled)
            case PublishRequest():
                from ragctl.ingest.publish import publish

                self.settings.require_local("Publishing")
                return publish(request, self.local, self.settings.redact)
            case BuildRequest():
                from ragctl.build.request import build_models

                return build_models(self.settings, request)
            case DoctorRequest():
                from ragctl.doctor import diagnose

                return diagnose(self.settings, self.remote or self.local)
            case _:
                return _lazily(partial(browsing.look_up, self, request))

    def warm_up(self) -> Stream[None]:
        """Load now what the first request would have to wait for."""
        from ragctl.service.asking import warm_up

        return warm_up(self)

    def index_run(self, request: IndexRequest) -> "IndexRun":
        from ragctl.extract import Limits
        from ragctl.ingest.run import IndexRun

        self.loaded.require_provider()
        settings = self.settings
        settings.require_local("Reading files")
        limits = {
            "max_bytes": settings.max_file_mb and settings.max_file_mb << 20,
            "seconds": settings.extract_seconds,
            "memory_bytes": settings.extract_memory_mb and settings.extract_memory_mb << 20,
        }
        return IndexRun(
            request,
            self.local,
            Limits(**{name: value for name, value in limits.items() if value}),
            settings.threads,
            own_folders=(settings.index, settings.home, settings.models),
            find_embedder=partial(self._embedder_for_indexing, request),
            load_embedder=lambda model: self.loaded.embedder(model).embed_documents,
        )

    def _preload_judge(self) -> None:
        """Whatever fails here fails again, and is reported, when the answer asks for the judge."""
        if judge := models.find(self.settings.models, models.chosen_name(self.settings, Role.JUDGE)):
            self.loaded.judge(judge)

    def _index(self, request: IndexRequest) -> Stream[IndexResult]:
        result = yield from self.index_run(request).stream()
        yield from self.loaded.notices()
        return result

    def _index_sources(self, request: IndexRequest) -> Stream[IndexResult]:
        """For an answer from those paths, whose result has no place for the files that could not be read."""
        result = yield from self._index(request)
        named = [problem for problem in result.skipped if problem.path in request.paths]
        for problem in (*result.failed, *named):
            source = "The piped document" if self.settings.is_piped else problem.path
            if self.settings.is_piped and not result.chunks:
                raise InputError("unreadable_input", f"{source} cannot be read: {problem.reason}.")
            yield Notice(f"{source}: {problem.reason}", warning=True)
        return result

    def _embedder_for_indexing(
        self, request: IndexRequest, recorded: EmbedderRecord | None
    ) -> Stream[Model | None]:
        name = models.chosen_name(self.settings, Role.EMBEDDER, request.embedder, recorded and recorded.name)
        reads_nothing = not request.paths and (request.forget or request.new_key is not None)
        if not (request.keyword_only or request.dry_run or reads_nothing):
            return (yield from self.model(Role.EMBEDDER, name))
        if request.embedder:
            return (yield from self.under(replace(self.settings, offline=True)).model(Role.EMBEDDER, name))
        return models.find(self.settings.models, name)

    def _summarize(self, request: SummarizeRequest, cancelled: Event | None) -> Stream[AskResult]:
        from ragctl.service.originals import indexed_file
        from ragctl.service.summarizing import summarize

        if request.file_ids:
            self.settings.require_local("A summary of a file")
            with self.local.snapshot() as snapshot:
                paths = tuple(indexed_file(snapshot, id_).path for id_ in request.file_ids)
            as_indexed = replace(request, paths=paths, file_ids=())
            return (yield from summarize(self, as_indexed, cancelled, lambda _: _lazily(IndexResult)))

        def index(update: IndexRequest) -> Stream[IndexResult]:
            # A summary needs no vectors, and nobody will search a piped document afterwards.
            return self._index_sources(
                replace(update, keyword_only=True) if self.settings.is_piped else update
            )

        return (yield from summarize(self, request, cancelled, index))

    def _embed(self, request: EmbedRequest, cancelled: Event | None) -> Stream[EmbedResult]:
        model = yield from self.model(Role.EMBEDDER, self.embedder_name())
        embedder, timeline, vectors = self.loaded.embedder(model), Timeline(cancelled), []
        counter, tokens = self.loaded.embedder_tokens(model), 0
        for start in range(0, len(request.texts), _TEXTS_A_STEP):
            step = request.texts[start : start + _TEXTS_A_STEP]
            with timeline.stage("embed"):
                found = (
                    map(embedder.embed_query, step) if request.as_queries else embedder.embed_documents(step)
                )
                vectors += [vector.tolist() for vector in found]
            tokens += sum(min(count, counter.limit) for count in counter.count(step))
        return EmbedResult(model.manifest.name, vectors, tokens, timeline.totals())


def _lazily(work: Callable[[], object]) -> Stream[Any]:
    """Work that has no events, as a stream like any other: nothing is done until it is read."""
    yield from ()
    return work()
