"""Loading a generator on the engine that suits it."""

from pathlib import Path

from ragctl.contract.errors import InputError
from ragctl.models import Builder, Model
from ragctl.runtime.compute import Compute
from ragctl.runtime.decoding import Cancelled, Decoder, Engine, Logits
from ragctl.runtime.genai_engine import GenaiEngine
from ragctl.runtime.ort_engine import OrtEngine
from ragctl.runtime.placement import load_placed

__all__ = ["Cancelled", "Decoder", "Engine", "Logits", "load_generator"]


def load_generator(
    model: Model, compute: Compute, engine: str = "auto", *, cache_dir: Path | None = None
) -> Engine:
    """`cache_dir` is where the prefixes given to `Engine.start` are kept between processes."""
    return load_placed(model, compute, lambda placed: _load(model, placed, engine, cache_dir))


def _load(model: Model, compute: Compute, engine: str, cache_dir: Path | None) -> Engine:
    ort_can_run = model.manifest.builder is Builder.RAGCTL and compute.provider == "cpu"
    if engine in ("auto", "ort") and ort_can_run:
        return OrtEngine(model, compute, cache_dir)
    if engine in ("auto", "genai"):
        return GenaiEngine(model, compute)
    raise InputError(
        "bad_engine",
        f"The engine {engine!r} cannot run {model.manifest.name} on {compute.provider}.",
        "Use auto or genai. The ort engine runs only graphs that ragctl wrote, on the CPU.",
    )
