"""The generator's share of `ask`: reading and answering ragctl's own prompts, beside llama.cpp with prompt lookup.

Both hold the fixed prefix already, and are made to write the same tokens, each with its own drafts.
"""

import time
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import NamedTuple

from ragctl.answer.generation import Generation
from ragctl.answer.prompt import Prompt
from ragctl.bench.peers import LlamaCppPeer
from ragctl.bench.report import Value
from ragctl.contract.events import Progress, Stream
from ragctl.contract.timeline import Timeline
from ragctl.models import Role
from ragctl.runtime.generation.engine import Engine, greedy
from ragctl.service import Service

_PEER_DRAFTS = (0, 2, 5, 10)  # it is credited with the best
_FACT_TOKENS = 48


class Written(NamedTuple):
    """Of an answer for which the generator ran."""

    question: str
    evidence: Sequence[str]
    tokens: int


class _Task(NamedTuple):
    prefix: list[int]
    evidence: list[int]
    question: list[int]
    answer: list[int]


def run(service: Service, written: Sequence[Written], peer: LlamaCppPeer) -> Stream[list[dict[str, Value]]]:
    model = yield from service.model(Role.GENERATOR)
    chat, engine = service.loaded.chat(model), service.loaded.engine(model)
    contenders = {"ragctl": partial(_seconds, service, engine)} | {
        f"llama.cpp, drafts of {most}": partial(_peer_seconds, peer, most) for most in _PEER_DRAFTS
    }
    seconds, tokens = dict.fromkeys(contenders, 0.0), 0
    for done, (question, texts, most) in enumerate(written):
        yield Progress("writing", done, len(written), "answers")
        prompt = Prompt(chat, question, explaining=most > _FACT_TOKENS)
        evidence = prompt.evidence(texts, after=prompt.prefix)
        with closing(engine.start(prompt.room(len(evidence), most), prompt.prefix)) as decoder:
            answer = list(greedy(decoder, evidence + prompt.question, most, chat.stop_tokens))
        tokens += len(answer)
        for name, timed in contenders.items():
            seconds[name] += timed(_Task(prompt.prefix, evidence, prompt.question, answer))
    best = min(taken for name, taken in seconds.items() if name != "ragctl")
    return [
        {
            "generator": name,
            "prompts": len(written),
            "tokens": tokens,
            "total_s": taken,
            "speed_up": best / taken,
        }
        for name, taken in seconds.items()
        if written
    ]


def _seconds(service: Service, engine: Engine, task: _Task) -> float:
    room, started = sum(map(len, task)) + engine.max_draft, time.perf_counter()
    with closing(engine.start(room, task.prefix)) as decoder:
        generation = Generation(decoder, task.question, engine.max_draft, room, service.pool, Timeline())
        generation.read(task.evidence)
        for token in task.answer:
            generation.write(token)
        return time.perf_counter() - started


def _peer_seconds(peer: LlamaCppPeer, most: int, task: _Task) -> float:
    peer.begin(task.prefix)
    started = time.perf_counter()
    peer.write(task.prefix, task.evidence + task.question, task.answer, most)
    return time.perf_counter() - started
