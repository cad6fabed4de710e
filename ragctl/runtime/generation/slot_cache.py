"""KV caches in the host's memory. Each is a slot of an array that the graph reads and writes in place.

So a prefix can be saved and restored, a rewind is free, and neighbouring slots can be run as one batch.
"""

import math
import mmap
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ragctl.host.capacity import usable_memory
from ragctl.runtime.generation.batching import StepBatcher
from ragctl.runtime.generation.engine import Logits
from ragctl.runtime.generation.genai_config import (
    COUNTED_LOGITS,
    INT4_TOKENS,
    LOGIT_COUNT,
    PAST,
    PRESENT,
    GenaiConfig,
)
from ragctl.runtime.library import ort

_LEAST_CAPACITY = 1024  # it grows by doubling, so that sequences of like lengths share an array
_MOST_SLOTS = 8
_MEMORY_SHARE = 0.25  # only the pages in use take memory, but the system may set aside the whole


class SlotArray:
    def __init__(
        self,
        session: ort.InferenceSession,
        config: GenaiConfig,
        capacity: int,
        slots: int,
        *,
        avoids_int4: bool = False,
    ) -> None:
        self.capacity = capacity
        self.avoids_int4 = avoids_int4
        self.batcher = StepBatcher(slots)
        self.memory = _mapped_zeros((config.layers, 2, slots, config.kv_heads, capacity, config.head_size))
        self._session = session
        self._vocabulary = config.vocabulary
        self._bindings: dict[range, ort.IOBinding] = {}

    @classmethod
    def to_share(
        cls, session: ort.InferenceSession, config: GenaiConfig, max_length: int, *, avoids_int4: bool
    ) -> Self:
        capacity = max(_LEAST_CAPACITY, 1 << (max_length - 1).bit_length())
        slot_bytes = config.layers * 2 * config.kv_heads * capacity * config.head_size * 4
        affordable = int(_MEMORY_SHARE * usable_memory().available / slot_bytes)
        return cls(session, config, capacity, max(1, min(affordable, _MOST_SLOTS)), avoids_int4=avoids_int4)

    def run(
        self,
        slots: range,
        held: Sequence[int],
        tokens: Sequence[Sequence[int]],
        logit_count: int = 1,
        options: ort.RunOptions | None = None,
    ) -> Logits:
        """Each slot reads its `tokens` after those that it holds. Returns [slots, logit_count, vocabulary]."""
        lengths = np.array(held)[:, None] + len(tokens[0])
        inputs = {
            "input_ids": np.array(tokens, np.int64),
            "attention_mask": (np.arange(lengths.max()) < lengths).astype(np.int64),
            LOGIT_COUNT: np.array([logit_count], np.int64),
        }
        if self.avoids_int4:
            inputs[INT4_TOKENS] = np.zeros(1, np.int64)
        binding = self._bindings.get(slots) or self._bind(slots)
        for name, array in inputs.items():
            binding.bind_input(name, "cpu", 0, np.int64, array.shape, array.ctypes.data)
        logits = np.empty((len(slots), logit_count, self._vocabulary), np.float32)
        binding.bind_output(COUNTED_LOGITS, "cpu", 0, np.float32, logits.shape, logits.ctypes.data)
        self._session.run_with_iobinding(binding, options)
        return logits

    def _bind(self, slots: range) -> ort.IOBinding:
        self._bindings[slots] = binding = self._session.io_binding()
        for layer, pair in enumerate(self.memory[:, :, slots.start : slots.stop]):
            for past, present, half in zip(PAST, PRESENT, pair, strict=True):
                place = ("cpu", 0, np.float32, half.shape, half.ctypes.data)
                binding.bind_input(past % layer, *place)
                binding.bind_output(present % layer, *place)
        return binding


class SlotCache:
    slice_tokens = 128  # bounds the activations' memory; longer slices are no faster

    def __init__(self, array: SlotArray) -> None:
        """Raises LookupError if the array is full. It lives for as long as one of its slots is open."""
        self._slot = array.batcher.join(self)
        self._array = array

    @property
    def has_company(self) -> bool:
        return self._array.batcher.has_company

    def first(self, length: int) -> NDArray[np.float32]:
        """A view of the keys and values of that many tokens."""
        return self._array.memory[:, :, self._slot, :, :length]

    def extend(self, held: int, tokens: list[int], logit_count: int, options: ort.RunOptions) -> Logits:
        array, slot = self._array, self._slot
        if len(tokens) == 1:
            return array.batcher.step(slot, held, tokens[0], array.run)
        array.batcher.excuse(slot)
        return np.asarray(array.run(range(slot, slot + 1), [held], [tokens], logit_count, options)[0])

    def close(self) -> None:
        if hasattr(self, "_array"):
            self._array.batcher.leave(self._slot)
            del self._array


def _mapped_zeros(shape: tuple[int, ...]) -> NDArray[np.float32]:
    """Zeros that go back to the system when freed. malloc would keep a cache's worth for each of a server's threads."""
    pages = mmap.mmap(-1, 4 * math.prod(shape), access=mmap.ACCESS_COPY)
    if sys.platform == "linux":
        with suppress(OSError):  # a kernel without huge pages
            pages.madvise(mmap.MADV_NOHUGEPAGE)  # one would span the slots that are not in use
    return np.frombuffer(pages, np.float32).reshape(shape)
