"""Rounding a weight matrix [outputs, inputs] to integers: by rows for int8, by blocks for int4."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ragctl.build.checkpoint import Floats

_LOWEST, _HIGHEST = -8, 7
_TINY = np.float32(1e-12)
_SCALE_FACTORS = (1.0, 1.08, 0.95, 0.9, 0.84)
_WEIGHTS_IN_CACHE = 1 << 16
_COUPLED_INPUTS = 2048  # bounds the cubic cost of a Cholesky factor, and its memory
_COLUMNS_PER_UPDATE = 64
_SHRINKAGE = 0.3  # towards the diagonal, as a few thousand tokens estimate correlations roughly


@dataclass(frozen=True)
class Blocks:
    """weight = codes * scales, with codes from -8 to 7."""

    codes: NDArray[np.int8]  # [outputs, blocks, block size]
    scales: Floats  # [outputs, blocks]


def round_rows(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Codes, and a scale for each row.

    Without VNNI, x86 adds the products of two neighbouring weights in 16 bits, and saturates. The usual cure
    is 7-bit weights. Keeping each pair's sum within 128 is as safe, and halves the squared error.
    """
    codes, scales = [], []
    for rows in _a_few_rows_at_a_time(weight):
        pair_sums = rows[:, :-1:2] + rows[:, 1::2]
        peaks = np.maximum(np.abs(rows).max(axis=1), np.abs(pair_sums).max(axis=1))
        scales.append(np.maximum(peaks, _TINY) / np.float32(127))
        codes.append(np.rint(rows / scales[-1][:, None]).astype(np.int8))
    return np.concatenate(codes), np.concatenate(scales)


def round_blocks(weight: Floats, block_size: int) -> Blocks:
    """Round each weight to its nearest code."""
    weight = np.pad(weight, ((0, 0), (0, -weight.shape[1] % block_size)))
    scales = _search_scales(weight, np.ones(weight.shape[1], np.float32), block_size)
    codes = _nearest(weight.reshape(len(weight), -1, block_size) / scales[..., None])
    return Blocks(codes.astype(np.int8), scales)


def fit_blocks(weight: Floats, inputs: Floats, block_size: int) -> Blocks:
    """Round so as to keep `inputs @ weight.T` close, where inputs is a sample [tokens, inputs].

    This is GPTQ (Frantar et al., 2022): columns are rounded in turn, most used first, and each one makes up
    for the errors of those before it, as far as their inputs are correlated.
    """
    energy = np.square(inputs).mean(axis=0)
    energy += 0.02 * np.median(energy) + _TINY  # an input that the sample never used still matters
    scales = _search_scales(weight, energy, block_size)
    columns, column_scales = np.ascontiguousarray(weight.T), np.ascontiguousarray(scales.T)
    codes = np.empty(columns.shape, np.int8)
    for group in np.array_split(np.arange(len(columns)), -(-len(columns) // _COUPLED_INPUTS)):
        order = group[np.argsort(-energy[group], kind="stable")]
        feedback = _error_feedback(inputs.take(order, axis=1), energy[order])
        codes[order] = _round_in_turn(columns[order], column_scales[order // block_size], feedback)
    return Blocks(np.ascontiguousarray(codes.T).reshape(len(weight), -1, block_size), scales)


def _a_few_rows_at_a_time(weight: Floats) -> list[Floats]:
    """Temporaries of this size stay in the CPU's cache."""
    return np.array_split(weight, min(len(weight), -(-weight.size // _WEIGHTS_IN_CACHE)))


def _nearest(values: Floats) -> Floats:
    return np.rint(values).clip(_LOWEST, _HIGHEST)


def _search_scales(weight: Floats, importance: Floats, block_size: int) -> Floats:
    """For each block, the scale with the least weighted error among a few around the usual one."""
    factors = np.array(_SCALE_FACTORS, np.float32)
    importance = importance.reshape(-1, block_size)
    scales = []
    for rows in _a_few_rows_at_a_time(weight):
        blocks = rows.reshape(len(rows), -1, block_size)
        extreme = np.take_along_axis(blocks, np.abs(blocks).argmax(-1, keepdims=True), -1)
        usual = np.where(extreme == 0, _TINY, extreme / _LOWEST)
        steps = blocks / usual
        errors = []
        for factor in factors:
            miss = _nearest(steps / factor) * factor - steps
            errors.append(np.einsum("rbk,bk->rb", miss * miss, importance))
        scales.append(usual[..., 0] * factors[np.argmin(errors, axis=0)])
    return np.concatenate(scales)


def _error_feedback(inputs: Floats, energy: Floats) -> Floats:
    """Row k says how much of each earlier column's error column k should absorb."""
    hessian = inputs.T @ inputs / np.float32(len(inputs))
    np.fill_diagonal(hessian, energy * (1 + _SHRINKAGE))
    upper = np.linalg.cholesky(hessian[::-1, ::-1])[::-1, ::-1]  # hessian = upper @ upper.T
    return np.ascontiguousarray((upper / upper.diagonal()).T, np.float32)


def _round_in_turn(columns: Floats, scales: Floats, feedback: Floats) -> NDArray[np.int8]:
    codes = np.empty(columns.shape, np.int8)
    errors = np.empty_like(columns)
    for start in range(0, len(columns), _COLUMNS_PER_UPDATE):
        batch = slice(start, start + _COLUMNS_PER_UPDATE)
        targets = columns[batch] + feedback[batch, :start] @ errors[:start]
        for k, target in enumerate(targets, start):
            codes[k] = code = _nearest((target + feedback[k, start:k] @ errors[start:k]) / scales[k])
            errors[k] = columns[k] - code * scales[k]
    return codes
