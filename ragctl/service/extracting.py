"""`extract`: a row of fields for each document."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from threading import Event

from ragctl.answer.documents.fields.filling import Filler, Paper
from ragctl.contract.errors import InputError
from ragctl.contract.events import Notice, Progress, Stream
from ragctl.contract.fields import DocumentRow, ExtractResult
from ragctl.contract.library import Document
from ragctl.contract.requests import ExtractRequest, StatusRequest
from ragctl.contract.results import FileProblem, IndexStatus
from ragctl.contract.timeline import Timeline
from ragctl.extract.kept_out import LEFTOVER, SECRET
from ragctl.extract.limits import NotADocumentError
from ragctl.ingest.roots import resolve
from ragctl.models import Role
from ragctl.service import findings
from ragctl.service.answering_models import generator_of
from ragctl.service.browsing import look_up
from ragctl.service.given_paths import up_to_date, without_ids
from ragctl.service.resources import Resources
from ragctl.store.scope import Scope, lies_in

_EVERY_ONE = 1 << 30
_NOT_WANTED = (NotADocumentError().reason, SECRET, LEFTOVER)
_NOT_KEPT = (
    "The results cannot be kept, so a later run reads these documents again. If you encrypt, give the key."
)


def extract(service: Resources, request: ExtractRequest, cancelled: Event | None) -> Stream[ExtractResult]:
    timeline = Timeline(cancelled)
    for field in request.fields:
        service.guard.admit(field.question)
    source, unindexed = service, 0
    if request.paths:
        source, indexing = yield from up_to_date(service, request.paths, max_time=request.max_time)
        unindexed = indexing.deferred
    scope, places = Scope(request.path, None, request.since, request.until), list(map(resolve, request.paths))
    searcher = yield from source.searcher(scope)
    listed = searcher.library.documents((), _EVERY_ONE)
    documents = sorted(
        (d for d in listed if _is_within(d.opening.path, places)), key=lambda d: d.opening.path
    )
    failed = list(_problems(source, scope, places))
    model = yield from service.model(Role.GENERATOR)
    generator = generator_of(service, model, timeline)
    with service.loaded.answering(model), findings.keeping(service.settings, model) as keeping:
        if not (keeping.kept.is_lasting or service.settings.is_piped):
            yield Notice(_NOT_KEPT, warning=True)
        filler = Filler(searcher, generator, keeping, timeline, request.min_confidence)
        result = yield from _rows(filler, documents, request, has_ids=source is service)
    findings.sweep(service)
    yield from (*service.loaded.notices(), *searcher.warnings())
    failed = sorted([*failed, *result.failed], key=lambda problem: problem.path)
    return ExtractResult(result.rows, failed, result.read, result.deferred + unindexed)


def _rows(
    filler: Filler, documents: Sequence[Document], request: ExtractRequest, *, has_ids: bool
) -> Stream[ExtractResult]:
    """The progress is of those that must be read, so that the time left is right on a second run too."""
    unread = {d.opening.path for d in documents if filler.unread(Paper.of(d.read()), request.fields)}
    rows, failed, read = [], [], 0
    for document in documents:
        path = document.opening.path
        if path in unread:
            if request.max_time is not None and filler.timeline.now() >= request.max_time:
                continue
            yield Progress("reading", read, len(unread), "documents")
            read += 1
        filler.timeline.check()
        filler.timeline.stages.clear()  # or a night's run would fill the memory
        try:
            cells = filler.filled(Paper.of(document.read()), request.fields)
        except InputError as error:
            failed.append(FileProblem(path, error.message))
            continue
        values = {name: cell.published() for name, cell in cells.items()}
        if not has_ids:
            values = {
                name: replace(cell, citations=without_ids(cell.citations)) for name, cell in values.items()
            }
        rows.append(DocumentRow(path, values, document.opening.collection))
        yield rows[-1]
    if stale := sum(document.opening.stale for document in documents):
        yield Notice(
            f"{stale:,} of the files have changed since they were indexed. Run `ragctl index`.", warning=True
        )
    return ExtractResult(rows, failed, read, len(unread) - read)


def _problems(source: Resources, scope: Scope, places: Sequence[str]) -> Iterator[FileProblem]:
    """A scan or a locked file is a document too, and must not go missing from a spreadsheet in silence."""
    for each in source.per_collection():
        status = look_up(each, StatusRequest())
        assert isinstance(status, IndexStatus)
        matches = scope.matcher([root.path for root in status.roots])
        for problem in (*status.failed, *status.skipped):
            is_wanted = problem.path in places or not problem.reason.startswith(_NOT_WANTED)
            if is_wanted and matches(problem.path) and _is_within(problem.path, places):
                yield problem


def _is_within(path: str, places: Sequence[str]) -> bool:
    return not places or any(lies_in(path, place) for place in places)
