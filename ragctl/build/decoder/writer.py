"""The fused graph of a generator, with the inputs and outputs that onnxruntime-genai expects.

The work between one attention and the next is a section. With two kernels, each section is written twice
and the graph picks by the number of tokens: int4 to decode one, int8 to read several.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from math import gcd

import numpy as np

from ragctl.build.checkpoint import Floats
from ragctl.build.decoder.architecture import Architecture, Layer
from ragctl.build.decoder.calibration import Calibration
from ragctl.build.decoder.forward import Forward
from ragctl.build.decoder.weights import Weights
from ragctl.build.graph.linear import (
    block_linear,
    bounded_int8_linear,
    float_linear,
    int8_block_linear,
    per_token_int8_linear,
    spread,
)
from ragctl.build.graph.writer import Graph, int64s, onnx_type
from ragctl.build.quantize.rounding import Blocks
from ragctl.contract.events import Progress
from ragctl.models import Kernel
from ragctl.runtime.generation.genai_config import COUNTED_LOGITS, INT4_TOKENS, LOGIT_COUNT, PAST, PRESENT

BLOCK_SIZE = 64
_HADAMARD_SIZE = 64
_NORMAL_BOUND = 4.2  # in standard deviations; clipping beyond it costs less than a coarser step would


@dataclass(frozen=True)
class _Prepared:
    floats: Layer
    int4: dict[str, Blocks]


class DecoderWriter:
    def __init__(
        self, graph: Graph, model: Architecture, precision: str, kernel: Kernel, *, on_cpu: bool = True
    ) -> None:
        self._graph = graph
        self._model = model
        self._weights = Weights(model, quantized=kernel is not Kernel.FLOAT)
        self._precision = precision
        self._kernel = kernel
        self._on_cpu = on_cpu
        self._block_size = gcd(BLOCK_SIZE, model.width, model.hidden_width, model.heads * model.head_size)

        self._ids = graph.input("input_ids", np.int64, ["batch", "tokens"])
        mask = graph.input("attention_mask", np.int64, ["batch", "total"])
        self._logit_count = graph.optional_input(LOGIT_COUNT, int64s(1))
        int4_tokens = (
            graph.optional_input(INT4_TOKENS, int64s(1))
            if kernel is Kernel.INT4_WITH_INT8_PREFILL
            else int64s(1)
        )
        self._is_decoding = graph.op("Equal", graph.op("Shape", self._ids, start=1), int4_tokens)
        self._forward = Forward(graph, model, mask, model.context_length)

    def write(self, conversations: list[list[int]]) -> Iterator[Progress]:
        graph, model = self._graph, self._model
        # The table is mapped from disk, so only the rows in use take memory.
        table = self._weights.embeddings(np.float32 if self._precision == "fp32" else np.float16)
        stream = graph.op("Cast", graph.op("Gather", table, self._ids), to=onnx_type(np.float32))
        calibration = Calibration(model, table, conversations) if self._precision == "int4" else None
        del table

        previous, mixed = None, ""
        for index in range(model.layers):
            yield Progress("build", index, model.layers, "layers")
            floats = self._weights.layer(index)
            layer = _Prepared(floats, calibration.fit(floats, self._block_size) if calibration else {})
            if previous is None:
                (projected,) = self._with_kernels(partial(self._start_layer, stream, layer))
            else:
                stream, projected = self._with_kernels(partial(self._section, stream, mixed, previous, layer))
            past, present = ([name % index for name in names] for names in (PAST, PRESENT))
            previous, mixed = layer, self._forward.attention(projected, floats, past, present)

        # After the last attention, tokens no longer meet: only those whose logits are wanted go on.
        start = graph.op("Neg", self._logit_count)
        stream, mixed = (graph.op("Slice", x, start, int64s(1 << 62), int64s(1)) for x in (stream, mixed))
        assert previous is not None
        (stream,) = self._with_kernels(partial(self._finish_layer, stream, mixed, previous))
        logits = self._head(stream)
        graph.output(graph.op("Identity", logits, name=COUNTED_LOGITS), ["batch", "count", model.vocabulary])
        graph.op("Gather", logits, int64s(-1), axis=1, name="logits")
        graph.output("logits", ["batch", 1, model.vocabulary])
        yield Progress("build", model.layers, model.layers, "layers")

    def _with_kernels(self, section: Callable[[Kernel], list[str]]) -> list[str]:
        if self._kernel is not Kernel.INT4_WITH_INT8_PREFILL:
            return section(self._kernel)
        decode, prefill = partial(section, Kernel.INT4_BLOCKS), partial(section, Kernel.INT8_ROWS)
        return self._graph.choose(self._is_decoding, decode, prefill)

    def _start_layer(self, stream: str, layer: _Prepared, kernel: Kernel) -> list[str]:
        return [self._forward.before_attention(stream, layer.floats, partial(self._linear, layer, kernel))]

    def _finish_layer(self, stream: str, mixed: str, layer: _Prepared, kernel: Kernel) -> list[str]:
        linear = partial(self._linear, layer, kernel)
        return [self._forward.after_attention(stream, mixed, layer.floats, linear)]

    def _section(
        self, stream: str, mixed: str, layer: _Prepared, following: _Prepared, kernel: Kernel
    ) -> list[str]:
        (stream,) = self._finish_layer(stream, mixed, layer, kernel)
        return [stream, *self._start_layer(stream, following, kernel)]

    def _head(self, stream: str) -> str:
        graph, cap = self._graph, self._model.logit_cap
        gain, head = self._weights.head()
        normed = self._forward.norm(stream, gain)
        if self._kernel is Kernel.FLOAT:
            logits = float_linear(graph, normed, head, self._precision)
        else:
            if (
                not cap
            ):  # what all rows share moves every logit alike, and would only use up the integers' range
                head -= head.mean(axis=0)
            linear = (
                partial(self._int8_rows, name="head") if self._on_cpu else partial(int8_block_linear, graph)
            )
            logits = linear(normed, head)
        if not cap:
            return logits
        bound = np.array(cap, np.float32)
        return graph.op("Mul", graph.op("Tanh", graph.op("Div", logits, bound)), bound)

    def _linear(self, layer: _Prepared, kernel: Kernel, x: str, name: str) -> str:
        weight: Floats = getattr(layer.floats, name)
        if kernel is Kernel.FLOAT:
            return float_linear(self._graph, x, weight, self._precision)
        if kernel is Kernel.INT4_BLOCKS:
            return block_linear(self._graph, x, layer.int4[name], weight.shape[1])
        if kernel is Kernel.INT8_BLOCKS:
            return int8_block_linear(self._graph, x, weight)
        return self._int8_rows(x, weight, name)

    def _int8_rows(self, x: str, weight: Floats, name: str) -> str:
        # No rotation passes through the gate. Where there is none, one is made at run time.
        if name == "down" or not self._weights.are_rotated:
            x, weight = spread(self._graph, x, weight, _HADAMARD_SIZE)
        elif name in ("query_key_value", "gate_up"):  # these read the normalised, rotated stream
            return bounded_int8_linear(self._graph, x, weight, _NORMAL_BOUND)
        return per_token_int8_linear(self._graph, x, weight)
