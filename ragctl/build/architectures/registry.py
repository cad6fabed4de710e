"""The families of generators that ragctl writes itself, by `model_type`."""

from ragctl.build.architectures.gemma import Gemma
from ragctl.build.architectures.gemma2 import Gemma2
from ragctl.build.architectures.gemma3 import Gemma3
from ragctl.build.architectures.granite import Granite
from ragctl.build.architectures.llama import Llama
from ragctl.build.architectures.phi3 import Phi3
from ragctl.build.architectures.qwen2 import Qwen2
from ragctl.build.architectures.qwen3 import Qwen3
from ragctl.build.architectures.smollm3 import SmolLM3
from ragctl.build.checkpoint import Checkpoint
from ragctl.build.decoder.architecture import Architecture

GENERATORS: dict[str, type[Architecture]] = {
    "gemma": Gemma,
    "gemma2": Gemma2,
    "gemma3": Gemma3,
    "gemma3_text": Gemma3,
    "granite": Granite,
    "llama": Llama,
    "mistral": Llama,
    "phi3": Phi3,
    "qwen2": Qwen2,
    "qwen3": Qwen3,
    "smollm3": SmolLM3,
}


def architecture_of(checkpoint: Checkpoint) -> Architecture | None:
    """None leaves the checkpoint to onnxruntime-genai's builder."""
    family = GENERATORS.get(checkpoint.config.get("model_type", ""))
    model = family(checkpoint) if family else None
    return model if model and model.is_supported else None
