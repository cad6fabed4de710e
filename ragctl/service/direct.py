"""The models without the documents: embedding given texts, and plain chat. Nothing here is checked or cited."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from threading import Event

import numpy as np
from numpy.typing import NDArray

from ragctl.answer.conversation import Turn
from ragctl.contract.errors import InputError, RefusedError
from ragctl.contract.events import Stream, drain
from ragctl.contract.results import Usage
from ragctl.contract.timeline import Timeline
from ragctl.models import DEFAULTS, Role
from ragctl.runtime.generation.chat import ChatTokenizer
from ragctl.runtime.generation.engine import Decoder
from ragctl.runtime.tokenizer import EmbedderTokens
from ragctl.service.model_cache import ModelCache
from ragctl.service.service import Service

_TEXTS_A_STEP = 16  # between steps the work can be cancelled, and other users' texts get a core

_token_counters = ModelCache()


@dataclass(frozen=True)
class Embeddings:
    model: str
    vectors: NDArray[np.float32]  # [texts, dimensions]
    tokens: int
    timings: dict[str, float]


@dataclass(frozen=True)
class ChatEnd:
    usage: Usage
    cut_short: bool


def generator_name(service: Service) -> str:
    return service.settings.generator or DEFAULTS[Role.GENERATOR]


def embedder_name(service: Service) -> str:
    """The index's own unless the settings name one, so that vectors are comparable with the stored ones."""
    try:
        with service.store.snapshot() as snapshot:
            recorded = snapshot.embedder()
    except RefusedError:  # embedding needs no index
        recorded = None
    return service.settings.embedder or (recorded.name if recorded else DEFAULTS[Role.EMBEDDER])


def embed(
    service: Service, texts: Sequence[str], cancelled: Event | None = None, *, as_queries: bool = False
) -> Stream[Embeddings]:
    model = yield from service.model(Role.EMBEDDER, embedder_name(service))
    embedder, timeline = service.loaded.embedder(model), Timeline(cancelled)
    vectors = np.empty((len(texts), model.manifest.dimensions), np.float32)
    for start in range(0, len(texts), _TEXTS_A_STEP):
        step = texts[start : start + _TEXTS_A_STEP]
        with timeline.stage("embed"):
            vectors[start : start + len(step)] = (
                [embedder.embed_query(text) for text in step]
                if as_queries
                else embedder.embed_documents(step)
            )
    counter = _token_counters.get(model.path, partial(EmbedderTokens, model), model.manifest.fingerprint)
    tokens = sum(min(count, counter.limit) for count in counter.count(texts))
    return Embeddings(model.manifest.name, vectors, tokens, timeline.totals())


def chat(
    service: Service, turns: Sequence[Turn], max_tokens: int, stop: Sequence[str] = ()
) -> Generator[str | ChatEnd, None, None]:
    """The generator's greedy reply in pieces, and then a `ChatEnd`. Closing the stream cancels it."""
    spoken = [turn for turn in turns if turn.role != "system"]
    if not spoken:
        raise InputError("empty_query", "There is no message to reply to.", "Add one from the user.")
    service.guard.admit(spoken[-1].text)
    model = drain(service.model(Role.GENERATOR))
    tokenizer = service.loaded.chat(model)
    opening, ending = tokenizer.frame("\n".join(turn.text for turn in turns if turn.role == "system"))
    # The frame holds one message, so earlier turns go into it as a transcript.
    earlier = "".join(f"{turn.role.capitalize()}: {turn.text}\n" for turn in spoken[:-1])
    prompt = opening + tokenizer.encode(f"{earlier}\n{spoken[-1].text}".strip()) + ending
    reply: list[int] = []
    text, shown, stopped = "", 0, False
    with closing(service.loaded.engine(model).start(len(prompt) + max_tokens)) as decoder:
        for token in _greedy(decoder, prompt, tokenizer):
            reply.append(token)
            text, stopped = _before(stop, tokenizer.decode(reply))
            if stopped or len(reply) == max_tokens:
                break
            if (settled := _settled_length(text, stop)) > shown:
                yield text[shown:settled]
                shown = settled
    if text[shown:]:
        yield text[shown:]
    yield ChatEnd(Usage(len(prompt), 0, len(reply)), cut_short=len(reply) == max_tokens and not stopped)


def _greedy(decoder: Decoder, prompt: Sequence[int], tokenizer: ChatTokenizer) -> Iterator[int]:
    logits = decoder.prefill(prompt)
    while (token := int(logits.argmax())) not in tokenizer.stop_tokens:
        yield token
        logits = decoder.step(token)


def _before(stop: Sequence[str], text: str) -> tuple[str, bool]:
    found = [text.index(marker) for marker in stop if marker and marker in text]
    return text[: min(found, default=len(text))], bool(found)


def _settled_length(text: str, stop: Sequence[str]) -> int:
    """The end of `text` may be half of a character, or the beginning of a stop sequence."""
    return len(text.rstrip("\ufffd")) - max([0, *(len(marker) - 1 for marker in stop)])
