"""The one decode loop: a prompt and what is written after it, with drafts and under a grammar.

Tokens are added freely, and are run only when the next one has to be chosen. So a label that the caller puts in, the
tokens that a grammar forces and a draft all share one pass over the weights.
"""

from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from concurrent.futures import Executor, wait
from contextlib import closing
from itertools import islice, takewhile
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ragctl.contract.timeline import Timeline
from ragctl.host.interruptible import result_of
from ragctl.runtime.generation.engine import Decoder, Engine, Logits
from ragctl.runtime.lookup import guesses, shared_length

if TYPE_CHECKING:
    from ragctl.runtime.generation.grammar import Constraint

_PREFILL_TOKENS = 128  # between two of these a cancelled request stops
# A drafted token pays if its chance is above what it adds to a step. An engine that checks only one pays dearly for it.
_WORTH_A_DRAFT, _WORTH_THE_ONLY_DRAFT = 0.15, 0.45


class Token(NamedTuple):
    id: int
    log_prob: float  # among those that were allowed
    overruled: float = 0.0  # how much likelier, as a logarithm, the best was of those that a grammar forbade


class Transcript:
    def __init__(
        self, decoder: Decoder, max_draft: int, room: int, pool: Executor, timeline: Timeline
    ) -> None:
        """`decoder` holds the fixed prefix, and has `room` for that many tokens in all."""
        self.tokens = list(decoder.tokens)
        self.written = 0
        self.was_cut_short = False  # the last writing ran out of tokens
        self._decoder = decoder
        self._max_draft = max_draft
        self._room = room
        self._pool = pool
        self._timeline = timeline
        self._logits: dict[int, Logits] = {}  # by how many of the decoder's tokens they follow

    @property
    def spare(self) -> int:
        return self._room - len(self.tokens)

    def add(self, tokens: Sequence[int]) -> None:
        self.tokens += tokens

    def insert(self, at: int, tokens: Sequence[int]) -> None:
        self.tokens[at:at] = tokens

    def rewind(self, length: int) -> None:
        del self.tokens[length:]

    def log_probs(self) -> Logits:
        """Of the token that comes next."""
        return _normalised(self.catch_up())

    def write(
        self,
        most: int,
        stop: Collection[int],
        constraint: "Constraint | None" = None,
        *,
        bias: Mapping[int, float] | None = None,
    ) -> Iterator[Token]:
        """The likeliest token, again and again. One of `stop` ends it, and `bias` is added to tokens' scores."""
        forced: list[int] = []
        self.was_cut_short = False
        for _ in range(min(most, self.spare)):
            if constraint and constraint.is_over:
                return
            if forced := forced or (constraint.forced() if constraint else []):
                token = Token(forced.pop(0), 0.0)
            else:
                logits = self.catch_up()
                scores = _normalised(
                    np.where(constraint.allowed(), logits, -np.inf) if constraint else logits
                )
                biased = scores.copy()
                for id_, amount in (bias or {}).items():
                    biased[id_] += amount
                best = int(biased.argmax())
                token = Token(best, float(scores[best]), float(logits.max() - logits[best]))
            if token.id in stop:
                return
            if constraint:
                constraint.accept(token.id)
            self.tokens.append(token.id)
            self.written += 1
            yield token
        self.was_cut_short = True

    def catch_up(self) -> Logits:
        """Runs what has been added, and gives the logits of the token that comes next."""
        length, held = len(self.tokens), shared_length(self.tokens, self._decoder.tokens)
        if held < length or length not in self._logits:
            self._decoder.rewind(min(held, length - 1))
            self._logits = self._run(self.tokens[len(self._decoder.tokens) :])
        return self._logits[length]

    def _run(self, unread: list[int]) -> dict[int, Logits]:
        length = len(self.tokens)
        if len(unread) > self._max_draft + 1:
            for part in np.array_split(unread, -(-len(unread) // _PREFILL_TOKENS)):
                with self._timeline.stage("prefill", size=len(part)):
                    logits = self._prefill(part.tolist())
            return {length: logits}
        draft = self._draft(min(self._max_draft + 1 - len(unread), self.spare))
        with self._timeline.stage("decode", size=length):
            return dict(enumerate(self._decoder.verify([*unread, *draft])[len(unread) - 1 :], length))

    def _prefill(self, tokens: Sequence[int]) -> Logits:
        """On another thread, since Python runs no signal handler until a native call returns."""
        running = self._pool.submit(self._decoder.prefill, tokens)
        try:
            return result_of(running)
        except KeyboardInterrupt:
            self._decoder.cancel()
            wait([running])
            raise

    def _draft(self, most: int) -> list[int]:
        least = _WORTH_A_DRAFT if self._max_draft > 1 else _WORTH_THE_ONLY_DRAFT
        likely = takewhile(lambda guess: guess[1] >= least, guesses(self.tokens, self.tokens))
        return [token for token, _ in islice(likely, max(most, 0))]


def continuation(
    engine: Engine,
    prompt: Sequence[int],
    most: int,
    stop: Collection[int],
    pool: Executor,
    prefix: Sequence[int] = (),
) -> Generator[int, None, None]:
    """What follows `prefix` and `prompt`, for a caller that wants only the tokens."""
    room = len(prefix) + len(prompt) + most
    with closing(engine.start(room, prefix, batched=True)) as decoder:
        transcript = Transcript(decoder, engine.max_draft, room, pool, Timeline())
        transcript.add(prompt)
        yield from (token.id for token in transcript.write(most, stop))


def _normalised(logits: Logits) -> Logits:
    shifted = logits - logits.max()
    return np.asarray(shifted - np.log(np.exp(shifted).sum()), np.float32)
