"""Generation on ragctl's own graphs through onnxruntime's IOBinding.

The KV cache is a numpy array that the graph reads and writes in place. So a prefix can be saved and
restored, a rewind is free, and several tokens can be given logits at once.
"""

import math
import mmap
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ragctl.models import Kernel, Model
from ragctl.runtime.compute import Compute
from ragctl.runtime.generation.core_lending import CoreLender
from ragctl.runtime.generation.engine import BaseDecoder, Decoder, Engine, Logits
from ragctl.runtime.generation.genai_config import (
    COUNTED_LOGITS,
    LOGIT_COUNT,
    PAST,
    PRESENT,
    read_genai_config,
)
from ragctl.runtime.generation.prefix_cache import PrefixCache
from ragctl.runtime.library import ort
from ragctl.runtime.providers.session import describe, open_session

_SLICE_TOKENS = 128  # bounds the activations' memory; longer slices are no faster
# With int8 rows, several tokens cost little more than one. int4 blocks are unpacked again for each token.
_MAX_DRAFT, _MAX_DRAFT_INT4 = 7, 1


class OrtEngine(Engine):
    name = "ort"
    remembers_prefix = True

    def __init__(self, model: Model, compute: Compute, cache_dir: Path | None = None) -> None:
        self.max_draft = _MAX_DRAFT_INT4 if model.manifest.kernel == Kernel.INT4_BLOCKS else _MAX_DRAFT
        self._model = model
        self._session = open_session(model, compute)
        self.runs_on = describe(self._session)
        self._lender = CoreLender(self._session, compute.threads)
        self._prefixes = PrefixCache(model, self.runs_on, cache_dir)

    def start(self, max_length: int, prefix: Sequence[int] = ()) -> Decoder:
        decoder = OrtDecoder(self._model, self._session, max_length)
        if prefix:
            decoder.begin_with(prefix, self._prefixes)
        return decoder

    def lend_core(self) -> AbstractContextManager[object]:
        return self._lender.lend()


class OrtDecoder(BaseDecoder):
    def __init__(self, model: Model, session: ort.InferenceSession, max_length: int) -> None:
        super().__init__(model, max_length, _SLICE_TOKENS)
        config = read_genai_config(model)
        self._session = session
        self._vocabulary = config.vocabulary
        self._options = ort.RunOptions()
        self._binding = session.io_binding()
        self._cache = _mapped_zeros((config.layers, 2, config.kv_heads, max_length, config.head_size))
        for layer, pair in enumerate(self._cache):
            for past, present, half in zip(PAST, PRESENT, pair, strict=True):
                place = ("cpu", 0, np.float32, (1, *half.shape), half.ctypes.data)
                self._binding.bind_input(past % layer, *place)
                self._binding.bind_output(present % layer, *place)

    def begin_with(self, prefix: Sequence[int], prefixes: PrefixCache) -> None:
        self._require_room(prefix)
        held = self._cache[..., : len(prefix), :]
        if (known := prefixes.get(prefix, held.shape)) is not None:
            held[...] = known
            self.tokens += prefix
        else:
            self.prefill(prefix)
            prefixes.put(prefix, held.copy())

    def cancel(self) -> None:
        super().cancel()
        self._options.terminate = True

    def close(self) -> None:
        self.cancel()
        self._binding.clear_binding_inputs()
        self._binding.clear_binding_outputs()
        self._cache = self._cache[:0].copy()  # frees it

    def _forward(self, tokens: list[int], logit_count: int) -> Logits:
        inputs = {
            "input_ids": np.array([tokens], np.int64),
            "attention_mask": np.ones((1, len(self.tokens) + len(tokens)), np.int64),
            LOGIT_COUNT: np.array([logit_count], np.int64),
        }
        for name, array in inputs.items():
            self._binding.bind_input(name, "cpu", 0, np.int64, array.shape, array.ctypes.data)
        logits = np.empty((logit_count, self._vocabulary), np.float32)
        self._binding.bind_output(
            COUNTED_LOGITS, "cpu", 0, np.float32, (1, *logits.shape), logits.ctypes.data
        )
        self._session.run_with_iobinding(self._binding, self._options)
        return logits


def _mapped_zeros(shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Zeros that go back to the system when freed. malloc would keep a cache's worth for each of a server's threads."""
    pages = mmap.mmap(-1, 4 * math.prod(shape), access=mmap.ACCESS_COPY)
    return np.frombuffer(pages, np.float32).reshape(shape)
