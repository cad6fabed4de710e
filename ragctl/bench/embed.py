"""`bench embed`: how fast documents are embedded, with fastembed beside it if asked."""

import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import numpy as np

from ragctl.bench.peers import FastembedPeer
from ragctl.bench.report import Report, Value
from ragctl.contract.errors import InputError
from ragctl.contract.events import Notice, Progress, Stream
from ragctl.models import Model
from ragctl.runtime.compute import Compute
from ragctl.runtime.encoders.embedder import Embedder
from ragctl.runtime.providers.placement import place
from ragctl.runtime.tokenizer import EmbedderTokens

_ROUNDS = 3


def run(
    model: Model,
    compute: Compute,
    *,
    texts: Sequence[str],
    peer: bool = False,
    peer_folder: Path | None = None,
) -> Stream[Report]:
    """`peer_folder` holds an ONNX export for fastembed to use, in place of the one it would download."""
    if not texts:
        raise InputError("empty_input", "There is no text to embed.", "Give at least one document.")
    counter = EmbedderTokens(model)
    tokens = sum(min(count, counter.limit) for count in counter.count(texts))
    conditions: dict[str, Value] = {
        "model": model.manifest.name,
        "precision": model.manifest.precision,
        "provider": place(model, compute.provider).provider,
        "threads": compute.threads,
        "documents": len(texts),
        "tokens": tokens,
    }
    contenders: dict[str, Embedder | FastembedPeer] = {"ragctl": Embedder(model, compute)}
    if peer:
        yield Notice("Loading fastembed and finding its best batch size.")
        contenders["fastembed"] = fastembed = FastembedPeer(model, compute.threads, texts, peer_folder)
        conditions["fastembed"] = fastembed.settings
    for contender in contenders.values():
        contender.embed_documents(texts[:8])  # warm-up

    wall: dict[str, list[float]] = {name: [] for name in contenders}
    cpu = dict.fromkeys(contenders, 0.0)
    vectors = {}
    for done in range(_ROUNDS):
        yield Progress("bench", done, _ROUNDS, "rounds")
        for name, contender in contenders.items():  # in turns, so that drift in the machine meets both
            cpu_started, started = time.process_time(), time.perf_counter()
            vectors[name] = contender.embed_documents(texts)
            wall[name].append(time.perf_counter() - started)
            cpu[name] += time.process_time() - cpu_started
    yield Progress("bench", _ROUNDS, _ROUNDS, "rounds")

    rows: list[dict[str, Value]] = [
        {
            "engine": name,
            "documents_s": round(len(texts) / median(seconds), 1),
            "tok_s": round(tokens / median(seconds)),
            "wall_s": round(median(seconds), 3),
            "cpu_percent": round(100 * cpu[name] / sum(seconds)),
        }
        for name, seconds in wall.items()
    ]
    notes = [f"Medians of {_ROUNDS} rounds, tokenization included."]
    if peer:
        theirs = vectors["fastembed"] / np.linalg.norm(vectors["fastembed"], axis=1, keepdims=True)
        cosine = (vectors["ragctl"] * theirs).sum(axis=1).mean()
        speedup = median(wall["fastembed"]) / median(wall["ragctl"])
        notes.append(
            f"{speedup:.2f}x fastembed's speed; the mean cosine between their vectors is {cosine:.4f}."
        )
    return Report("embed", rows, conditions, notes)
