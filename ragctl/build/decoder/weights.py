"""A generator's weights, a layer at a time, as they are or in a basis that quantizes well.

A decoder keeps a few activations that are far larger than the rest, and those ruin 8-bit arithmetic. RMS
normalisation commutes with rotation, so the whole residual stream can be turned by one orthogonal matrix
that is folded into the weights (QuaRot, Ashkboos et al., 2024). The function is unchanged, and every
normalised activation is then close to a standard normal.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ragctl.build.checkpoint import Floats
from ragctl.build.decoder.architecture import Architecture, Layer

_TABLE_ROWS = 4096


class Weights:
    def __init__(self, model: Architecture, *, quantized: bool) -> None:
        self._model = model
        # The gain of a norm that writes to the stream has no weight after it to be folded into.
        self.are_rotated = quantized and not model.has_output_norms
        if self.are_rotated:
            self._stream = _random_rotation(model.width)
            self._values = _random_rotation(model.head_size)
            self._no_gain = np.ones(model.width, np.float32)

    def embeddings(self, dtype: type) -> Floats:
        return self._table(self._model.embedding_rows, dtype)

    def head(self) -> tuple[Floats, Floats]:
        """The last norm's gain, and the weight that follows it."""
        gain, rows = self._model.gain("norm"), self._model.head_rows
        if self.are_rotated:
            return self._no_gain, self._table(lambda some: rows(some) * gain, np.float32)
        return gain, self._table(rows, np.float32)

    def layer(self, index: int) -> Layer:
        layer = self._model.layer(index)
        if not self.are_rotated:
            return layer
        # Attention only averages values, so a rotation of each head passes through it as well.
        out = layer.attention_out.reshape(-1, self._model.head_size) @ self._values
        return replace(
            layer,
            attention_norm=self._no_gain,
            query_key_value=(self._with_values_rotated(layer.query_key_value) * layer.attention_norm)
            @ self._stream,
            bias=None if layer.bias is None else self._with_values_rotated(layer.bias),
            attention_out=self._stream.T @ out.reshape(layer.attention_out.shape),
            mlp_norm=self._no_gain,
            gate_up=(layer.gate_up * layer.mlp_norm) @ self._stream,
            down=self._stream.T @ layer.down,
        )

    def _with_values_rotated(self, fused: Floats) -> Floats:
        heads, size = self._model.kv_heads, self._model.head_size
        others, values = np.split(fused, [-heads * size])
        rotated = self._values.T @ values.reshape(heads, size, -1)
        return np.concatenate([others, rotated.reshape(values.shape)])

    def _table(self, rows_at: Callable[[slice], Floats], dtype: type) -> Floats:
        count = self._model.vocabulary
        table: Floats = np.empty((count, self._model.width), dtype)
        for start in range(0, count, _TABLE_ROWS):
            some = slice(start, min(start + _TABLE_ROWS, count))
            table[some] = rows_at(some) @ self._stream if self.are_rotated else rows_at(some)
        return table


def _random_rotation(size: int) -> Floats:
    rotation, _ = np.linalg.qr(np.random.default_rng(size).standard_normal((size, size)))
    return np.asarray(rotation, np.float32)
