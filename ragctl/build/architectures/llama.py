"""The fused graph of a Llama, with the inputs and outputs that onnxruntime-genai expects.

The work between one attention and the next is a section. With two kernels, each section is written twice
and the graph picks by the number of tokens: int4 to decode one, int8 to read several.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from math import gcd

import numpy as np

from ragctl.build.architectures.llama_calibration import Calibration
from ragctl.build.architectures.llama_weights import Layer, LlamaWeights, hadamard
from ragctl.build.checkpoint import Floats
from ragctl.build.graph.linear import (
    block_linear,
    bounded_int8_linear,
    float_linear,
    int8_block_linear,
    per_token_int8_linear,
)
from ragctl.build.graph.writer import Graph, int64s, onnx_type
from ragctl.build.quantize.rounding import Blocks
from ragctl.contract.events import Progress
from ragctl.models import Kernel
from ragctl.runtime.generation.genai_config import COUNTED_LOGITS, LOGIT_COUNT, PAST, PRESENT

BLOCK_SIZE = 64
_HADAMARD_SIZE = 64
_NORMAL_BOUND = 4.2  # in standard deviations; clipping beyond it costs less than a coarser step would


@dataclass(frozen=True)
class _Prepared:
    floats: Layer
    int4: dict[str, Blocks]


class LlamaWriter:
    def __init__(
        self, graph: Graph, weights: LlamaWeights, precision: str, kernel: Kernel, *, on_cpu: bool = True
    ) -> None:
        self._graph = graph
        self._weights = weights
        self._precision = precision
        self._kernel = kernel
        self._on_cpu = on_cpu
        self._block_size = gcd(
            BLOCK_SIZE, weights.width, weights.hidden_width, weights.heads * weights.head_size
        )

        self._ids = graph.input("input_ids", np.int64, ["batch", "tokens"])
        mask = graph.input("attention_mask", np.int64, ["batch", "total"])
        self._logit_count = graph.optional_input(LOGIT_COUNT, int64s(1))
        self._is_decoding = graph.op("Equal", graph.op("Shape", self._ids, start=1), int64s(1))
        last = graph.op("Sub", graph.op("ReduceSum", mask, int64s(1), keepdims=0), int64s(1))
        total = graph.op("Squeeze", graph.op("Shape", mask, start=1))
        self._attention_inputs = [
            *(graph.op("Cast", length, to=onnx_type(np.int32)) for length in (last, total)),
            *(graph.constant(table) for table in weights.rotary_tables()),
        ]

    def write(self, conversations: list[list[int]]) -> Iterator[Progress]:
        graph, weights = self._graph, self._weights
        # The table is mapped from disk, so only the rows in use take memory.
        table = weights.embeddings(np.float32 if self._precision == "fp32" else np.float16)
        stream = graph.op("Cast", graph.op("Gather", table, self._ids), to=onnx_type(np.float32))
        calibration = Calibration(weights, table, conversations) if self._precision == "int4" else None
        del table

        previous, mixed = None, ""
        for index in range(weights.layers):
            yield Progress("build", index, weights.layers, "layers")
            floats = weights.layer(index)
            layer = _Prepared(floats, calibration.fit(floats, self._block_size) if calibration else {})
            if previous is None:
                (projected,) = self._with_kernels(partial(self._start_layer, stream, layer))
            else:
                stream, projected = self._with_kernels(partial(self._section, stream, mixed, previous, layer))
            previous, mixed = layer, self._attention(projected, index)

        # After the last attention, tokens no longer meet: only those whose logits are wanted go on.
        start = graph.op("Neg", self._logit_count)
        stream, mixed = (graph.op("Slice", x, start, int64s(1 << 62), int64s(1)) for x in (stream, mixed))
        assert previous is not None
        (stream,) = self._with_kernels(partial(self._finish_layer, stream, mixed, previous))
        self._head(self._norm(stream))
        yield Progress("build", weights.layers, weights.layers, "layers")

    def _with_kernels(self, section: Callable[[Kernel], list[str]]) -> list[str]:
        if self._kernel is not Kernel.INT4_WITH_INT8_PREFILL:
            return section(self._kernel)
        decode, prefill = partial(section, Kernel.INT4_BLOCKS), partial(section, Kernel.INT8_ROWS)
        return self._graph.choose(self._is_decoding, decode, prefill)

    def _start_layer(self, stream: str, layer: _Prepared, kernel: Kernel) -> list[str]:
        return [self._linear(self._norm(stream), layer, "query_key_value", kernel)]

    def _section(
        self, stream: str, mixed: str, layer: _Prepared, following: _Prepared, kernel: Kernel
    ) -> list[str]:
        (stream,) = self._finish_layer(stream, mixed, layer, kernel)
        return [stream, *self._start_layer(stream, following, kernel)]

    def _finish_layer(self, stream: str, mixed: str, layer: _Prepared, kernel: Kernel) -> list[str]:
        graph = self._graph
        stream = graph.op("Add", stream, self._linear(mixed, layer, "attention_out", kernel))
        fused = self._linear(self._norm(stream), layer, "gate_up", kernel)
        gate, up = graph.multi_op("Split", fused, outputs=[None] * 2, axis=2, num_outputs=2)
        hidden = graph.op("Mul", graph.op("ms.QuickGelu", gate, alpha=1.0), up)  # at alpha 1 it is SiLU
        return [graph.op("Add", stream, self._linear(hidden, layer, "down", kernel))]

    def _norm(self, stream: str) -> str:
        gain = np.ones(self._weights.width, np.float32)  # the real one is folded into the next weight
        return self._graph.op("SimplifiedLayerNormalization", stream, gain, epsilon=self._weights.epsilon)

    def _attention(self, projected: str, index: int) -> str:
        graph, weights = self._graph, self._weights
        past = [name % index for name in PAST]
        present = [name % index for name in PRESENT]
        for before, after in zip(past, present, strict=True):
            graph.input(before, np.float32, ["batch", weights.kv_heads, "past", weights.head_size])
            graph.output(after, ["batch", weights.kv_heads, "present", weights.head_size])
        return graph.multi_op(
            "ms.GroupQueryAttention",
            *(projected, "", "", *past, *self._attention_inputs),
            outputs=[None, *present],
            num_heads=weights.heads,
            kv_num_heads=weights.kv_heads,
            do_rotary=1,
        )[0]

    def _head(self, normed: str) -> None:
        head = self._weights.head()
        if self._kernel is Kernel.FLOAT:
            logits = float_linear(self._graph, normed, head, self._precision)
        else:
            # What all rows share moves every logit alike, and would only use up the integers' range.
            head -= head.mean(axis=0)
            linear = per_token_int8_linear if self._on_cpu else int8_block_linear
            logits = linear(self._graph, normed, head)
        self._graph.op("Identity", logits, name=COUNTED_LOGITS)
        self._graph.output(COUNTED_LOGITS, ["batch", "count", self._weights.vocabulary])
        self._graph.op("Gather", logits, int64s(-1), axis=1, name="logits")
        self._graph.output("logits", ["batch", 1, self._weights.vocabulary])

    def _linear(self, x: str, layer: _Prepared, name: str, kernel: Kernel) -> str:
        """`name` is the weight's field in `Layer`."""
        graph = self._graph
        weight: Floats = getattr(layer.floats, name)
        if kernel is Kernel.FLOAT:
            return float_linear(graph, x, weight, self._precision)
        if kernel is Kernel.INT4_BLOCKS:
            return block_linear(graph, x, layer.int4[name], weight.shape[1])
        if kernel is Kernel.INT8_BLOCKS:
            return int8_block_linear(graph, x, weight)
        if name in ("query_key_value", "gate_up"):  # these read the normalised, rotated stream
            return bounded_int8_linear(graph, x, weight, _NORMAL_BOUND)
        if name == "down":  # no rotation passes through the gate, so this one is made at run time
            spread = hadamard(gcd(_HADAMARD_SIZE, weight.shape[1]))
            groups = graph.op("MatMul", graph.op("Reshape", x, int64s(0, -1, len(spread))), spread)
            x = graph.op("Reshape", groups, int64s(0, -1, weight.shape[1]))
            weight = (weight.reshape(-1, len(spread)) @ spread).reshape(weight.shape)
        return per_token_int8_linear(graph, x, weight)
