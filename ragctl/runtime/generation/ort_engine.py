"""Generation through onnxruntime's IOBinding, over a KV cache that ragctl holds: in slots, or paged on a GPU."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from threading import Lock
from weakref import WeakSet

from ragctl.models import Kernel, Model
from ragctl.runtime.compute import Compute
from ragctl.runtime.generation.core_lending import CoreLender
from ragctl.runtime.generation.engine import BaseDecoder, Decoder, Engine, Logits, require_length
from ragctl.runtime.generation.genai_config import read_genai_config
from ragctl.runtime.generation.paged_cache import PAGING_PROVIDERS, PagedCache
from ragctl.runtime.generation.prefix_cache import PrefixCache
from ragctl.runtime.generation.slot_cache import SlotArray, SlotCache
from ragctl.runtime.library import ort
from ragctl.runtime.providers.session import cannot_run, describe, open_session

# With int8 rows, several tokens cost little more than one. int4 blocks are unpacked again for each token.
_MAX_DRAFT, _MAX_DRAFT_INT4 = 11, 1


class OrtEngine(Engine):
    name = "ort"

    def __init__(self, model: Model, compute: Compute, cache_dir: Path | None = None) -> None:
        self._is_paged = model.manifest.paged_attention
        if self._is_paged and compute.provider not in PAGING_PROVIDERS:
            raise cannot_run(model.path, compute.provider, "it has no paged attention")
        self.remembers_prefix = not self._is_paged
        self.max_draft = _MAX_DRAFT_INT4 if model.manifest.kernel == Kernel.INT4_BLOCKS else _MAX_DRAFT
        self._model = model
        self._config = read_genai_config(model)
        self._session = open_session(model, compute)
        self.runs_on = describe(self._session)
        self._lender = CoreLender(self._session, compute.threads)
        self._prefixes = PrefixCache(model, self.runs_on, cache_dir)
        self._arrays: WeakSet[SlotArray] = WeakSet()
        self._allocating = Lock()

    def start(
        self, max_length: int, prefix: Sequence[int] = (), *, batched: bool = False, faithful: bool = False
    ) -> Decoder:
        require_length(max_length, self._model.manifest.max_tokens)
        avoids_int4 = self._model.manifest.int4_is_optional and faithful
        steps_in_int8 = avoids_int4 or self._model.manifest.kernel == Kernel.INT8_ROWS
        cache = self._cache(max_length, batched, avoids_int4)
        decoder = OrtDecoder(self._model, cache, max_length, steps_in_int8=steps_in_int8)
        if prefix:
            decoder.begin_with(prefix, self._prefixes)
        return decoder

    def lend_core(self) -> AbstractContextManager[object]:
        return nullcontext() if self._is_paged else self._lender.lend()

    def _cache(self, max_length: int, batched: bool, avoids_int4: bool) -> SlotCache | PagedCache:
        if self._is_paged:
            return PagedCache(self._session, self._config, max_length)
        if not batched:
            return SlotCache(
                SlotArray(self._session, self._config, max_length, slots=1, avoids_int4=avoids_int4)
            )
        with self._allocating:
            for array in self._arrays:
                if array.capacity >= max_length and array.avoids_int4 == avoids_int4:
                    with suppress(LookupError):
                        return SlotCache(array)
            self._arrays.add(
                array := SlotArray.to_share(self._session, self._config, max_length, avoids_int4=avoids_int4)
            )
            return SlotCache(array)


class OrtDecoder(BaseDecoder):
    def __init__(
        self, model: Model, cache: SlotCache | PagedCache, max_length: int, *, steps_in_int8: bool
    ) -> None:
        super().__init__(model, max_length, cache.slice_tokens)
        self._cache = cache
        self._steps_in_int8 = steps_in_int8
        self._options = ort.RunOptions()

    def begin_with(self, prefix: Sequence[int], prefixes: PrefixCache) -> None:
        if isinstance(self._cache, PagedCache):
            self.prefill(prefix)
            return
        self._require_room(prefix)
        held = self._cache.first(len(prefix))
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
        self._cache.close()

    def _forward(self, tokens: list[int], logit_count: int) -> Logits:
        # Attention sums a lone token in another order, and int8's rounding magnifies that until words change.
        # With the one before it, a token gets the very logits that it gets in a draft of any length.
        again = (
            self.tokens[-1:] if len(tokens) == 1 and self._steps_in_int8 and not self._shares_steps else []
        )
        return self._cache.extend(len(self.tokens) - len(again), again + tokens, logit_count, self._options)

    @property
    def _shares_steps(self) -> bool:
        """Only lone tokens can be batched."""
        return isinstance(self._cache, SlotCache) and self._cache.has_company
