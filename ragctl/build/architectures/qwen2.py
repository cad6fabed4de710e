"""Qwen2 and Qwen2.5: a Llama with biases on its queries, keys and values."""

from dataclasses import replace

import numpy as np

from ragctl.build.architectures.llama import Llama
from ragctl.build.decoder.architecture import Layer


class Qwen(Llama):
    def is_sliding(self, index: int) -> bool:
        """The published checkpoints name a window, and turn it off."""
        return bool(self.config.get("use_sliding_window")) and index >= self.config["max_window_layers"]


class Qwen2(Qwen):
    def layer(self, index: int) -> Layer:
        biases = [self.tensor(f"layers.{index}.self_attn.{name}_proj.bias") for name in "qkv"]
        return replace(super().layer(index), bias=np.concatenate(biases))
