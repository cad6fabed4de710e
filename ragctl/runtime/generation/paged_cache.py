"""A KV cache that stays on the GPU in blocks, for a graph with paged attention.

onnxruntime-genai runs these graphs only in a scheduler that picks the tokens itself, while ragctl's answers
are steered through their logits. So the graph is bound directly, and each sequence has its own blocks.
"""

import numpy as np

from ragctl.runtime.generation.engine import Logits
from ragctl.runtime.generation.genai_config import PAST, PRESENT, GenaiConfig
from ragctl.runtime.library import ort
from ragctl.runtime.providers.devices import provider_lock
from ragctl.runtime.providers.session import provider_of

BLOCK_TOKENS = 256  # the smallest that CUDA's paged FlashAttention takes for every head size
PAGING_PROVIDERS = ("cuda", "webgpu")


class PagedCache:
    slice_tokens = 512

    def __init__(self, session: ort.InferenceSession, config: GenaiConfig, max_length: int) -> None:
        self._session = session
        self._provider = provider_of(session)
        self._blocks = np.arange(-(-max_length // BLOCK_TOKENS), dtype=np.int32)
        shape = (len(self._blocks), BLOCK_TOKENS, config.kv_heads, config.head_size)
        with provider_lock(self._provider):
            self._layers = {
                (past % layer, present % layer): session.create_ortvalue_from_shape_and_type(
                    shape, np.float16, self._provider.name
                )
                for layer in range(config.layers)
                for past, present in zip(PAST, PRESENT, strict=True)
            }

    def extend(self, held: int, tokens: list[int], logit_count: int, options: ort.RunOptions) -> Logits:
        new = len(tokens)
        inputs = {
            "input_ids": np.array(tokens, np.int64),
            "block_table": self._blocks[None],
            "cumulative_sequence_lengths": np.array([0, new], np.int32),
            "past_sequence_lengths": np.array([held], np.int32),
            "attention_metadata": np.array([new, held + new, held + new], np.int32),  # bounds on the lengths
            "logits_indices": np.arange(new - logit_count, new, dtype=np.int32),
        }
        with provider_lock(self._provider):
            binding = self._session.io_binding()
            for name, array in inputs.items():
                binding.bind_cpu_input(name, array)
            binding.bind_output("logits")
            for (past, present), blocks in self._layers.items():
                binding.bind_ortvalue_input(past, blocks)
                binding.bind_ortvalue_output(present, blocks)
            self._session.run_with_iobinding(binding, options)
            return np.array(binding.get_outputs()[0].numpy(), np.float32)

    def close(self) -> None:
        with provider_lock(self._provider):
            self._layers.clear()
