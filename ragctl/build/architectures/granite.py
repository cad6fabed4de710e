"""Granite: a Llama with four constants, which are folded into its weights and its attention's scale."""

from dataclasses import replace
from typing import Any, ClassVar

from ragctl.build.architectures.llama import Llama
from ragctl.build.checkpoint import Checkpoint, Floats
from ragctl.build.decoder.architecture import Layer


class Granite(Llama):
    defaults: ClassVar[dict[str, Any]] = dict.fromkeys(
        ("attention_multiplier", "embedding_multiplier", "logits_scaling", "residual_multiplier"), 1.0
    )

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self.attention_scale = self.config["attention_multiplier"]
        self.embedding_scale = self.config["embedding_multiplier"]

    def layer(self, index: int) -> Layer:
        layer, share = super().layer(index), self.config["residual_multiplier"]
        return replace(layer, attention_out=layer.attention_out * share, down=layer.down * share)

    def head_rows(self, rows: slice) -> Floats:
        return super().head_rows(rows) / float(self.config["logits_scaling"])
