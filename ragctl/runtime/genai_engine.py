"""Generation through onnxruntime-genai, for any architecture and provider that it knows."""

import ctypes
import json
import threading
import weakref
from collections.abc import Sequence

import numpy as np

from ragctl.contract.errors import RefusedError
from ragctl.models import Model, damaged
from ragctl.runtime import genai_library as genai
from ragctl.runtime.compute import Compute
from ragctl.runtime.decoding import BaseDecoder, Decoder, Logits
from ragctl.runtime.devices import FATAL_ONLY
from ragctl.runtime.genai_config import read_genai_config
from ragctl.runtime.session import THREADING

_SLICE_TOKENS = 128


class GenaiEngine:
    name = "genai"
    max_draft = 0

    def __init__(self, model: Model, compute: Compute) -> None:
        self.model = model
        self.vocabulary = read_genai_config(model).vocabulary
        try:
            self.handle = _load(model, compute)
        except RuntimeError as error:
            if compute.provider == "cpu":
                raise damaged(model.path, error) from error
            raise RefusedError(
                "provider_unavailable",
                f"onnxruntime-genai cannot run {model.manifest.name} on {compute.provider}: {error}",
                "Install its build for that provider, or use --provider cpu.",
            ) from error
        weakref.finalize(self, genai.destroy, "Model", self.handle)

    def start(self, max_length: int, prefix: Sequence[int] = ()) -> Decoder:
        decoder = GenaiDecoder(self, max_length)
        if prefix:
            decoder.prefill(prefix)
        return decoder


class GenaiDecoder(BaseDecoder):
    """Only ever appends tokens and reads logits. GenAI's sampling would leave a token out of the cache."""

    def __init__(self, engine: GenaiEngine, max_length: int) -> None:
        super().__init__(engine.model, max_length, _SLICE_TOKENS)
        self._engine = engine  # a generator must not outlive its model
        self._held = 0  # GenAI's own length; a rewind reaches it with the next tokens
        self._closing = threading.Lock()
        parameters = genai.create("CreateGeneratorParams", engine.handle)
        try:
            genai.call("GeneratorParamsSetSearchNumber", parameters, b"max_length", max_length)
            self._handle = genai.create("CreateGenerator", engine.handle, parameters)
        finally:
            genai.destroy("GeneratorParams", parameters)
        self._destroy = weakref.finalize(self, genai.destroy, "Generator", self._handle)

    def cancel(self) -> None:
        super().cancel()
        with self._closing:
            if self._destroy.alive:
                genai.call("Generator_SetRuntimeOption", self._handle, b"terminate_session", b"1")

    def close(self) -> None:
        super().cancel()
        with self._closing:
            self._destroy()

    def _forward(self, tokens: list[int], logit_count: int) -> Logits:
        if logit_count > 1:
            raise ValueError("onnxruntime-genai gives only the last token's logits")
        if self._held > len(self.tokens):
            genai.call("Generator_RewindTo", self._handle, len(self.tokens))
        genai.call(
            "Generator_AppendTokens", self._handle, (ctypes.c_int32 * len(tokens))(*tokens), len(tokens)
        )
        self._held = len(self.tokens) + len(tokens)
        tensor = genai.create("Generator_GetLogits", self._handle)
        try:
            data = ctypes.cast(genai.create("TensorGetData", tensor), ctypes.POINTER(ctypes.c_float))
            return np.array(np.ctypeslib.as_array(data, (1, self._engine.vocabulary)), np.float32)
        finally:
            genai.destroy("Tensor", tensor)


def _load(model: Model, compute: Compute) -> ctypes.c_void_p:
    options = {"intra_op_num_threads": compute.threads, "log_severity_level": FATAL_ONLY, **THREADING}
    config = genai.create("CreateConfig", str(model.path).encode())
    try:
        genai.call(
            "ConfigOverlay", config, json.dumps({"model": {"decoder": {"session_options": options}}}).encode()
        )
        if compute.provider != model.manifest.provider or compute.provider == "cpu":
            genai.call("ConfigClearProviders", config)
        if compute.provider != "cpu":
            genai.call("ConfigAppendProvider", config, compute.provider.encode())
        return genai.create("CreateModelFromConfig", config)
    finally:
        genai.destroy("Config", config)
