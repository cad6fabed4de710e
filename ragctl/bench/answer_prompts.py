"""The decoding of real answers, beside llama.cpp with prompt lookup.

Both have read the prompt already, and are made to write the same tokens, each with its own drafts.
"""

import time
from collections import defaultdict
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

from ragctl.answer.generator import framed
from ragctl.answer.plan import Plan
from ragctl.answer.prompts import READING
from ragctl.answer.read.briefing import message
from ragctl.bench.peers import LlamaCppPeer
from ragctl.bench.report import Value
from ragctl.contract.events import Progress, Stream
from ragctl.contract.timeline import Timeline
from ragctl.models import Role
from ragctl.runtime.generation.chat import ChatTokenizer
from ragctl.runtime.generation.engine import Engine
from ragctl.runtime.generation.transcript import Transcript
from ragctl.service import Service

_PEER_DRAFTS = (0, 1, 3)  # it is credited with the best; longer ones slow it down
_MOST_TOKENS = 80


class Written(NamedTuple):
    """Of an answer for which the generator ran."""

    question: str
    evidence: Sequence[str]


def run(service: Service, written: Sequence[Written], peer: LlamaCppPeer) -> Stream[list[dict[str, Value]]]:
    model = yield from service.model(Role.GENERATOR)
    chat, engine = service.loaded.chat(model), service.loaded.engine(model)
    seconds: dict[str, float] = defaultdict(float)
    tokens = 0
    # llama.cpp sets up a thread's AMX tiles only once, and onnxruntime would set them otherwise.
    with ThreadPoolExecutor(1) as apart:
        for done, each in enumerate(written):
            yield Progress("writing", done, len(written), "answers")
            prompt = _prompt(chat, each)
            answer, taken = apart.submit(_answer, service, engine, prompt, chat.stop_tokens).result()
            tokens += len(answer)
            seconds["ragctl"] += taken
            peer.begin(prompt)
            for most in _PEER_DRAFTS:
                started = time.perf_counter()
                peer.write(prompt, answer, most)
                seconds[f"llama.cpp, drafts of {most}"] += time.perf_counter() - started
    best = min((taken for name, taken in seconds.items() if name != "ragctl"), default=0)
    return [
        {
            "decoder": name,
            "answers": len(written),
            "tokens": tokens,
            "tok_s": tokens / taken,
            "speed_up": best / taken,
        }
        for name, taken in seconds.items()
    ]


def _prompt(chat: ChatTokenizer, written: Written) -> list[int]:
    prefix, between, closing_tokens = framed(READING, chat)
    evidence = chat.encode("".join(f"{text}\n" for text in written.evidence), after=prefix)
    return prefix + evidence + between + chat.encode(message(written.question, Plan())) + closing_tokens


def _answer(
    service: Service, engine: Engine, prompt: list[int], stop: Collection[int]
) -> tuple[list[int], float]:
    room = len(prompt) + _MOST_TOKENS
    with closing(engine.start(room, faithful=True)) as decoder:
        transcript = Transcript(decoder, engine.max_draft, room, service.pool, Timeline())
        transcript.add(prompt)
        transcript.catch_up()
        started = time.perf_counter()
        return [token.id for token in transcript.write(_MOST_TOKENS, stop)], time.perf_counter() - started
