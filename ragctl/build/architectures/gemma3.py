"""Gemma 3, for text: normalised queries and keys in place of the caps, and a rotary base for each kind of layer."""

from dataclasses import replace
from typing import Any, ClassVar

from ragctl.build.architectures.gemma2 import Gemma2
from ragctl.build.decoder.architecture import Layer


class Gemma3(Gemma2):
    # Those that also see images list only what differs from these.
    defaults: ClassVar[dict[str, Any]] = Gemma2.defaults | {
        "attn_logit_softcapping": None,
        "final_logit_softcapping": None,
        "sliding_window_pattern": 6,
        "num_attention_heads": 8,
        "num_key_value_heads": 4,
        "vocab_size": 262208,
        "max_position_embeddings": 131072,
        "rope_theta": 1e6,
        "rope_local_base_freq": 1e4,
    }

    def rope(self, index: int) -> dict[str, Any]:
        rope, is_local = super().rope(index), self.window(index) is not None
        if is_local:
            rope |= {"rope_type": "default", "rope_theta": rope["rope_local_base_freq"]}
        return {**rope, **rope.get("sliding_attention" if is_local else "full_attention", {})}

    def layer(self, index: int) -> Layer:
        query, key = (self.gain(f"layers.{index}.self_attn.{name}_norm") for name in "qk")
        return replace(super().layer(index), head_norms=(query, key))
