"""Gathers what one `ask` needs from the service: an up-to-date index, its models, and a way to retrieve."""

import hashlib
import os
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from threading import Event

from ragctl.answer.ask import Asking
from ragctl.answer.chat import reply
from ragctl.answer.conversation import standalone
from ragctl.answer.prompt import Prompt
from ragctl.answer.tools import Generator, Tools
from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.events import Notice, Stream
from ragctl.contract.requests import AskRequest, ChatRequest, IndexRequest, Turn
from ragctl.contract.results import AskResult, ChatResult, IndexResult
from ragctl.contract.timeline import Timeline
from ragctl.models import Role
from ragctl.service.resources import Resources
from ragctl.store.scope import Scope


def ask(
    service: Resources,
    request: AskRequest,
    cancelled: Event | None,
    index: Callable[[IndexRequest], Stream[IndexResult]],
) -> Stream[AskResult]:
    settings, loaded, guard = service.settings, service.loaded, service.guard
    guard.admit(request.question)  # before it is rewritten, which might hide it from the patterns
    if request.history:
        request = replace(request, question=standalone([*request.history, Turn("user", request.question)]))
        guard.admit(request.question)
    loaded.require_provider()
    source = None if request.source is None else os.path.realpath(request.source)
    if source is None:
        with service.store.snapshot():  # a missing index is reported before any model is built
            pass
    elif not os.path.exists(source):
        raise InputError("bad_path", f"{source} does not exist.", "Check the path given to --from.")
    reranker = yield from service.model(Role.RERANKER)
    reader = yield from service.model(Role.READER)
    generator = None if request.extractive else (yield from service.model(Role.GENERATOR, request.model))
    if source is not None:
        updated = yield from index(IndexRequest((source,), wait=True))
        for problem in updated.failed:
            yield Notice(f"{problem.path}: {problem.reason}", warning=True)
    searcher = yield from service.searcher(Scope(request.path, source))

    timeline = Timeline(cancelled)
    setup = (
        generator and generator.manifest.to_json(),
        reranker.manifest.name,
        settings.engine,
        loaded.compute,
    )
    tools = Tools(
        search=searcher,
        background_search=replace(searcher, borrow_core=partial(loaded.lend_core, generator))
        if generator
        else searcher,
        load_reader=lambda: loaded.reader(reader).read,
        generator=Generator(partial(loaded.chat, generator), partial(loaded.engine, generator))
        if generator
        else None,
        pool=service.pool,
        guard=guard,
        fit_file=settings.home
        / "performance"
        / f"{hashlib.sha256(repr(setup).encode()).hexdigest()[:16]}.json",
    )
    with loaded.answering(generator) if generator else nullcontext():
        result = yield from Asking(request, tools, timeline).stream()
    yield from (*loaded.notices(), *searcher.warnings())
    return result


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
        loaded.reader((yield from service.model(Role.READER)))
        generator = yield from service.model(Role.GENERATOR)
        for explaining in (False, True):
            Prompt(loaded.chat(generator), "", explaining=explaining).prime(loaded.engine(generator))
    except RefusedError as error:
        yield Notice(str(error), warning=True)
