"""Phi-3, Phi-3.5 and Phi-4-mini: a Llama whose projections are stored fused."""

from typing import Any, ClassVar

from ragctl.build.architectures.llama import Llama
from ragctl.build.checkpoint import Floats


class Phi3(Llama):
    defaults: ClassVar[dict[str, Any]] = {"rms_norm_eps": 1e-5, "original_max_position_embeddings": 4096}

    def query_key_value(self, attention: str) -> Floats:
        return self.tensor(f"{attention}.qkv_proj.weight")

    def gate_up(self, mlp: str) -> Floats:
        return self.tensor(f"{mlp}.gate_up_proj.weight")
