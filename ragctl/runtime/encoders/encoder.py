"""Running a BERT-family graph for any number of threads, through one queue.

On the CPU a batch is one text, and each core takes its own. Activations are quantized over the whole input,
so a larger batch would make a text's result depend on its neighbours. An accelerator takes padded batches,
up to the size that measured fastest when the model was built.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ragctl.models import Model
from ragctl.runtime.compute import Compute
from ragctl.runtime.encoders.batcher import Batcher
from ragctl.runtime.library import ort
from ragctl.runtime.providers.catalogue import CPU
from ragctl.runtime.providers.devices import provider_lock
from ragctl.runtime.providers.session import describe, open_session, provider_of
from ragctl.runtime.tokenizer import TextTokenizer

MASK = "mask"  # an input of the graphs that take batches: 1 for a token, 0 for padding


class EncoderInput(NamedTuple):
    ids: list[int]
    second_starts: int  # where the second text of a pair begins; the length, for a single text


class Encoder:
    def __init__(self, model: Model, compute: Compute, *, threads_per_input: int = 1) -> None:
        self.tokenizer = TextTokenizer(model)
        self._max_tokens = model.manifest.max_tokens
        session = open_session(model, replace(compute, threads=threads_per_input))
        self.runs_on = describe(session)
        # Not a method: a cycle through the queue would keep a replaced model in memory.
        self.run_batch = partial(_run_batch, session)
        if provider_of(session).name == CPU:
            size, workers = 1, max(1, compute.threads // threads_per_input)
        else:
            size, workers = model.manifest.batch_size, 1
        self._queue: Batcher[EncoderInput, NDArray[np.float32]] = Batcher(self.run_batch, size, workers)

    def single(self, text: list[int]) -> EncoderInput:
        first, _, last = self.tokenizer.pair_frame
        ids = first + text[: self._max_tokens - len(first) - len(last)] + last
        return EncoderInput(ids, len(ids))

    def pair(self, question: list[int], text: list[int]) -> EncoderInput:
        first, between, last = self.tokenizer.pair_frame
        head = first + question[: self._max_tokens // 4] + between
        return EncoderInput(head + text[: self._max_tokens - len(head) - len(last)] + last, len(head))

    def run(self, sequence: EncoderInput) -> NDArray[np.float32]:
        return self._queue.map([sequence])[0]

    def run_many(self, sequences: Sequence[EncoderInput]) -> list[NDArray[np.float32]]:
        # Longest first: like lengths need the least padding, and no worker ends alone with a long text.
        order = sorted(range(len(sequences)), key=lambda i: -len(sequences[i].ids))
        outputs = dict(zip(order, self._queue.map([sequences[i] for i in order]), strict=True))
        return [outputs[i] for i in range(len(sequences))]


def _run_batch(session: ort.InferenceSession, batch: list[EncoderInput]) -> list[NDArray[np.float32]]:
    lengths = [len(sequence.ids) for sequence in batch]
    ids, segments, mask = np.zeros((3, len(batch), max(lengths)), np.int64)
    for row, (sequence, length) in enumerate(zip(batch, lengths, strict=True)):
        ids[row, :length] = sequence.ids
        segments[row, sequence.second_starts : length] = 1
        mask[row, :length] = 1
    given = {"input_ids": ids, "segments": segments, MASK: mask.astype(np.float32)}
    with provider_lock(provider_of(session)):
        (outputs,) = session.run(None, {wanted.name: given[wanted.name] for wanted in session.get_inputs()})
    return list(outputs)
