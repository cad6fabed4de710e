"""Summarises files and folders that an index holds."""

import math
from dataclasses import replace
from threading import Event

from ragctl.answer.composer import Composer
from ragctl.answer.decision import Claim
from ragctl.answer.documents.choosing import CONFIDENCE
from ragctl.answer.documents.digest import Source, digest
from ragctl.answer.documents.summary import written
from ragctl.answer.evidence.versions import age
from ragctl.contract.errors import InputError
from ragctl.contract.events import Interim, Notice, Progress, Stream
from ragctl.contract.passages import Passage
from ragctl.contract.requests import SummarizeRequest
from ragctl.contract.results import AskResult, Decline, Route, Usage
from ragctl.contract.timeline import Timeline
from ragctl.ingest.roots import resolve
from ragctl.search.library import IndexedLibrary
from ragctl.service.answering_models import find_generator, generator_of
from ragctl.service.resources import Resources
from ragctl.store.scope import Scope

MAX_DOCUMENTS = 500
MAX_ENTRIES = 4000


def summarize(service: Resources, request: SummarizeRequest, cancelled: Event | None) -> Stream[AskResult]:
    timeline = Timeline(cancelled)
    places = dict.fromkeys(map(resolve, request.paths))
    libraries = (IndexedLibrary(service.store, Scope(within=place)) for place in places)
    documents = {
        document.opening.path: document
        for library in libraries
        for document in sorted(
            library.documents((), MAX_DOCUMENTS + 1), key=lambda d: (age(d.opening)[1], d.opening.path)
        )
    }
    if len(documents) > MAX_DOCUMENTS:
        message = f"There are over {MAX_DOCUMENTS} documents to summarise."
        raise InputError("too_many_files", message, "Name a smaller folder, or some files.")
    model = yield from find_generator(service, request.effort or service.settings.effort)
    texts = []
    for number, document in enumerate(documents.values()):
        yield Progress("summarising", number, len(documents), "files")
        with timeline.stage("fetch"):
            texts.append(document.read())
    yield Progress("summarising", len(documents), len(documents), "files")
    texts = yield from _sampled([text for text in texts if text])

    composer, claims, usage = Composer(service.guard), list[Claim](), Usage()
    if model:
        yield Interim("Reading.")
        generator = generator_of(service, model, timeline)
        for claim in written(generator, texts, request.words, "Summarise this."):
            claims.append(claim)
            yield composer.claim(claim)
        usage = generator.usage
    route = Route.READ if claims else Route.QUICK
    if not claims:
        with timeline.stage("choose"):
            claims = digest([Source.of(text, request.words) for text in texts], request.words)
        yield from map(composer.claim, claims)
    evidence = list(dict.fromkeys(source for claim in claims for source in claim.sources))
    if left_out := len(documents.keys() - {excerpt.passage.path for excerpt in evidence}) * bool(claims):
        yield Notice(f"The summary leaves out {left_out} of {len(documents)} documents. --words makes room.")
    result = composer.result(f"Summarise {', '.join(request.paths)}", evidence, timeline)
    if not claims:
        return replace(result, reason="There is no text to summarise.", reason_code=Decline.NOT_FOUND)
    return replace(result, confidence=CONFIDENCE if route is Route.READ else 1.0, route=route, usage=usage)


def _sampled(texts: list[list[Passage]]) -> Stream[list[list[Passage]]]:
    """Every row is kept, since a table is described by counting them."""
    step = math.ceil(sum(not passage.chunk.record for text in texts for passage in text) / MAX_ENTRIES)
    if step <= 1:
        return texts
    yield Notice(f"There are over {MAX_ENTRIES:,} entries, so one in {step} is considered.")
    return [[p for n, p in enumerate(text) if p.chunk.record or n % step == 0] for text in texts]
