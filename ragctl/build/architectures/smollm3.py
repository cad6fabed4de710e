"""SmolLM3: a Llama in which every fourth layer has no rotary embedding."""

from typing import Any, ClassVar

from ragctl.build.architectures.llama import Llama
from ragctl.build.decoder.rotary import Rotary


class SmolLM3(Llama):
    defaults: ClassVar[dict[str, Any]] = {
        "no_rope_layer_interval": 4,
        "rope_theta": 2_000_000.0,
        "tie_word_embeddings": True,
    }

    def is_sliding(self, index: int) -> bool:
        return bool(self.config.get("use_sliding_window")) and not self._is_turned(index)

    def rotary(self, index: int) -> Rotary:
        turning = super().rotary(index)
        return turning if self._is_turned(index) else Rotary((0.0,) * len(turning.frequencies))

    def _is_turned(self, index: int) -> bool:
        listed = self.config.get("no_rope_layers")  # despite its name, a 1 means that the layer has one
        return bool(listed[index] if listed else (index + 1) % self.config["no_rope_layer_interval"])
