"""What every generation engine offers, and the bookkeeping of one sequence that they share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ragctl.contract.errors import InputError
from ragctl.models import Model

Logits = NDArray[np.float32]


class Cancelled(Exception):  # noqa: N818  (not a failure: the caller asked for it)
    """The decoder was cancelled. It can only be closed."""


class Decoder(Protocol):
    """One sequence and its KV cache. Only `cancel` may be called while another call runs."""

    tokens: list[int]

    def prefill(self, tokens: Sequence[int]) -> Logits:
        """Append prompt tokens. Returns the logits [vocabulary] of the token that follows."""

    def step(self, token: int) -> Logits:
        """Append one generated token."""

    def verify(self, tokens: Sequence[int]) -> Logits:
        """Append up to `max_draft + 1` tokens. Row i of the logits follows tokens[i]; rewind the rejected."""

    def rewind(self, length: int) -> None:
        """Keep only the first `length` tokens. What follows gets a fresh prompt's logits, up to rounding."""

    def cancel(self) -> None: ...

    def close(self) -> None: ...


class Engine(Protocol):
    """A loaded generator. Its decoders may run on different threads, and release the GIL as they do."""

    name: str
    runs_on: str
    remembers_prefix: bool  # or `start` reads it again each time
    max_draft: int  # how many guessed tokens are worth checking in one `verify`; 0 if it cannot

    def start(
        self, max_length: int, prefix: Sequence[int] = (), *, batched: bool = False, faithful: bool = False
    ) -> Decoder:
        """A decoder with room for `max_length` tokens that already holds `prefix`.

        Batched ones share their steps if the engine can. That is faster, but their rounding depends on their company.
        A faithful one decodes in int8 if the model has that beside int4. That is slower.
        """

    def lend_core(self) -> AbstractContextManager[object]:
        """Decode with one thread fewer for a while, if the engine can, so that other work has a core."""
        return nullcontext()


class BaseDecoder(ABC):
    def __init__(self, model: Model, max_length: int, slice_tokens: int) -> None:
        require_length(max_length, model.manifest.max_tokens)
        self.tokens: list[int] = []
        self._max_length = max_length
        self._slice_tokens = slice_tokens
        self._cancelled = False

    def prefill(self, tokens: Sequence[int]) -> Logits:
        self._require_room(tokens)
        # A lone token would take the decoding kernels, whose rounding differs, so it never goes alone.
        if len(tokens) == 1 and self.tokens:
            tokens = [self.tokens[-1], *tokens]
            self.rewind(len(self.tokens) - 1)
        for part in np.array_split(tokens, -(-len(tokens) // self._slice_tokens)):
            logits = self._append(part.tolist(), 1)
        return np.asarray(logits[0])

    def step(self, token: int) -> Logits:
        return np.asarray(self.verify([token])[0])

    def verify(self, tokens: Sequence[int]) -> Logits:
        self._require_room(tokens)
        return self._append([int(token) for token in tokens], len(tokens))

    def rewind(self, length: int) -> None:
        if not 0 <= length <= len(self.tokens):
            raise ValueError(f"cannot rewind {len(self.tokens)} tokens to {length}")
        del self.tokens[length:]

    def cancel(self) -> None:
        self._cancelled = True

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _forward(self, tokens: list[int], logit_count: int) -> Logits:
        """Run `tokens` after `self.tokens`, and give the logits of the last `logit_count` of them."""

    def _append(self, tokens: list[int], logit_count: int) -> Logits:
        if self._cancelled:
            raise Cancelled
        try:
            logits = self._forward(tokens, logit_count)
        except RuntimeError:
            if self._cancelled:  # the runtimes report a stopped run as a failed one
                raise Cancelled from None
            raise
        self.tokens += tokens
        return logits

    def _require_room(self, tokens: Sequence[int]) -> None:
        if not len(tokens):
            raise ValueError("no tokens to append")
        require_length(len(self.tokens) + len(tokens), self._max_length)


def require_length(needed: int, limit: int) -> None:
    if needed > limit:
        raise InputError(
            "prompt_too_long",
            f"The prompt and its answer need {needed} tokens, and only {limit} fit.",
            "Shorten the question, or lower --context-tokens or --max-tokens.",
        )
