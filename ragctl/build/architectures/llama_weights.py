"""A Llama checkpoint's weights, a layer at a time, as they are or in a basis that quantizes well.

A decoder keeps a few activations that are far larger than the rest, and those ruin 8-bit arithmetic. RMS
normalisation commutes with rotation, so the whole residual stream can be turned by one orthogonal matrix
that is folded into the weights (QuaRot, Ashkboos et al., 2024). The function is unchanged, and every
normalised activation is then close to a standard normal.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ragctl.build.checkpoint import Checkpoint, Floats

_MAX_CONTEXT = 32768  # the rotary tables are stored for every position
_TABLE_ROWS = 4096
WIDTH_MULTIPLE = 32


@dataclass(frozen=True)
class Layer:
    """Weights are [outputs, inputs]. The gain of each norm is folded into the weight that follows it."""

    query_key_value: Floats
    attention_out: Floats
    gate_up: Floats
    down: Floats


def is_plain_llama(config: dict[str, Any]) -> bool:
    """Whether ragctl's own graph computes this checkpoint exactly."""
    return (
        config.get("model_type") in ("llama", "mistral")
        and config.get("hidden_act", "silu") == "silu"
        and not any(map(config.get, ("attention_bias", "mlp_bias", "sliding_window", "quantization_config")))
        and _rope(config)["rope_type"] in ("default", "linear", "llama3")
        and not any(config[key] % WIDTH_MULTIPLE for key in ("hidden_size", "intermediate_size"))
        and _head_size(config) % 16 == 0
        and _head_size(config) * config["num_attention_heads"] % WIDTH_MULTIPLE == 0
    )


class LlamaWeights:
    def __init__(self, checkpoint: Checkpoint, *, rotated: bool) -> None:
        self._checkpoint = checkpoint
        config = checkpoint.config
        self.layers: int = config["num_hidden_layers"]
        self.width: int = config["hidden_size"]
        self.hidden_width: int = config["intermediate_size"]
        self.heads: int = config["num_attention_heads"]
        self.kv_heads: int = config.get("num_key_value_heads") or self.heads
        self.head_size = _head_size(config)
        self.vocabulary: int = config["vocab_size"]
        self.context_length: int = min(config["max_position_embeddings"], _MAX_CONTEXT)
        self.epsilon = float(config.get("rms_norm_eps", 1e-6))
        self._rotated = rotated
        if rotated:
            self._stream_rotation = _random_rotation(self.width)
            self._value_rotation = _random_rotation(self.head_size)

    @property
    def layer_parameters(self) -> int:
        attention = 2 * (self.heads + self.kv_heads) * self.head_size
        return self.layers * self.width * (attention + 3 * self.hidden_width)

    def embeddings(self, dtype: type) -> Floats:
        return self._table("model.embed_tokens.weight", np.ones(self.width, np.float32), dtype)

    def head(self) -> Floats:
        tied = self._checkpoint.config.get("tie_word_embeddings") or "lm_head.weight" not in self._checkpoint
        name = "model.embed_tokens.weight" if tied else "lm_head.weight"
        return self._table(name, self._checkpoint.tensor("model.norm.weight"), np.float32)

    def layer(self, index: int) -> Layer:
        def tensor(name: str) -> Floats:
            return self._checkpoint.tensor(f"model.layers.{index}.{name}.weight")

        query, key, value, out = (tensor(f"self_attn.{name}_proj") for name in "qkvo")
        down = tensor("mlp.down_proj")
        if self._rotated:
            # Attention only averages values, so a rotation of each head passes through it as well.
            by_head = value.reshape(self.kv_heads, self.head_size, self.width)
            value = (self._value_rotation.T @ by_head).reshape(value.shape)
            out = (out.reshape(-1, self.head_size) @ self._value_rotation).reshape(out.shape)
            out, down = self._stream_rotation.T @ out, self._stream_rotation.T @ down
        gate_up = np.concatenate([tensor("mlp.gate_proj"), tensor("mlp.up_proj")])
        return Layer(
            self._rotate_rows(np.concatenate([query, key, value]) * tensor("input_layernorm")),
            out,
            self._rotate_rows(gate_up * tensor("post_attention_layernorm")),
            down,
        )

    def rotary_tables(self) -> tuple[Floats, Floats]:
        """Cosines and sines, [positions, head size / 2]."""
        rope = _rope(self._checkpoint.config)
        frequencies = rope["rope_theta"] ** -(np.arange(0, self.head_size, 2) / self.head_size)
        if rope["rope_type"] == "linear":
            frequencies /= rope["factor"]
        elif rope["rope_type"] == "llama3":  # slow frequencies are stretched, and fast ones kept
            turns = rope["original_max_position_embeddings"] * frequencies / (2 * np.pi)
            kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
            frequencies *= kept + (1 - kept) / rope["factor"]
        angles = np.outer(np.arange(self.context_length), frequencies)
        return np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)

    def _table(self, name: str, gain: Floats, dtype: type) -> Floats:
        table: Floats = np.empty((self.vocabulary, self.width), dtype)
        for start in range(0, self.vocabulary, _TABLE_ROWS):
            rows = slice(start, min(start + _TABLE_ROWS, self.vocabulary))
            table[rows] = self._rotate_rows(self._checkpoint.tensor(name, rows) * gain)
        return table

    def _rotate_rows(self, rows: Floats) -> Floats:
        return rows @ self._stream_rotation if self._rotated else rows


def hadamard(size: int) -> Floats:
    """The orthogonal matrix that spreads one large input most evenly. The size is a power of two."""
    matrix = np.ones((1, 1))
    while len(matrix) < size:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return np.asarray(matrix / size**0.5, np.float32)


def _random_rotation(size: int) -> Floats:
    rotation, _ = np.linalg.qr(np.random.default_rng(size).standard_normal((size, size)))
    return np.asarray(rotation, np.float32)


def _head_size(config: dict[str, Any]) -> int:
    return int(config.get("head_dim") or config["hidden_size"] // config["num_attention_heads"])


def _rope(config: dict[str, Any]) -> dict[str, Any]:
    """transformers 5 moved these settings from `rope_theta` and `rope_scaling` to `rope_parameters`."""
    given = config.get("rope_parameters") or config.get("rope_scaling") or {}
    return {
        "rope_theta": config.get("rope_theta", 10000.0),
        "rope_type": given.get("type", "default"),
        **given,
    }
