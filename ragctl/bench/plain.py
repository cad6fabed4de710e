"""The usual recipe, as a baseline: three whole passages in the prompt, and whatever the generator says."""

import time
from collections.abc import Callable
from contextlib import closing

from ragctl.answer.prompt import SYSTEM
from ragctl.contract.events import Stream, drain
from ragctl.contract.requests import AskRequest, QueryRequest
from ragctl.contract.results import AskResult, Citation, Usage
from ragctl.models import Role
from ragctl.runtime.generation.engine import greedy
from ragctl.service import Service

MAX_TOKENS = 64

Complete = Callable[[str, str, int], str]  # system prompt, user's message, token limit


def own_generator(service: Service, name: str | None) -> Stream[Complete]:
    model = yield from service.model(Role.GENERATOR, name)
    chat, engine = service.loaded.chat(model), service.loaded.engine(model)

    def complete(system: str, message: str, max_tokens: int) -> str:
        prefix, closing_tokens = chat.frame(system)
        prompt = chat.encode(message, after=prefix) + closing_tokens
        with closing(engine.start(len(prefix) + len(prompt) + max_tokens, prefix)) as decoder:
            return chat.decode(list(greedy(decoder, prompt, max_tokens, chat.stop_tokens)))

    return complete


def ask(service: Service, complete: Complete, request: AskRequest, passages: int = 3) -> AskResult:
    started = time.perf_counter()
    hits = drain(service.run(QueryRequest(request.question, passages))).hits if passages else []
    text = "".join(f"Text: {hit.text}\n" for hit in hits)
    answer = complete(SYSTEM if hits else "", f"{text}\nQuestion: {request.question}".lstrip(), MAX_TOKENS)
    evidence = [Citation(h.rank, h.path, h.text, h.lines, h.page, h.heading, h.stale) for h in hits]
    timings = {"total_s": time.perf_counter() - started}
    return AskResult(request.question, answer, False, [], Usage(), [], timings, [], evidence, [], [])
