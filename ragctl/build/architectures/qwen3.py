"""Qwen3: it normalises each head's query and key, where Qwen2 has biases."""

from dataclasses import replace
from typing import Any, ClassVar

from ragctl.build.architectures.qwen2 import Qwen
from ragctl.build.decoder.architecture import Layer


class Qwen3(Qwen):
    defaults: ClassVar[dict[str, Any]] = {"head_dim": 128}

    def layer(self, index: int) -> Layer:
        query, key = (self.gain(f"layers.{index}.self_attn.{name}_norm") for name in "qk")
        return replace(super().layer(index), head_norms=(query, key))
