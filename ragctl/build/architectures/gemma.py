"""Gemma: a Llama with GELU, scaled embeddings, and gains that are stored less one."""

from typing import Any, ClassVar

from ragctl.build.architectures.llama import Llama
from ragctl.build.checkpoint import Checkpoint, Floats


class Gemma(Llama):
    defaults: ClassVar[dict[str, Any]] = {"head_dim": 256, "tie_word_embeddings": True}

    def __init__(self, checkpoint: Checkpoint) -> None:
        super().__init__(checkpoint)
        self.embedding_scale = self.width**0.5
        self.activation = "gelu"  # the first checkpoints name the exact one, and were trained with tanh's

    def gain(self, norm: str) -> Floats:
        return 1 + super().gain(norm)
