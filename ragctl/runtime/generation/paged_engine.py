"""Generation on a graph with paged attention, whose KV cache stays on the GPU in blocks.

onnxruntime-genai runs these graphs only in a scheduler that picks the tokens itself, while ragctl's answers
are steered through their logits. So the graph is bound directly, and each decoder has its own blocks.
"""

from collections.abc import Sequence

import numpy as np

from ragctl.models import Model
from ragctl.runtime.compute import Compute
from ragctl.runtime.generation.engine import BaseDecoder, Decoder, Engine, Logits
from ragctl.runtime.generation.genai_config import PAST, PRESENT, read_genai_config
from ragctl.runtime.library import ort
from ragctl.runtime.providers.devices import provider_lock
from ragctl.runtime.providers.session import cannot_run, describe, open_session, provider_of

BLOCK_TOKENS = 256  # the smallest that CUDA's paged FlashAttention takes for every head size
PAGING_PROVIDERS = ("cuda", "webgpu")
_SLICE_TOKENS = 512


class PagedEngine(Engine):
    name = "paged"
    remembers_prefix = False
    max_draft = 7

    def __init__(self, model: Model, compute: Compute) -> None:
        if compute.provider not in PAGING_PROVIDERS:
            raise cannot_run(model.path, compute.provider, "it has no paged attention")
        self._model = model
        self._session = open_session(model, compute)
        self.runs_on = describe(self._session)

    def start(self, max_length: int, prefix: Sequence[int] = ()) -> Decoder:
        decoder = PagedDecoder(self._model, self._session, max_length)
        if prefix:
            decoder.prefill(prefix)
        return decoder


class PagedDecoder(BaseDecoder):
    def __init__(self, model: Model, session: ort.InferenceSession, max_length: int) -> None:
        super().__init__(model, max_length, _SLICE_TOKENS)
        config = read_genai_config(model)
        self._session = session
        self._provider = provider_of(session)
        self._options = ort.RunOptions()
        self._blocks = np.arange(-(-max_length // BLOCK_TOKENS), dtype=np.int32)
        shape = (len(self._blocks), BLOCK_TOKENS, config.kv_heads, config.head_size)
        with provider_lock(self._provider):
            self._cache = {
                (past % layer, present % layer): session.create_ortvalue_from_shape_and_type(
                    shape, np.float16, self._provider.name
                )
                for layer in range(config.layers)
                for past, present in zip(PAST, PRESENT, strict=True)
            }

    def cancel(self) -> None:
        super().cancel()
        self._options.terminate = True

    def close(self) -> None:
        self.cancel()
        with provider_lock(self._provider):
            self._cache.clear()

    def _forward(self, tokens: list[int], logit_count: int) -> Logits:
        held, new = len(self.tokens), len(tokens)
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
            for (past, present), blocks in self._cache.items():
                binding.bind_ortvalue_input(past, blocks)
                binding.bind_ortvalue_output(present, blocks)
            self._session.run_with_iobinding(binding, self._options)
            return np.array(binding.get_outputs()[0].numpy(), np.float32)
