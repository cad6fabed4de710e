"""Gathers what one `ask` needs from the service: its models, and a way to retrieve."""

import hashlib
from dataclasses import replace
from functools import partial
from threading import Event

from ragctl import models
from ragctl.answer.ask import Asking
from ragctl.answer.calibration import load_calibration
from ragctl.answer.chat import reply
from ragctl.answer.conversation import resolved
from ragctl.answer.judging import WithJudge, WithReader
from ragctl.answer.prompt import prime
from ragctl.answer.tools import Generator, Tools
from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.events import Notice, Stream
from ragctl.contract.requests import AskRequest, ChatRequest
from ragctl.contract.results import AskResult, ChatResult
from ragctl.contract.timeline import Timeline
from ragctl.contract.urls import without_passwords
from ragctl.models import Model, Role
from ragctl.service.resources import Resources
from ragctl.store.scope import Scope
from ragctl.text.highlight import shared_runs

_CANNOT_BE_HAD = ("model_missing", "download_failed", "build_failed")


def ask(service: Resources, request: AskRequest, cancelled: Event | None) -> Stream[AskResult]:
    """The request's `source`, if it has one, is resolved, and the service's index holds it."""
    settings, loaded, guard = service.settings, service.loaded, service.guard
    guard.admit(request.question)  # before it is rewritten, which might hide it from the patterns
    loaded.require_provider()
    for each in service.per_collection():
        with each.store.snapshot():  # a missing index is reported before any model is built
            pass
    reranker = yield from service.reranker()
    judge, judging = yield from find_judge(service)
    calibration = load_calibration(settings.models, reranker, judge)
    if calibration.is_borrowed:
        yield Notice(
            f"Confidence was not fitted for {reranker.name} with {judge.manifest.name}, so more is "
            "declined. `ragctl bench calibrate` fits it."
        )
    # With no judge to check it, nothing that the generator wrote could be shown.
    is_quoted = request.extractive or judge.manifest.role is Role.READER
    generator = None if is_quoted else (yield from service.model(Role.GENERATOR, request.model))
    searcher = yield from service.searcher(Scope(request.path, request.source, request.since, request.until))

    timeline = Timeline(cancelled)
    service.pool.submit(judging.load)
    if request.history:
        question = yield from resolved(request.question, request.history, searcher, judging, timeline)
        guard.admit(question)
        request = replace(request, question=question)
    setup = (
        generator and generator.manifest.to_json(),
        reranker.name,
        settings.remote and without_passwords(settings.remote),
        settings.engine,
        loaded.compute,
    )
    tools = Tools(
        documents=searcher,
        background_search=searcher.beside_decoding(partial(loaded.lend_core, generator))
        if generator
        else searcher,
        judging=judging,
        calibration=calibration,
        generator=Generator(
            partial(loaded.chat, generator), partial(loaded.engine, generator), generator.manifest.max_tokens
        )
        if generator
        else None,
        pool=service.pool,
        guard=guard,
        is_remote=bool(settings.remote),
        fit_file=settings.home
        / "performance"
        / f"{hashlib.sha256(repr(setup).encode()).hexdigest()[:16]}.json",
    )
    with loaded.answering(generator) as is_alone:
        result = yield from Asking(request, replace(tools, is_alone=is_alone), timeline).stream()
    yield from (*loaded.notices(), *searcher.warnings())
    return _highlighted(result)


def _highlighted(result: AskResult) -> AskResult:
    def words_from(n: int) -> str:
        return " ".join(statement.text for statement in result.statements if n in statement.citations)

    citations = [replace(c, highlights=shared_runs(words_from(c.n), c.quote)) for c in result.citations]
    return replace(result, citations=citations)


def find_judge(service: Resources) -> Stream[tuple[Model, WithJudge | WithReader]]:
    """Where the default judge cannot be had, as after an upgrade with no network, a span reader stands in."""
    settings = service.settings
    # One failed download is enough: a batch or a server would wait for it again at every question.
    finder = service.under(replace(settings, offline=True)) if Role.JUDGE in service.given_up else service
    try:
        judge = yield from finder.model(Role.JUDGE)
    except RefusedError as error:
        if error.code not in _CANNOT_BE_HAD or not (reader := models.stand_in(settings)):
            raise
        if error.code != "model_missing":
            service.given_up.add(Role.JUDGE)
            yield Notice(error.message, warning=True)
        yield Notice(
            "There is no judge, so answers are only quoted, less sure, and never a yes or no. Run "
            f"`ragctl build-model {models.DEFAULTS[Role.JUDGE]}` where there is a network, and copy it to "
            f"{settings.models}.",
            warning=True,
        )
        return reader, WithReader(partial(service.loaded.reader, reader))
    return judge, WithJudge(partial(service.loaded.judge, judge))


def chat(service: Resources, request: ChatRequest) -> Stream[ChatResult]:
    spoken = [turn for turn in request.turns if turn.role != "system"]
    if not spoken:
        raise InputError("empty_query", "There is no message to reply to.", "Add one from the user.")
    service.guard.admit(spoken[-1].text)
    model = yield from service.model(Role.GENERATOR)
    return (yield from reply(request, service.loaded.chat(model), service.loaded.engine(model)))


def warm_up(service: Resources) -> Stream[None]:
    """What is missing only earns a warning: the index may be made later, and `query` needs no generator."""
    loaded = service.loaded
    loaded.require_provider()
    try:
        (yield from service.searcher(Scope())).load(Timeline())
    except RefusedError as error:
        yield Notice(str(error), warning=True)
    try:
        judge, judging = yield from find_judge(service)
        judging.load()
        if judge.manifest.role is Role.JUDGE:
            generator = yield from service.model(Role.GENERATOR)
            prime(loaded.chat(generator), loaded.engine(generator))
    except RefusedError as error:
        yield Notice(str(error), warning=True)
