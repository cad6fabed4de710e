"""Asking an encoder-decoder (Flan-T5) about a prompt: how it would begin, go on, or rate a given answer."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ragctl.models import Model
from ragctl.runtime.compute import Compute
from ragctl.runtime.encoders.batcher import Batcher
from ragctl.runtime.library import ort
from ragctl.runtime.lookup import guesses
from ragctl.runtime.providers.catalogue import CPU
from ragctl.runtime.providers.devices import provider_lock
from ragctl.runtime.providers.session import describe, open_session, provider_of
from ragctl.runtime.tokenizer import TextTokenizer

_START, _END = 0, 1  # <pad> and </s>, in every T5 vocabulary
_ENCODED = "past.encoded"
_DRAFT = 5  # tokens copied from the prompt and checked in one step, which reads the weights once

_Floats = NDArray[np.float32]
_Past = dict[str, _Floats]  # the encoder's output, and the decoder's keys and values, by input name


@dataclass(frozen=True, eq=False)
class Reading:
    """A prompt that has been read. It can be continued any number of times, from any thread."""

    log_probs: _Floats  # of the answer's first token, over the whole vocabulary
    past: _Past = field(repr=False)
    prompt: list[int] = field(repr=False)


class Completion(NamedTuple):
    text: str
    mean_log_prob: float
    total_log_prob: float  # of every token chosen, the end of the answer included if it was reached


class _Step(NamedTuple):
    prompt: list[int]  # empty once it has been read
    answer: list[int]
    past: _Past


class Judge:
    def __init__(self, model: Model, compute: Compute, *, threads_per_input: int = 1) -> None:
        """By default each core reads its own prompt: two that share one are far from twice as fast."""
        self.model = model
        self.tokenizer = TextTokenizer(model)
        session = open_session(model, replace(compute, threads=threads_per_input))
        self.runs_on = describe(session)
        self._no_past = {
            wanted.name: np.zeros([size if isinstance(size, int) else 0 for size in wanted.shape], np.float32)
            for wanted in session.get_inputs()
            if wanted.name.startswith("past.")
        }
        workers = max(1, compute.threads // threads_per_input) if provider_of(session).name == CPU else 1
        self._queue: Batcher[_Step, tuple[_Floats, _Past]] = Batcher(partial(_run, session), 1, workers)

    def read(self, prompts: Sequence[str]) -> list[Reading]:
        """No prompt's result depends on the others. One that is too long loses its middle."""
        steps = [
            _Step(self._fit(ids), [_START], self._no_past) for ids in self.tokenizer.encode_many(prompts)
        ]
        # Longest first, so that no core ends alone with a long prompt.
        order = sorted(range(len(steps)), key=lambda i: -len(steps[i].prompt))
        outputs = zip(order, self._queue.map([steps[i] for i in order]), strict=True)
        readings = {i: Reading(log_probs[0], past, steps[i].prompt) for i, (log_probs, past) in outputs}
        return [readings[i] for i in range(len(steps))]

    def first_token(self, text: str) -> int:
        """The token with which the answer `text` begins. Other answers may begin with it too."""
        return [*self.tokenizer.encode(text), _END][0]

    def complete(self, reading: Reading, max_tokens: int, banned_first: Sequence[int] = ()) -> Completion:
        """The greedy answer. A ban changes which token is chosen, and not the probability it is given."""
        allowed = reading.log_probs.copy()
        allowed[list(banned_first)] = -np.inf
        ids, past = [int(allowed.argmax())], reading.past
        total = float(allowed[ids[0]])
        while ids[-1] != _END and len(ids) < max_tokens:
            # Never empty: a lone token is rounded differently, so the drafts would change the answer.
            draft = [token for token, _ in islice(guesses(reading.prompt, ids), _DRAFT)] or [_END]
            rows, past = self._decode([ids[-1], *draft], past)
            for log_probs, guess in zip(rows, [*draft, None], strict=True):
                ids.append(int(log_probs.argmax()))
                total += float(log_probs[ids[-1]])
                if ids[-1] != guess or guess == _END or len(ids) == max_tokens:
                    break
            past = {
                name: held if name == _ENCODED else held[..., : len(ids), :] for name, held in past.items()
            }
        return Completion(self.tokenizer.decode(ids).strip(), total / len(ids), total)

    def likelihood(self, reading: Reading, text: str) -> float:
        """The log-probability that the answer is `text` and ends there."""
        ids = self._fit(self.tokenizer.encode(text))
        total = float(reading.log_probs[ids[0]])
        if len(ids) > 1:
            log_probs, _ = self._decode(ids[:-1], reading.past)
            total += float(log_probs[np.arange(len(log_probs)), ids[1:]].sum())
        return total

    def _decode(self, ids: list[int], past: _Past) -> tuple[_Floats, _Past]:
        return self._queue.map([_Step([], ids, past)])[0]

    def _fit(self, ids: list[int]) -> list[int]:
        """Instructions open a prompt and the question closes it, so both ends are kept."""
        ids, limit = [*ids, _END], self.model.manifest.max_tokens
        return ids if len(ids) <= limit else ids[: limit // 2] + ids[limit // 2 - limit :]


def _run(session: ort.InferenceSession, steps: list[_Step]) -> list[tuple[_Floats, _Past]]:
    """The log-probabilities after each of the step's tokens, and the past for the next step."""
    ((prompt, answer, past),) = steps
    ids = {"prompt_ids": np.array([prompt], np.int64), "answer_ids": np.array([answer], np.int64)}
    present = [name.replace("past.", "present.") for name in past]
    with provider_lock(provider_of(session)):
        (logits,), *updated = session.run(["logits", *present], ids | past)
    logits -= logits.max(axis=1, keepdims=True)
    logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
    return [(logits, dict(zip(past, updated, strict=True)))]
