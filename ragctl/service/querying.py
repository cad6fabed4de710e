"""Finds passages: by a search of the index, or privately, by a server that never sees the query."""

from collections.abc import Sequence
from threading import Event

from ragctl.contract.errors import InputError, no_vectors
from ragctl.contract.events import Notice, Stream
from ragctl.contract.passages import Effort, Passage
from ragctl.contract.requests import Mode, QueryRequest
from ragctl.contract.results import QueryResult
from ragctl.contract.timeline import Timeline
from ragctl.search.query import phrases_required
from ragctl.search.retriever import CANDIDATES
from ragctl.service.resources import Resources
from ragctl.store.scope import Scope
from ragctl.text.highlight import to_hits
from ragctl.text.identifiers import Literal


def query(service: Resources, request: QueryRequest, cancelled: Event | None) -> Stream[QueryResult]:
    timeline = Timeline(cancelled)
    if request.private:
        return (yield from _privately(service, request, timeline))
    scope = Scope(request.path, None, request.since, request.until)
    searcher = yield from service.searcher(scope, request.mode, rerank=request.rerank)
    searcher.load(timeline)
    text, corrections = searcher.corrected(request.text)
    yield from (
        Notice(f"Searched for {meant}, as {typed} is in no document.") for typed, meant in corrections.items()
    )
    phrases = [] if request.mode is Mode.VECTOR else phrases_required(text)
    found = searcher.search(text, max(request.k, CANDIDATES * bool(phrases)), Effort(), timeline)
    passages = [passage for passage in found if _has_all(phrases, passage)][: request.k]
    yield from (*service.loaded.notices(), *searcher.warnings())
    return QueryResult(request.text, to_hits(text, passages), timeline.totals(), corrections)


def _has_all(phrases: Sequence[Literal], passage: Passage) -> bool:
    on_one_line = " ".join(f"{passage.path} {passage.labelled}".split())
    return all(phrase.match(on_one_line) for phrase in phrases)


def _privately(service: Resources, request: QueryRequest, timeline: Timeline) -> Stream[QueryResult]:
    if not (index := service.http):
        hint = "Give --index http://HOST:PORT. A query of a local index never leaves this machine."
        raise InputError("usage", "--private is for a ragctl server.", hint)
    from ragctl.search.private.client import search_privately

    server = index.calls(Scope())
    if not (recorded := server.embedder()):
        raise no_vectors()
    model = yield from service.embedder_of(recorded)
    with timeline.stage("load"):
        embedder = service.loaded.embedder(model)
    with timeline.stage("embed"):
        vector = embedder.embed_query(request.text)
    passages = search_privately(server, vector, request.k, timeline)
    yield from (Notice(f"{index.name}: {notice}") for notice in server.notices)
    return QueryResult(request.text, to_hits(request.text, passages), timeline.totals())
