"""A linear layer as graph operators, for each way of storing its weight [outputs, inputs]."""

import numpy as np

from ragctl.build.checkpoint import Floats
from ragctl.build.graph import Graph, onnx_type
from ragctl.build.quantize import Blocks, round_rows

_INT8_ARITHMETIC = 4  # MatMulNBits' accuracy level


def float_linear(graph: Graph, x: str, weight: Floats, precision: str) -> str:
    if precision == "fp32":
        return graph.op("MatMul", x, weight.T)
    # CPUs have no fast half-precision product: fp16 halves the file, and is widened as it loads.
    return graph.op("MatMul", x, graph.op("Cast", weight.T.astype(np.float16), to=onnx_type(np.float32)))


def dynamic_int8_linear(graph: Graph, x: str, weight: Floats, bias: Floats | None) -> str:
    """Quantizes its input with one scale for all tokens."""
    codes, scales = round_rows(weight)
    return graph.op("ms.DynamicQuantizeMatMul", x, codes.T, scales, *([] if bias is None else ["", bias]))


def block_linear(graph: Graph, x: str, blocks: Blocks, inputs: int) -> str:
    codes = blocks.codes
    return graph.op(
        "ms.MatMulNBits",
        x,
        codes[..., 0::2] | codes[..., 1::2] << 4 if blocks.bits == 4 else codes,
        blocks.scales,
        K=inputs,
        N=len(codes),
        bits=blocks.bits,
        block_size=codes.shape[-1],
        accuracy_level=_INT8_ARITHMETIC,
    )
