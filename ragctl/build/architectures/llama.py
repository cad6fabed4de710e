"""Llama, and Mistral, which is a Llama with a sliding window. The other families say how they differ."""

import numpy as np

from ragctl.build.checkpoint import Floats
from ragctl.build.decoder.architecture import Architecture, Layer


class Llama(Architecture):
    def layer(self, index: int) -> Layer:
        layer = f"layers.{index}"
        return Layer(
            attention_norm=self.gain(f"{layer}.input_layernorm"),
            query_key_value=self.query_key_value(f"{layer}.self_attn"),
            attention_out=self.tensor(f"{layer}.self_attn.o_proj.weight"),
            mlp_norm=self.gain(f"{layer}.post_attention_layernorm"),
            gate_up=self.gate_up(f"{layer}.mlp"),
            down=self.tensor(f"{layer}.mlp.down_proj.weight"),
            rotary=self.rotary(index),
            window=self.window(index),
        )

    def query_key_value(self, attention: str) -> Floats:
        return np.concatenate([self.tensor(f"{attention}.{name}_proj.weight") for name in "qkv"])

    def gate_up(self, mlp: str) -> Floats:
        return np.concatenate([self.tensor(f"{mlp}.{name}_proj.weight") for name in ("gate", "up")])
