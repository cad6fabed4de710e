"""A decoder layer's forward pass, as graph operators. The generator and its calibration both run this one."""

from collections.abc import Callable, Sequence

import numpy as np

from ragctl.build.checkpoint import Floats
from ragctl.build.decoder.architecture import Architecture, Layer
from ragctl.build.decoder.rotary import Rotary
from ragctl.build.graph.writer import Graph, int64s, onnx_type

# Multiplies a value by one of the layer's weights, which is named by its field.
Linear = Callable[[str, str], str]


class Forward:
    def __init__(self, graph: Graph, model: Architecture, mask: str, positions: int) -> None:
        """`mask` is [batch, total], with a 1 for each token that a sequence has after this run."""
        self._graph = graph
        self._model = model
        self._positions = positions
        self._rotary_tables: dict[Rotary, list[str]] = {}
        last = graph.op("Sub", graph.op("ReduceSum", mask, int64s(1), keepdims=0), int64s(1))
        total = graph.op("Squeeze", graph.op("Shape", mask, start=1))
        self._lengths = [graph.op("Cast", length, to=onnx_type(np.int32)) for length in (last, total)]

    def before_attention(self, stream: str, layer: Layer, linear: Linear) -> str:
        projected = linear(self.norm(stream, layer.attention_norm), "query_key_value")
        return projected if layer.bias is None else self._graph.op("Add", projected, layer.bias)

    def attention(self, projected: str, layer: Layer, past: Sequence[str], present: Sequence[str]) -> str:
        graph, model = self._graph, self._model
        for before, after in zip(past, present, strict=True):
            graph.input(before, np.float32, ["batch", model.kv_heads, "past", model.head_size])
            graph.output(after, ["batch", model.kv_heads, "present", model.head_size])
        if layer.rotary not in self._rotary_tables:
            self._rotary_tables[layer.rotary] = [*map(graph.constant, layer.rotary.tables(self._positions))]
        options = {"local_window_size": layer.window, "softcap": model.attention_cap}
        return graph.multi_op(
            "ms.GroupQueryAttention",
            *(self._normed_heads(projected, *layer.head_norms) if layer.head_norms else (projected, "", "")),
            *(*past, *self._lengths, *self._rotary_tables[layer.rotary]),
            outputs=[None, *present],
            num_heads=model.heads,
            kv_num_heads=model.kv_heads,
            scale=model.attention_scale,
            do_rotary=1,
            **{name: value for name, value in options.items() if value},
        )[0]

    def after_attention(self, stream: str, mixed: str, layer: Layer, linear: Linear) -> str:
        graph = self._graph
        after_attention, after_mlp = layer.output_norms or (None, None)
        stream = self._add(stream, linear(mixed, "attention_out"), after_attention)
        fused = linear(self.norm(stream, layer.mlp_norm), "gate_up")
        gate, up = graph.multi_op("Split", fused, outputs=[None] * 2, axis=2, num_outputs=2)
        if self._model.activation == "silu":
            gate = graph.op("ms.QuickGelu", gate, alpha=1.0)  # which is SiLU
        else:
            gate = graph.op("ms.FastGelu", gate)
        return self._add(stream, linear(graph.op("Mul", gate, up), "down"), after_mlp)

    def norm(self, x: str, gain: Floats) -> str:
        return self._graph.op("SimplifiedLayerNormalization", x, gain, epsilon=self._model.epsilon)

    def _add(self, stream: str, update: str, gain: Floats | None) -> str:
        return self._graph.op("Add", stream, update if gain is None else self.norm(update, gain))

    def _normed_heads(self, projected: str, query_gain: Floats, key_gain: Floats) -> list[str]:
        graph, model = self._graph, self._model

        def normed(x: str, gain: Floats) -> str:
            by_head = graph.op("Reshape", x, int64s(0, 0, -1, model.head_size))
            return graph.op("Reshape", self.norm(by_head, gain), int64s(0, 0, -1))

        widths = int64s(model.heads, model.kv_heads, model.kv_heads) * model.head_size
        query, key, value = graph.multi_op("Split", projected, widths, outputs=[None] * 3, axis=2)
        return [normed(query, query_gain), normed(key, key_gain), value]
