"""Gathers what one `ask` needs from the service: its models, and a way to retrieve."""

import hashlib
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event

from ragctl.answer import ask as answering
from ragctl.answer.chat import reply
from ragctl.answer.confidence import Calibration, key_for, key_for_reading, load_calibration
from ragctl.answer.inquiry import Inquiry
from ragctl.answer.plan import PLANNING
from ragctl.answer.prompts import READING
from ragctl.answer.tools import Tools
from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.events import Notice, Stream
from ragctl.contract.requests import AskRequest, ChatRequest, Effort
from ragctl.contract.results import AskResult, ChatResult, Route
from ragctl.contract.timeline import Timeline
from ragctl.contract.urls import without_passwords
from ragctl.models import Identity, Model
from ragctl.service import findings
from ragctl.service.answering_models import any_generator, find_generator, find_judge, generator_of
from ragctl.service.resources import Resources
from ragctl.store.scope import Scope
from ragctl.text.highlight import shared_runs


def ask(service: Resources, request: AskRequest, cancelled: Event | None) -> Stream[AskResult]:
    """The request's `source`, if it has one, is resolved, and the service's index holds it."""
    settings, loaded = service.settings, service.loaded
    service.guard.admit(request.question)  # before it is rewritten, which might hide it from the patterns
    loaded.require_provider()
    for each in service.per_collection():
        with each.store.snapshot():  # a missing index is reported before any model is built
            pass
    effort = Effort.QUICK if request.extractive else Effort(request.effort or settings.effort)
    reranker = yield from service.reranker()
    judge, judging = yield from find_judge(service)
    model = yield from find_generator(service, effort, request.model)
    searcher = yield from service.searcher(Scope(request.path, request.source, request.since, request.until))
    quick, reading = yield from _calibrations(service, reranker, judge, model)

    timeline = Timeline(cancelled)
    is_repeatable = bool(request.interval and request.context_tokens)
    with loaded.answering(model) as is_alone:
        tools = Tools(
            documents=searcher,
            background_search=searcher.beside_decoding(partial(loaded.lend_core, model))
            if model
            else searcher,
            judging=judging,
            calibration=quick,
            reading_calibration=reading,
            generator=generator_of(service, model, timeline, batched=not is_repeatable) if model else None,
            pool=service.pool,
            guard=service.guard,
            fit_file=_fit_file(service, reranker, model),
            keeping=partial(findings.keeping, settings, model),
            is_remote=bool(settings.remote),
            is_alone=is_alone,
        )
        result = yield from answering.ask(Inquiry(replace(request, effort=effort), tools, timeline))
    yield from (*loaded.notices(), *searcher.warnings())
    # A computed figure is in no cell, though an unrelated cell may happen to equal it.
    return result if result.table else highlighted(result)


def _calibrations(
    service: Resources, reranker: Identity, judge: Model | None, generator: Model | None
) -> Stream[tuple[Calibration, Calibration]]:
    quick = load_calibration(service.settings.models, key_for(reranker, judge), "fact")
    reading = load_calibration(service.settings.models, key_for_reading(generator), Route.READ)
    unfitted = [f"{reranker.name} with {judge.manifest.name}"] if judge and quick.is_borrowed else []
    unfitted += [generator.manifest.name] if generator and reading.is_borrowed else []
    if unfitted:
        yield Notice(
            f"Confidence was not fitted for {' or for '.join(unfitted)}, so more is declined. "
            "`ragctl bench calibrate` fits it."
        )
    return quick, reading


def _fit_file(service: Resources, reranker: Identity, generator: Model | None) -> Path:
    """Of the performance model, which holds for one set of models on one machine and index."""
    settings = service.settings
    setup = (
        generator and generator.manifest.to_json(),
        reranker.name,
        settings.remote and without_passwords(settings.remote),
        settings.engine,
        service.loaded.compute,
    )
    return settings.home / "performance" / f"{hashlib.sha256(repr(setup).encode()).hexdigest()[:16]}.json"


def highlighted(result: AskResult) -> AskResult:
    def words_from(n: int) -> str:
        return " ".join(statement.text for statement in result.statements if n in statement.citations)

    citations = [replace(c, highlights=shared_runs(words_from(c.n), c.quote)) for c in result.citations]
    return replace(result, citations=citations)


def chat(service: Resources, request: ChatRequest) -> Stream[ChatResult]:
    spoken = [turn for turn in request.turns if turn.role != "system"]
    if not spoken:
        raise InputError("empty_query", "There is no message to reply to.", "Add one from the user.")
    service.guard.admit(spoken[-1].text)
    model = yield from any_generator(service)
    return (yield from reply(request, service.loaded.chat(model), service.loaded.engine(model), service.pool))


def warm_up(service: Resources) -> Stream[None]:
    """What is missing only earns a warning: the index may be made later, and `query` needs no generator."""
    loaded = service.loaded
    loaded.require_provider()
    try:
        (yield from service.searcher(Scope())).load(Timeline())
    except RefusedError as error:
        yield Notice(str(error), warning=True)
    try:
        if judge := (yield from find_judge(service))[0]:
            loaded.judge(judge)
        if model := (yield from find_generator(service, service.settings.effort)):
            generator_of(service, model, Timeline()).prime(PLANNING, READING)
    except RefusedError as error:
        yield Notice(str(error), warning=True)
