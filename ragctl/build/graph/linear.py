"""A linear layer as graph operators, for each way of storing its weight [outputs, inputs]."""

from math import gcd

import numpy as np
from numpy.typing import NDArray

from ragctl.build.checkpoint import Floats
from ragctl.build.graph.writer import Graph, int64s, onnx_type
from ragctl.build.quantize.rounding import Blocks, round_rows

_INT8_ARITHMETIC = 4  # MatMulNBits' accuracy level
_INT8_BLOCK = 32
_ZERO_POINT = np.array(128, np.uint8)


def float_linear(graph: Graph, x: str, weight: Floats, precision: str) -> str:
    if precision == "fp32":
        return graph.op("MatMul", x, weight.T)
    # CPUs have no fast half-precision product: fp16 halves the file, and is widened as it loads.
    return graph.op("MatMul", x, graph.op("Cast", weight.T.astype(np.float16), to=onnx_type(np.float32)))


def dynamic_int8_linear(graph: Graph, x: str, weight: Floats, bias: Floats) -> str:
    """Quantizes its input with one scale for all tokens."""
    codes, scales = round_rows(weight)
    return graph.op("ms.DynamicQuantizeMatMul", x, codes.T, scales, "", bias)


def bounded_int8_linear(graph: Graph, x: str, weight: Floats, bound: float) -> str:
    """For an input known to lie within +-bound. A fixed scale keeps each token independent of the rest."""
    codes, scales = round_rows(weight)
    step = np.array(bound / 127, np.float32)
    quantized = graph.op("QuantizeLinear", x, step, _ZERO_POINT)
    return graph.op("ms.MatMulIntegerToFloat", quantized, codes.T, step, scales, _ZERO_POINT)


def per_token_int8_linear(graph: Graph, x: str, weight: Floats) -> str:
    peak = graph.op("ReduceMax", graph.op("Abs", x), int64s(-1))
    peak = graph.op("Add", peak, np.array(1e-20, np.float32))
    return graph.op("Mul", bounded_int8_linear(graph, graph.op("Div", x, peak), weight, 1.0), peak)


def spread(graph: Graph, x: str, weight: Floats, group: int) -> tuple[str, Floats]:
    """Rotates both in groups of inputs, so that an outlier does not use up its token's int8 range."""
    inputs = weight.shape[1]
    rotation = _hadamard(gcd(group, inputs))
    groups = graph.op("MatMul", graph.op("Reshape", x, int64s(-1, len(rotation))), rotation)
    rotated = (weight.reshape(-1, len(rotation)) @ rotation).reshape(weight.shape)
    return graph.op("Reshape", groups, graph.op("Shape", x)), rotated


def block_linear(graph: Graph, x: str, blocks: Blocks, inputs: int) -> str:
    codes = (blocks.codes + 8).astype(np.uint8)
    packed = codes[..., 0::2] | codes[..., 1::2] << np.uint8(4)
    return _n_bit_product(graph, x, packed, blocks.scales, inputs, bits=4)


def int8_block_linear(graph: Graph, x: str, weight: Floats) -> str:
    """int8 weights for an accelerator. The other int8 products exist only on the CPU."""
    codes, scales = round_rows(np.pad(weight, ((0, 0), (0, -weight.shape[1] % _INT8_BLOCK))))
    blocks = (codes.view(np.uint8) ^ _ZERO_POINT).reshape(len(codes), -1, _INT8_BLOCK)
    return _n_bit_product(
        graph, x, blocks, scales[:, None].repeat(blocks.shape[1], 1), weight.shape[1], bits=8
    )


def _hadamard(size: int) -> Floats:
    """The orthogonal matrix that spreads one large input most evenly. The size is a power of two."""
    matrix = np.ones((1, 1))
    while len(matrix) < size:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return np.asarray(matrix / size**0.5, np.float32)


def _n_bit_product(
    graph: Graph, x: str, packed: NDArray[np.uint8], scales: Floats, inputs: int, bits: int
) -> str:
    return graph.op(
        "ms.MatMulNBits",
        x,
        packed,
        scales,
        K=inputs,
        N=len(packed),
        bits=bits,
        block_size=packed.shape[-1] * 8 // bits,
        accuracy_level=_INT8_ARITHMETIC,
    )
