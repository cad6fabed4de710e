"""What a family of generators has to say about itself. Its files are in `architectures/`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

from ragctl.build.checkpoint import Checkpoint, Floats
from ragctl.build.decoder.rotary import ROPE_TYPES, Rotary, rotary_of

WIDTH_MULTIPLE = 32
_HEAD_MULTIPLE = 16  # of what GroupQueryAttention rotates
_MAX_CONTEXT = 32768  # the rotary tables are stored for every position
_ACTIVATIONS = {"silu": "silu", "gelu_new": "gelu", "gelu_pytorch_tanh": "gelu"}
# Where a checkpoint keeps its language model. One that also sees images nests it.
_PREFIXES = ("model.", "language_model.model.", "model.language_model.")


@dataclass(frozen=True)
class Layer:
    """Weights are [outputs, inputs]. A norm is given by its gain."""

    attention_norm: Floats
    query_key_value: Floats
    attention_out: Floats
    mlp_norm: Floats
    gate_up: Floats
    down: Floats
    rotary: Rotary
    window: int | None  # how many tokens attention sees, if not all
    bias: Floats | None = None  # of the queries, keys and values
    head_norms: tuple[Floats, Floats] | None = None  # of each head's query, and of its key
    output_norms: tuple[Floats, Floats] | None = None  # of what attention adds to the stream, and the MLP


class Architecture(ABC):
    """Attributes have the values of a Llama, and a family overrides those in which it differs."""

    defaults: ClassVar[dict[str, Any]] = {}  # for what transformers lets config.json leave out
    has_output_norms = False
    embedding_scale = 1.0
    attention_cap: float | None = None
    logit_cap: float | None = None

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self.config = config = self.defaults | (checkpoint.config.get("text_config") or checkpoint.config)
        self.layers: int = config["num_hidden_layers"]
        self.width: int = config["hidden_size"]
        self.hidden_width: int = config["intermediate_size"]
        self.heads: int = config["num_attention_heads"]
        self.kv_heads: int = config.get("num_key_value_heads") or self.heads
        self.head_size: int = config.get("head_dim") or self.width // self.heads
        self.vocabulary: int = config["vocab_size"]
        self.epsilon = float(config.get("rms_norm_eps", 1e-6))
        self.activation = _ACTIVATIONS.get(config.get("hidden_act", "silu"))
        self.attention_scale: float = self.head_size**-0.5

    @abstractmethod
    def layer(self, index: int) -> Layer: ...

    @property
    def is_supported(self) -> bool:
        """Whether ragctl's own graph computes this checkpoint exactly."""
        widths = (self.width, self.hidden_width, self.heads * self.head_size)
        return (
            self.activation is not None
            and not any(map(self.config.get, ("attention_bias", "mlp_bias")))
            and "quantization_config" not in self._checkpoint.config
            and not any(width % WIDTH_MULTIPLE for width in widths)
            and self.head_size % _HEAD_MULTIPLE == 0
            and all(
                self.rope(index)["rope_type"] in ROPE_TYPES and self.rotary(index).size % _HEAD_MULTIPLE == 0
                for index in range(self.layers)
            )
        )

    @property
    def context_length(self) -> int:
        rope = self.rope(0)
        # Past its original length, LongRoPE changes every position's angles, and no cached key would hold.
        length = "original_" * (rope["rope_type"] == "longrope") + "max_position_embeddings"
        return int(min(rope[length], _MAX_CONTEXT))

    @property
    def layer_parameters(self) -> int:
        attention = 2 * (self.heads + self.kv_heads) * self.head_size
        return self.layers * self.width * (attention + 3 * self.hidden_width)

    def is_sliding(self, index: int) -> bool:
        """For a config.json that lists no `layer_types`."""
        return True

    def window(self, index: int) -> int | None:
        kinds = self.config.get("layer_types")
        slides = kinds[index] == "sliding_attention" if kinds else self.is_sliding(index)
        return self.config.get("sliding_window") if slides else None

    def rope(self, index: int) -> dict[str, Any]:
        """transformers 5 gathers in `rope_parameters` what was in `rope_scaling` and at the top."""
        given = self.config.get("rope_parameters") or self.config.get("rope_scaling") or {}
        return {"rope_theta": 10000.0, **self.config, "rope_type": given.get("type", "default"), **given}

    def rotary(self, index: int) -> Rotary:
        return rotary_of(self.rope(index), self.head_size)

    def embedding_rows(self, rows: slice) -> Floats:
        return self.tensor("embed_tokens.weight", rows) * self.embedding_scale

    def head_rows(self, rows: slice) -> Floats:
        if self.config.get("tie_word_embeddings") or "lm_head.weight" not in self._checkpoint:
            return self.tensor("embed_tokens.weight", rows)
        return self._checkpoint.tensor("lm_head.weight", rows)

    def gain(self, norm: str) -> Floats:
        return self.tensor(f"{norm}.weight")

    def tensor(self, name: str, rows: slice = slice(None)) -> Floats:
        names = [prefix + name for prefix in _PREFIXES]
        return self._checkpoint.tensor(next(filter(self._checkpoint.__contains__, names), names[0]), rows)
