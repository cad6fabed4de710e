"""Running a BERT-family graph, one sequence a call.

Nothing is ever batched or padded. Activations are quantized over the whole input, so a batch would make one
text's result depend on its neighbours; and a core a text is faster than sharing each matrix product.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ragctl.models import Model
from ragctl.runtime.compute import Compute
from ragctl.runtime.session import open_session
from ragctl.runtime.tokens import TextTokenizer


class EncoderInput(NamedTuple):
    ids: list[int]
    second_starts: int  # where the second text of a pair begins; the length, for a single text


class Encoder:
    def __init__(self, model: Model, compute: Compute, *, threads_per_input: int = 1) -> None:
        self.tokenizer = TextTokenizer(model)
        self._max_tokens = model.manifest.max_tokens
        self._session = open_session(model, replace(compute, threads=threads_per_input))
        self._workers = ThreadPoolExecutor(max(1, compute.threads // threads_per_input), "ragctl-encoder")

    def single(self, text: list[int]) -> EncoderInput:
        first, _, last = self.tokenizer.pair_frame
        ids = first + text[: self._max_tokens - len(first) - len(last)] + last
        return EncoderInput(ids, len(ids))

    def pair(self, question: list[int], text: list[int]) -> EncoderInput:
        first, between, last = self.tokenizer.pair_frame
        head = first + question[: self._max_tokens // 4] + between
        return EncoderInput(head + text[: self._max_tokens - len(head) - len(last)] + last, len(head))

    def run(self, sequence: EncoderInput) -> NDArray[np.float32]:
        ids = np.array([sequence.ids], np.int64)
        segments = np.zeros_like(ids)
        segments[:, sequence.second_starts :] = 1
        (output,) = self._session.run(None, {"input_ids": ids, "segments": segments})
        return np.asarray(output[0])

    def run_many(self, sequences: Sequence[EncoderInput]) -> list[NDArray[np.float32]]:
        # Longest first, so that no worker is left alone with a long text at the end.
        order = sorted(range(len(sequences)), key=lambda i: -len(sequences[i].ids))
        outputs = dict(zip(order, self._workers.map(lambda i: self.run(sequences[i]), order), strict=True))
        return [outputs[i] for i in range(len(sequences))]
