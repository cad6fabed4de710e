"""Loading a generator on the engine that suits it."""

from pathlib import Path

from ragctl.contract.errors import InputError
from ragctl.models import Builder, Model
from ragctl.runtime.compute import Compute
from ragctl.runtime.generation.engine import Cancelled, Decoder, Engine, Logits
from ragctl.runtime.generation.genai_engine import GenaiEngine
from ragctl.runtime.generation.ort_engine import OrtEngine
from ragctl.runtime.providers.catalogue import provider_named
from ragctl.runtime.providers.placement import load_placed

__all__ = ["Cancelled", "Decoder", "Engine", "Logits", "load_generator"]


def load_generator(
    model: Model, compute: Compute, engine: str = "auto", *, cache_dir: Path | None = None
) -> Engine:
    """`cache_dir` is where the prefixes given to `Engine.start` are kept between processes."""
    return load_placed(model, compute, lambda placed: _load(model, placed, engine, cache_dir))


def _load(model: Model, compute: Compute, engine: str, cache_dir: Path | None) -> Engine:
    paged = model.manifest.paged_attention
    # Unless it is paged, the ort engine's KV cache is a numpy array, which a GPU would copy at every step.
    in_host = model.manifest.builder is Builder.RAGCTL and not provider_named(compute.provider).own_memory
    if engine in ("auto", "ort") and (paged or in_host):
        return OrtEngine(model, compute, cache_dir)
    if engine in ("auto", "genai") and not paged:
        return GenaiEngine(model, compute)
    raise InputError(
        "bad_engine",
        f"The engine {engine!r} cannot run {model.manifest.name} on {compute.provider}.",
        "Use auto. The ort engine runs graphs that ragctl wrote or that are paged, and genai all but the paged.",
    )
