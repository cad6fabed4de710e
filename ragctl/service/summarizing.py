"""Summarises files and folders that an index holds."""

from dataclasses import replace
from threading import Event

from ragctl.answer.composer import Composer
from ragctl.answer.documents.naming import date_of
from ragctl.answer.strategies.summary.digest import Source, digest
from ragctl.contract.errors import InputError
from ragctl.contract.events import Notice, Progress, Stream
from ragctl.contract.requests import SummarizeRequest
from ragctl.contract.results import AskResult
from ragctl.contract.timeline import Timeline
from ragctl.ingest.roots import resolve
from ragctl.search.library import IndexedLibrary
from ragctl.service.resources import Resources
from ragctl.store.scope import Scope

MAX_DOCUMENTS = 500


def summarize(service: Resources, request: SummarizeRequest, cancelled: Event | None) -> Stream[AskResult]:
    timeline = Timeline(cancelled)
    places = dict.fromkeys(map(resolve, request.paths))
    libraries = (IndexedLibrary(service.store, Scope(within=place)) for place in places)
    documents = {
        document.opening.path: document
        for library in libraries
        for document in sorted(
            library.documents((), MAX_DOCUMENTS + 1), key=lambda d: (date_of(d.opening), d.opening.path)
        )
    }
    if len(documents) > MAX_DOCUMENTS:
        message = f"There are over {MAX_DOCUMENTS} documents to summarise."
        raise InputError("too_many_files", message, "Name a smaller folder, or some files.")
    sources = []
    for number, document in enumerate(documents.values()):
        yield Progress("summarising", number, len(documents), "files")
        with timeline.stage("read"):
            if passages := document.read():
                sources.append(Source.of(passages, request.words))
    yield Progress("summarising", len(documents), len(documents), "files")
    with timeline.stage("choose"):
        claims = digest(sources, request.words)
    composer = Composer(service.guard)
    yield from map(composer.claim, claims)
    evidence = list(dict.fromkeys(source for claim in claims for source in claim.sources))
    if left_out := len(documents.keys() - {excerpt.passage.path for excerpt in evidence}) * bool(claims):
        yield Notice(f"The summary leaves out {left_out} of {len(documents)} documents. --words makes room.")
    result = composer.result(f"Summarise {', '.join(request.paths)}", evidence, timeline)
    if not claims:
        return replace(result, reason="There is no text to summarise.")
    return replace(result, confidence=1.0)  # no document had to be guessed, and nothing was reworded
