"""The one operation: a request goes in, events come out, and it ends in a result or an error."""

from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import replace
from functools import partial
from threading import Event
from typing import TYPE_CHECKING, Any

from ragctl import models
from ragctl.contract.events import Stream
from ragctl.contract.requests import (
    AskRequest,
    BuildRequest,
    ChatRequest,
    DoctorRequest,
    EmbedRequest,
    ExtractRequest,
    FilesRequest,
    IndexRequest,
    OriginalRequest,
    PassageRequest,
    PublishRequest,
    QueryRequest,
    Request,
    RowsRequest,
    SummarizeRequest,
)
from ragctl.contract.results import AskResult, EmbedResult, IndexResult
from ragctl.contract.timeline import Timeline
from ragctl.models import Role
from ragctl.service import browsing
from ragctl.service.querying import query
from ragctl.service.resources import Resources

if TYPE_CHECKING:
    from ragctl.ingest.run import IndexRun

_TEXTS_A_STEP = 16  # between steps embedding can be cancelled, and other users' texts get a core


class Service(Resources):
    def run(self, request: Request, cancelled: Event | None = None) -> Stream[Any]:
        """Setting `cancelled`, from any thread, ends a query or an answer at its next step with CancelledError."""
        match request:
            case QueryRequest() | AskRequest() | FilesRequest() | ExtractRequest():
                return self.in_collections(request.collections)._start(request, cancelled)
            case (
                PassageRequest(collection=str(name))
                | RowsRequest(collection=str(name))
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
                return self._beside_loading_the_judge(self._ask(request, cancelled))
            case ChatRequest():
                from ragctl.service.asking import chat

                return chat(self, request)
            case EmbedRequest():
                return self._embed(request, cancelled)
            case SummarizeRequest():
                return self._summarize(request, cancelled)
            case ExtractRequest():
                from ragctl.service.extracting import extract

                return extract(self, request, cancelled)
            case _:
                return self._maintain(request)

    def _maintain(
        self, request: PublishRequest | BuildRequest | DoctorRequest | browsing.LookUp
    ) -> Stream[Any]:
        """What runs no model over the documents."""
        match request:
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
        from ragctl.service.indexing import index_run

        return index_run(self, request)

    def _beside_loading_the_judge(self, answering: Stream[AskResult]) -> Stream[AskResult]:
        """On the core that the imports leave idle.

        The load must not outlast a request that fails early: onnxruntime reads the environment as it loads, and
        crashes if the caller changes that meanwhile.
        """
        loading = self.pool.submit(self._preload_judge)
        try:
            return (yield from answering)
        finally:
            if not loading.cancel():
                wait([loading])

    def _preload_judge(self) -> None:
        """Whatever fails here fails again, and is reported, when the answer asks for the judge."""
        if judge := models.find(self.settings.models, models.chosen_name(self.settings, Role.JUDGE)):
            self.loaded.judge(judge)

    def _index(self, request: IndexRequest) -> Stream[IndexResult]:
        from ragctl.ingest.roots import resolve
        from ragctl.service import findings, indexing, scratch

        result = yield from indexing.index(self, request)
        if request.purge or request.new_key is not None:
            scratch.clear(self.settings)
            findings.clear(self.settings)
        elif not request.dry_run:
            scratch.sweep(self.settings)
            findings.sweep(self, [resolve(path) for path in request.forget])
        yield from self.loaded.notices()
        return result

    def _ask(self, request: AskRequest, cancelled: Event | None) -> Stream[AskResult]:
        from ragctl.service.asking import ask

        if request.source is None:
            return (yield from ask(self, request, cancelled))
        from ragctl.ingest.roots import resolve
        from ragctl.service.given_paths import turned_to

        self.guard.admit(request.question)  # before any file is read for it
        service = yield from turned_to(self, [request.source])
        result = yield from ask(service, replace(request, source=resolve(request.source)), cancelled)
        return result if service is self else _without_ids(result)

    def _summarize(self, request: SummarizeRequest, cancelled: Event | None) -> Stream[AskResult]:
        from ragctl.service.given_paths import turned_to
        from ragctl.service.originals import indexed_file
        from ragctl.service.summarizing import summarize

        if request.file_ids:
            self.settings.require_local("A summary of a file")
            with self.local.snapshot() as snapshot:
                paths = tuple(indexed_file(snapshot, id_).path for id_ in request.file_ids)
            return (yield from summarize(self, replace(request, paths=paths, file_ids=()), cancelled))
        service = yield from turned_to(self, request.paths, vectors=False)
        result = yield from summarize(service, request, cancelled)
        return result if service is self else _without_ids(result)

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


def _without_ids(result: AskResult) -> AskResult:
    from ragctl.service.given_paths import without_ids

    names = ("citations", "conflicts", "evidence", "nearest")
    sources: dict[str, Any] = {name: without_ids(getattr(result, name)) for name in names}
    return replace(result, **sources)


def _lazily(work: Callable[[], object]) -> Stream[Any]:
    """Work that has no events, as a stream like any other: nothing is done until it is read."""
    yield from ()
    return work()
