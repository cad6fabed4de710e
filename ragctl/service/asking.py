"""Gathers what one `ask` needs from the service: an up-to-date index, its models, and a way to retrieve."""

import hashlib
import os
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from threading import Event
from typing import TYPE_CHECKING

from ragctl.answer.ask import Asking
from ragctl.answer.prompt import Prompt
from ragctl.answer.tools import Generator, Tools
from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.events import Notice, Stream
from ragctl.contract.requests import AskRequest, IndexRequest
from ragctl.contract.results import AskResult
from ragctl.contract.timeline import Timeline
from ragctl.models import Role
from ragctl.store.scope import Scope

if TYPE_CHECKING:
    from ragctl.service.service import Service


def ask(service: "Service", request: AskRequest, cancelled: Event | None) -> Stream[AskResult]:
    settings, loaded, guard = service.settings, service.loaded, service.guard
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
        updated = yield from service.index(IndexRequest((source,), wait=True))
        for problem in updated.failed:
            yield Notice(f"{problem.path}: {problem.reason}", warning=True)
    searcher = replace((yield from service.searcher(Scope(request.path, source))), distinct=True)

    timeline = Timeline(cancelled)
    setup = (
        generator and generator.manifest.to_json(),
        reranker.manifest.name,
        settings.engine,
        loaded.compute,
    )
    tools = Tools(
        search=searcher,
        background_search=replace(searcher, decoding_generator=generator),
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
    yield from searcher.notices()
    return result


def warm_up(service: "Service") -> Stream[None]:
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
