"""Rounding a weight matrix [outputs, inputs] to integers: by rows for int8, by blocks for int4."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ragctl.build.checkpoint import Floats

# Without VNNI, x86 adds two byte products in 16 bits and saturates. Weights within 7 bits cannot overflow.
ROW_LIMIT = 63
_TINY = np.float32(1e-12)


@dataclass(frozen=True)
class Blocks:
    """weight = (codes - 2 ** (bits - 1)) * scales"""

    codes: NDArray[np.uint8]  # [outputs, blocks, block size]
    scales: Floats  # [outputs, blocks]
    bits: int


def round_rows(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    scales = np.maximum(np.abs(weight).max(axis=1), _TINY) / np.float32(ROW_LIMIT)
    return np.rint(weight / scales[:, None]).astype(np.int8), scales


def round_blocks(weight: Floats, bits: int, block_size: int) -> Blocks:
    padded = np.pad(weight, ((0, 0), (0, -weight.shape[1] % block_size)))
    blocks = padded.reshape(len(weight), -1, block_size)
    half = 1 << (bits - 1)
    extreme = np.take_along_axis(blocks, np.abs(blocks).argmax(-1, keepdims=True), -1)
    scales = np.where(extreme == 0, _TINY, extreme / -half)
    codes = np.clip(np.rint(blocks / scales), -half, half - 1) + half
    return Blocks(codes.astype(np.uint8), scales[..., 0], bits)
