"""Running models. Importing this package turns off the runtimes' telemetry and loads nothing else."""

import os
import sys
from functools import partial
from importlib import import_module
from types import ModuleType

# onnxruntime and onnxruntime-genai report usage by default, and read this variable only as they load.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# The first release's docs/scripts/fidelity.py imports from these modules, which have since moved.
_MOVED = {
    "chat": "generation.chat", "generator": "generation.load", "embedder": "encoders.embedder",
    "encoder": "encoders.encoder", "reranker": "encoders.reranker",
}  # fmt: skip


def _forward(module: str, name: str) -> object:
    if name.startswith("_"):  # tools that scan `sys.modules` must not load a runtime
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{module}"), name)


for _old, _new in _MOVED.items():
    sys.modules[f"{__name__}.{_old}"] = globals()[_old] = _alias = ModuleType(f"{__name__}.{_old}")
    vars(_alias)["__getattr__"] = partial(_forward, _new)
