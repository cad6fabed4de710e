"""The generator's share of `ask`: reading and answering ragctl's own prompts, beside llama.cpp with prompt lookup.

Both hold the fixed prefix already, and are made to write the same tokens, each with its own drafts.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

from ragctl.answer.generator import framed
from ragctl.answer.prompts import READING
from ragctl.bench.peers import LlamaCppPeer
from ragctl.bench.report import Value
from ragctl.contract.events import Progress, Stream
from ragctl.contract.timeline import Timeline
from ragctl.models import Role
from ragctl.runtime.generation.chat import ChatTokenizer
from ragctl.runtime.generation.engine import Engine, greedy
from ragctl.runtime.generation.transcript import Transcript
from ragctl.service import Service

_PEER_DRAFTS = (0, 2, 5, 10)  # it is credited with the best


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
    seconds: dict[str, float] = defaultdict(float)
    tokens = 0
    # llama.cpp sets up a thread's AMX tiles only once, and onnxruntime would set them otherwise.
    with ThreadPoolExecutor(1) as apart:
        for done, each in enumerate(written):
            yield Progress("writing", done, len(written), "answers")
            task = apart.submit(_task, chat, engine, each).result()
            tokens += len(task.answer)
            seconds["ragctl"] += apart.submit(_seconds, service, engine, task).result()
            for most in _PEER_DRAFTS:
                seconds[f"llama.cpp, drafts of {most}"] += _peer_seconds(peer, most, task)
    best = min((taken for name, taken in seconds.items() if name != "ragctl"), default=0)
    return [
        {
            "generator": name,
            "prompts": len(written),
            "tokens": tokens,
            "total_s": taken,
            "speed_up": best / taken,
        }
        for name, taken in seconds.items()
    ]


def _task(chat: ChatTokenizer, engine: Engine, written: Written) -> _Task:
    prefix, between, closing_tokens = framed(READING, chat)
    evidence = chat.encode("".join(f"{text}\n" for text in written.evidence), after=prefix)
    question = between + chat.encode(written.question) + closing_tokens
    with closing(engine.start(len(prefix + evidence + question) + written.tokens, prefix)) as decoder:
        answer = list(greedy(decoder, evidence + question, written.tokens, chat.stop_tokens))
    return _Task(prefix, evidence, question, answer)


def _seconds(service: Service, engine: Engine, task: _Task) -> float:
    room, started = sum(map(len, task)) + engine.max_draft, time.perf_counter()
    with closing(engine.start(room, task.prefix, faithful=True)) as decoder:
        transcript = Transcript(decoder, engine.max_draft, room, service.pool, Timeline())
        transcript.add(task.evidence + task.question)
        for token in task.answer:
            transcript.catch_up()
            transcript.add([token])
        return time.perf_counter() - started


def _peer_seconds(peer: LlamaCppPeer, most: int, task: _Task) -> float:
    peer.begin(task.prefix)
    started = time.perf_counter()
    peer.write(task.prefix, task.evidence + task.question, task.answer, most)
    return time.perf_counter() - started
