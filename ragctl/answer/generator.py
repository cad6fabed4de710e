"""The generator as an answer uses it: a message under a prompt, and a reply that is written a field at a time."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import closing, contextmanager
from functools import cached_property
from typing import Any

import numpy as np

from ragctl.answer.prompts import Prompt
from ragctl.contract.errors import InputError
from ragctl.contract.results import Usage
from ragctl.contract.timeline import Timeline
from ragctl.host.interruptible import result_of
from ragctl.runtime.generation.chat import ChatTokenizer, Frame
from ragctl.runtime.generation.engine import Engine
from ragctl.runtime.generation.grammar import Constraint, Grammar, of_schema
from ragctl.runtime.generation.transcript import Token, Transcript
from ragctl.runtime.lookup import shared_length

ASIDE_TOKENS = 64  # that one takes beside its question
_OBJECT_TOKENS = 160


class Reply:
    """A message to the generator, its reply, and any questions about that reply."""

    def __init__(self, chat: ChatTokenizer, transcript: Transcript, frame: Frame) -> None:
        self.chat = chat
        self.transcript = transcript
        self._frame = frame

    def add(self, text: str) -> None:
        self.transcript.add(self.chat.encode(text, after=self.transcript.tokens))

    def end_documents(self) -> None:
        self.transcript.add(self._frame.between)

    def begin(self) -> None:
        """Ends the message that has been added, and opens the reply."""
        self.transcript.add(self._frame.closing)

    @contextmanager
    def aside(self, message: str) -> Iterator[None]:
        """Opens the reply to another message. Afterwards this one goes on as if that had not been sent."""
        length, was_cut_short = len(self.transcript.tokens), self.transcript.was_cut_short
        self.transcript.add(self.chat.next_turn)
        self.add(message)
        self.begin()
        yield
        self.transcript.rewind(length)
        self.transcript.was_cut_short = was_cut_short

    def yes_odds(self, question: str) -> float:
        """Its log-odds of yes to a question about the reply so far."""
        with self.aside(f"{question} Reply yes or no."):
            return self.odds(["yes", "Yes"], ["no", "No"])

    def tokens(
        self, most: int, grammar: Grammar | None = None, *, bias: Mapping[int, float] | None = None
    ) -> Iterator[Token]:
        constraint = Constraint(self.chat.vocabulary, grammar) if grammar else None
        return self.transcript.write(most, self.chat.stop_tokens, constraint, bias=bias)

    def write(self, most: int, grammar: Grammar | None = None) -> str:
        return self.chat.decode([token.id for token in self.tokens(most, grammar)])

    def odds(self, one: Sequence[str], other: Sequence[str]) -> float:
        """The log-odds that it goes on with a text of `one` and not of `other`, by the token at which they part."""
        sides = [list(map(self.chat.encode, texts)) for texts in (one, other)]
        length = len(self.transcript.tokens)
        shared = sides[0][0][: shared_length(*sides[0], *sides[1])]
        self.transcript.add(shared)
        log_probs = self.transcript.log_probs()
        self.transcript.rewind(length)
        first, second = (np.logaddexp.reduce(log_probs[[ids[len(shared)] for ids in side]]) for side in sides)
        return float(first - second)


def framed(prompt: Prompt, chat: ChatTokenizer) -> Frame:
    if prompt.has_documents:
        return chat.frame_with_documents(prompt.instructions)
    opening, closing_tokens = chat.frame(prompt.instructions, prompt.examples)
    return Frame(opening, [], closing_tokens)


class Generator:
    """For one answer. It loads nothing until it is asked, and adds up the tokens that it uses."""

    def __init__(
        self,
        load_chat: Callable[[], ChatTokenizer],
        load_engine: Callable[[], Engine],
        pool: Executor,
        timeline: Timeline,
        *,
        batched: bool = True,
    ) -> None:
        self.usage = Usage()
        self._load_chat = load_chat
        self._load_engine = load_engine
        self._pool = pool
        self._timeline = timeline
        self._batched = batched

    @property
    def chat(self) -> ChatTokenizer:
        return self._load_chat()

    @cached_property
    def engine(self) -> Engine:
        with self._timeline.stage("load_generator"):
            loading = self._pool.submit(self._load_engine)
            _ = self.chat.vocabulary  # on the core that loading leaves idle
            return result_of(loading)

    def count(self, text: str) -> int:
        return len(self.chat.encode(text))

    def prime(self, *prompts: Prompt) -> None:
        """Have the engine read them now, if it will remember them."""
        for prompt in prompts if self.engine.remembers_prefix else ():
            with self.replying(prompt, 0):
                pass

    @contextmanager
    def replying(self, prompt: Prompt, room: int) -> Iterator[Reply]:
        """`room` is for the message and the reply together, in tokens."""
        engine, frame = self.engine, framed(prompt, self.chat)
        prefix, room = frame.opening, room + sum(map(len, frame))
        if room > self.chat.context_length:
            raise InputError(
                "prompt_too_long",
                f"The question, its evidence and its answer need {room} tokens, and the model's context has "
                f"{self.chat.context_length}.",
                "Shorten the question, or lower --context-tokens or --max-tokens.",
            )
        with self._timeline.stage("prefix"):
            # Faithful in a server too, so that its answer is the one that a cold command would give.
            starting = self._pool.submit(engine.start, room, prefix, batched=self._batched, faithful=True)
            decoder = result_of(starting)
        with closing(decoder):
            transcript = Transcript(decoder, engine.max_draft, room, self._pool, self._timeline)
            try:
                yield Reply(self.chat, transcript, frame)
            finally:
                self.usage = Usage(
                    self.usage.prompt_tokens + len(transcript.tokens) - transcript.written,
                    self.usage.cached_tokens + len(prefix) * engine.remembers_prefix,
                    self.usage.completion_tokens + transcript.written,
                )

    def fill(self, prompt: Prompt, message: str, schema: Mapping[str, Any]) -> dict[str, Any] | None:
        """An object with these properties, each given by its JSON schema. None if it runs on without an end."""
        whole = {"properties": schema, "required": list(schema), "additionalProperties": False}
        length = self.count(message)
        with self.replying(prompt, 2 * length + _OBJECT_TOKENS) as reply:
            reply.add(message)
            reply.begin()
            written = reply.write(length + _OBJECT_TOKENS, of_schema({"type": "object", **whole}))
        try:
            return dict(json.loads(written))
        except ValueError:
            return None
