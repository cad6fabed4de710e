"""Gemma 2: norms after attention and the MLP too, capped scores and logits, and a window in every other layer."""

from dataclasses import replace
from typing import Any, ClassVar

from ragctl.build.architectures.gemma import Gemma
from ragctl.build.checkpoint import Checkpoint
from ragctl.build.decoder.architecture import Layer


class Gemma2(Gemma):
    defaults: ClassVar[dict[str, Any]] = Gemma.defaults | {
        "query_pre_attn_scalar": 256,
        "attn_logit_softcapping": 50.0,
        "final_logit_softcapping": 30.0,
        "sliding_window": 4096,
        "sliding_window_pattern": 2,
    }
    has_output_norms = True

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self.attention_scale = self.config["query_pre_attn_scalar"] ** -0.5
        self.attention_cap = self.config["attn_logit_softcapping"]
        self.logit_cap = self.config["final_logit_softcapping"]

    def is_sliding(self, index: int) -> bool:
        return bool((index + 1) % self.config["sliding_window_pattern"])

    def layer(self, index: int) -> Layer:
        names = ("post_attention", "pre_feedforward", "post_feedforward")
        after_attention, before_mlp, after_mlp = (self.gain(f"layers.{index}.{n}_layernorm") for n in names)
        return replace(super().layer(index), mlp_norm=before_mlp, output_norms=(after_attention, after_mlp))
