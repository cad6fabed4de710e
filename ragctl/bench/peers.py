"""The programs that ragctl is compared with: llama.cpp and fastembed. Neither is a dependency."""

import importlib
import operator
import time
import timeit
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import ragctl.runtime  # noqa: F401  (fastembed loads onnxruntime, whose telemetry must be off by then)
from ragctl.contract.errors import InputError, RefusedError
from ragctl.models import Model

_INSTALL = {
    "llama_cpp": 'Build it for this CPU: CMAKE_ARGS="-DGGML_NATIVE=ON" pip install llama-cpp-python',
    "fastembed": "Run: pip install fastembed",
}
_TUNING_PROMPT, _TUNING_ANSWER = 500, 25  # tokens, as in plain RAG
_FASTEMBED_BATCHES = (1, 8, 32)
_TUNING_TEXTS = 32


class LlamaCppPeer:
    """llama.cpp on all the threads. Unless told, it takes flash attention if that gives a short answer sooner."""

    def __init__(
        self, gguf: Path, threads: int, context_tokens: int = 4096, flash_attention: bool | None = None
    ) -> None:
        self._library = _import_peer("llama_cpp")
        self._options = {"n_ctx": context_tokens, "n_threads": threads, "n_threads_batch": threads}
        self._gguf = gguf
        if flash_attention is None:
            flash_attention = min((True, False), key=self._answer_seconds)
        self._load(flash_attention)
        self.settings = f"llama-cpp-python {self._library.__version__}, flash_attn={flash_attention}"

    def answer(self, system: str, user: str, max_tokens: int) -> str:
        """Greedy. Like ragctl, it does not read again a prefix shared with the previous call."""
        messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
        reply = self._llama.create_chat_completion(
            messages, max_tokens=max_tokens, temperature=0, repeat_penalty=1
        )
        return str(reply["choices"][0]["message"]["content"] or "").strip()

    def begin(self, prompt: Sequence[int]) -> NDArray[np.float32]:
        """Forget everything, read the prompt, and return the next token's logits."""
        self._llama.reset()
        return self._evaluate(prompt)

    def step(self, token: int) -> NDArray[np.float32]:
        return self._evaluate([token])

    def write(self, held: list[int], answer: list[int], most: int) -> None:
        """Write `answer` after what it has begun with, checking up to `most` tokens of its prompt lookup a step."""
        lookup = importlib.import_module("llama_cpp.llama_speculative").LlamaPromptLookupDecoding
        drafter, tokens, at = lookup(num_pred_tokens=most), [*held, *answer], len(held)
        while at < len(tokens):
            draft = drafter(np.array(tokens[: at + 1], np.intc)).tolist() if most else []
            self._verify([tokens[at], *draft], at)
            agreeing = takewhile(bool, map(operator.eq, draft, tokens[at + 1 :]))
            at += 1 + sum(agreeing)

    def _verify(self, tokens: list[int], held: int) -> None:
        """Through the C API. Given a drafter, the Python class computes logits for the whole prompt too."""
        library, context = self._library, self._llama.ctx
        library.llama_memory_seq_rm(library.llama_get_memory(context), 0, held, -1)
        batch = library.llama_batch_init(len(tokens), 0, 1)
        batch.n_tokens = len(tokens)
        for i, token in enumerate(tokens):
            batch.token[i], batch.pos[i], batch.logits[i] = token, held + i, True
            batch.n_seq_id[i], batch.seq_id[i][0] = 1, 0
        status = library.llama_decode(context, batch)
        library.llama_batch_free(batch)
        if status:
            raise InputError("bad_peer", f"llama.cpp could not decode (status {status}).")

    def _evaluate(self, tokens: Sequence[int]) -> NDArray[np.float32]:
        self._llama.eval(tokens)
        logits = self._library.llama_get_logits_ith(self._llama.ctx, -1)
        return np.ctypeslib.as_array(logits, (self._llama.n_vocab(),))

    def _load(self, flash_attention: bool) -> None:
        self._llama: Any = None  # so that two copies never count towards its peak memory
        try:
            self._llama = self._library.Llama(
                str(self._gguf), flash_attn=flash_attention, verbose=False, **self._options
            )
        except ValueError as error:
            hint = "Give a GGUF file of the same weights, quantized to Q4_0."
            raise InputError("bad_peer", f"llama.cpp cannot load {self._gguf}.", hint) from error

    def _answer_seconds(self, flash_attention: bool) -> float:
        self._load(flash_attention)
        self.begin([0, 1])
        started = time.perf_counter()
        self.begin(list(range(_TUNING_PROMPT)))
        for token in range(_TUNING_ANSWER):
            self.step(token)
        return time.perf_counter() - started


class FastembedPeer:
    """fastembed on texts sorted by length, at the batch size that is fastest here on a sample."""

    def __init__(self, model: Model, threads: int, sample: Sequence[str], folder: Path | None = None) -> None:
        library = _import_peer("fastembed")
        self._prefix = model.manifest.document_prefix
        local = {"specific_model_path": str(folder)} if folder else {}
        try:
            self._embedder = library.TextEmbedding(model.manifest.source, threads=threads, **local)
        except Exception as error:  # it raises ValueError, onnxruntime's errors and its HTTP client's
            hint = "Benchmark a model that fastembed supports, with a network or a folder of its ONNX export."
            raise RefusedError(
                "bad_peer", f"fastembed cannot load {model.manifest.source}: {error}", hint
            ) from error
        self._embedder.model.tokenizer.enable_truncation(model.manifest.max_tokens)
        self._embed(sample[:2], 1)
        tuning = sample[:_TUNING_TEXTS]
        self._batch_size = min(
            _FASTEMBED_BATCHES, key=lambda size: timeit.timeit(lambda: self._embed(tuning, size), number=1)
        )
        self.settings = f"fastembed {library.__version__}, batch_size={self._batch_size}"

    def embed_documents(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self._embed(texts, self._batch_size)

    def _embed(self, texts: Sequence[str], batch_size: int) -> NDArray[np.float32]:
        order = np.argsort([len(text) for text in texts])  # like lengths together need the least padding
        vectors = self._embedder.embed([self._prefix + texts[i] for i in order], batch_size=batch_size)
        return np.array(list(vectors), np.float32)[np.argsort(order)]


def _import_peer(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise RefusedError(
            "missing_peer", f"The peer {module} is not installed.", _INSTALL[module]
        ) from error
