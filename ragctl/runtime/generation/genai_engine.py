"""Generation through onnxruntime-genai, for any architecture and provider that it knows."""

import ctypes
import json
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache

import numpy as np

from ragctl.models import Model, damaged
from ragctl.runtime.compute import Compute
from ragctl.runtime.generation import genai_library as genai
from ragctl.runtime.generation.engine import BaseDecoder, Cancelled, Decoder, Engine, Logits
from ragctl.runtime.generation.genai_config import read_genai_config
from ragctl.runtime.providers.catalogue import CPU, Provider, provider_named
from ragctl.runtime.providers.devices import (
    FATAL_ONLY,
    error_message,
    find_device,
    plugin_library,
    provider_lock,
)
from ragctl.runtime.providers.session import THREADING, cannot_run

_SLICE_TOKENS = 128
_NEVER = -1e4  # a logit that no search picks, and that fp16 can hold


class GenaiEngine(Engine):
    name = "genai"
    remembers_prefix = False
    max_draft = 0

    def __init__(self, model: Model, compute: Compute) -> None:
        self.model = model
        self.config = read_genai_config(model)
        self.provider = provider = provider_named(compute.provider)
        self.runs_on = provider.name
        find_device(provider)
        try:
            with provider_lock(provider):
                self.handle = _load(model, compute.threads, provider)
        except RuntimeError as error:
            if provider.name == CPU:
                raise damaged(model.path, error) from error
            raise cannot_run(model.path, provider.name, error_message(error)) from error
        weakref.finalize(self, genai.destroy, "Model", self.handle)
        if provider.own_memory and genai.text("ModelGetDeviceType", self.handle).lower() == CPU:
            raise provider.unavailable("onnxruntime-genai put the model on the CPU instead")

    def start(
        self, max_length: int, prefix: Sequence[int] = (), *, batched: bool = False, faithful: bool = False
    ) -> Decoder:
        if self.provider.appends_once:
            return ReplayingDecoder(self, max_length, prefix)
        decoder = GenaiDecoder(self, max_length, _SLICE_TOKENS)
        if prefix:
            decoder.prefill(prefix)
        return decoder


class GenaiDecoder(BaseDecoder):
    """Only ever appends tokens and reads logits. GenAI's sampling would leave a token out of the cache."""

    def __init__(self, engine: GenaiEngine, max_length: int, slice_tokens: int) -> None:
        super().__init__(engine.model, max_length, slice_tokens)
        self._engine = engine  # a generator must not outlive its model
        self._held = 0  # GenAI's own length; a rewind reaches it with the next tokens
        self._closing = threading.Lock()
        with provider_lock(engine.provider):
            self._create()

    def cancel(self) -> None:
        super().cancel()
        with self._closing:
            if self._destroy.alive:
                genai.call("Generator_SetRuntimeOption", self._handle, b"terminate_session", b"1")

    def close(self) -> None:
        super().cancel()
        with provider_lock(self._engine.provider), self._closing:
            self._destroy()

    def _create(self) -> None:
        parameters = genai.create("CreateGeneratorParams", self._engine.handle)
        try:
            genai.call("GeneratorParamsSetSearchNumber", parameters, b"max_length", self._max_length)
            genai.call("GeneratorParamsSetSearchBool", parameters, b"do_sample", False)
            self._handle = genai.create("CreateGenerator", self._engine.handle, parameters)
        finally:
            genai.destroy("GeneratorParams", parameters)
        self._destroy = weakref.finalize(self, genai.destroy, "Generator", self._handle)

    def _forward(self, tokens: list[int], logit_count: int) -> Logits:
        if logit_count > 1:
            raise ValueError("onnxruntime-genai gives only the last token's logits")
        with provider_lock(self._engine.provider):
            self._feed(tokens)
            self._held = len(self.tokens) + len(tokens)
            with self._logits() as (_, logits):
                return logits.copy()

    def _feed(self, tokens: list[int]) -> None:
        if self._held > len(self.tokens):
            try:
                genai.call("Generator_RewindTo", self._handle, len(self.tokens))
            except RuntimeError:  # a recurrent state, as LFM2 has, cannot be taken back
                self._replay(tokens)
                return
        self._append_tokens(tokens)

    def _replay(self, tokens: list[int]) -> None:
        if self._held:
            with self._closing:
                self._destroy()
                if self._cancelled:
                    raise Cancelled
                self._create()
        self._append_tokens(self.tokens + tokens)

    def _append_tokens(self, tokens: list[int]) -> None:
        array = (ctypes.c_int32 * len(tokens))(*tokens)
        genai.call("Generator_AppendTokens", self._handle, array, len(tokens))

    @contextmanager
    def _logits(self) -> Iterator[tuple[ctypes.c_void_p, Logits]]:
        """GenAI's copy of the logits in the host's memory, and a view of it."""
        tensor = genai.create("Generator_GetLogits", self._handle)
        try:
            data = ctypes.cast(genai.create("TensorGetData", tensor), ctypes.POINTER(ctypes.c_float))
            yield tensor, np.ctypeslib.as_array(data, (1, self._engine.config.vocabulary))
        finally:
            genai.destroy("Tensor", tensor)


class ReplayingDecoder(GenaiDecoder):
    """For providers that take one prompt and no rewind.

    A single token is forced on GenAI's own search. Anything else reads the whole sequence again.
    """

    def __init__(self, engine: GenaiEngine, max_length: int, prefix: Sequence[int]) -> None:
        super().__init__(engine, max_length, slice_tokens=max_length)
        if prefix:
            self._require_room(prefix)
            self.tokens += prefix  # read with the prompt that follows it

    def _feed(self, tokens: list[int]) -> None:
        continues = len(tokens) == 1 and 0 < self._held == len(self.tokens)
        # The search would stop for good at an end token, or on filling the sequence.
        if (
            continues
            and tokens[0] not in self._engine.config.end_tokens
            and self._held + 1 < self._max_length
        ):
            self._force(tokens[0])
        else:
            self._replay(tokens)

    def _force(self, token: int) -> None:
        with self._logits() as (tensor, logits):
            logits[...] = _NEVER
            logits[0, token] = 0
            genai.call("Generator_SetLogits", self._handle, tensor)
        genai.call("Generator_GenerateNextToken", self._handle)


def _load(model: Model, threads: int, provider: Provider) -> ctypes.c_void_p:
    _register_plugin(provider)
    options = {"intra_op_num_threads": threads, "log_severity_level": FATAL_ONLY, **THREADING}
    config = genai.create("CreateConfig", str(model.path).encode())
    try:
        genai.call(
            "ConfigOverlay", config, json.dumps({"model": {"decoder": {"session_options": options}}}).encode()
        )
        if provider.name != model.manifest.provider or provider.name == CPU:
            genai.call("ConfigClearProviders", config)
        if provider.name != CPU:
            genai.call("ConfigAppendProvider", config, provider.name.encode())
        return genai.create("CreateModelFromConfig", config)
    finally:
        genai.destroy("Config", config)


@cache
def _register_plugin(provider: Provider) -> None:
    """GenAI loads an onnxruntime of its own, which knows nothing of the Python module's plugins."""
    if library := plugin_library(provider):
        genai.register_plugin(provider.ort_name, library)
