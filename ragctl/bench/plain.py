"""The usual recipe, as a baseline: the best entries whole in the prompt, and whatever the generator says."""

import time
from collections.abc import Callable

from ragctl.contract.events import Stream, drain
from ragctl.contract.requests import AskRequest, QueryRequest
from ragctl.contract.results import AskResult, Citation, Usage
from ragctl.models import Role
from ragctl.runtime.generation.transcript import continuation
from ragctl.service import Service

MAX_TOKENS = 160
_DECLINE = "NOT FOUND"
_SYSTEM = f"Answer the question briefly, using only the texts. If they do not answer it, reply {_DECLINE}."

Complete = Callable[[str, str, int], str]  # system prompt, user's message, token limit


def own_generator(service: Service, name: str | None) -> Stream[Complete]:
    model = yield from service.model(Role.GENERATOR, name)
    chat, engine = service.loaded.chat(model), service.loaded.engine(model)

    def complete(system: str, message: str, max_tokens: int) -> str:
        prefix, closing_tokens = chat.frame(system)
        prompt = chat.encode(message, after=prefix) + closing_tokens
        return chat.decode(
            list(continuation(engine, prompt, max_tokens, chat.stop_tokens, service.pool, prefix))
        )

    return complete


def ask(service: Service, complete: Complete, request: AskRequest, passages: int = 5) -> AskResult:
    started = time.perf_counter()
    hits = drain(service.run(QueryRequest(request.question, passages))).hits if passages else []
    text = "".join(f"Text ({hit.label}): {hit.text}\n\n" for hit in hits)
    said = complete(_SYSTEM if hits else "", f"{text}Question: {request.question}", MAX_TOKENS).strip()
    answer = None if _DECLINE in said or not said else said
    evidence = [Citation(h.rank, h.path, h.text, h.lines, h.page, h.heading, h.stale) for h in hits]
    timings = {"total_s": time.perf_counter() - started}
    return AskResult(request.question, answer, not answer, [], Usage(), [], timings, [], evidence, [], [])
