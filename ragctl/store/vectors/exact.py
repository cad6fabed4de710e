"""Vectors as they are stored, a byte a dimension, and the exact search over them."""

import sqlite3
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.int8]
Ids = NDArray[np.int64]

NONE: tuple[Ids, Vectors] = np.empty(0, np.int64), np.empty((0, 0), np.int8)
# A scope with no more chunks than this is scanned exactly; a larger one filters what the graph finds.
MAX_SCANNED_SCOPE = 20_000
_BATCH_ROWS = 8192


def quantize(vectors: NDArray[np.float32]) -> Vectors:
    """Stretch each vector over the whole int8 range. Cosine ignores length, so no scale need be kept."""
    peak = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-12)
    return np.asarray(np.rint(vectors * (127 / peak)), dtype=np.int8)


def batches(rows: sqlite3.Cursor) -> Iterator[tuple[Ids, Vectors]]:
    """Rows of (id, vector) as arrays, a bounded number at a time."""
    while batch := rows.fetchmany(_BATCH_ROWS):
        ids, blobs = zip(*batch, strict=True)
        yield np.array(ids, np.int64), np.frombuffer(b"".join(blobs), np.int8).reshape(len(ids), -1)


def lengths_of(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    # einsum, not @: BLAS would wake a thread pool that then spins beside the models.
    return np.asarray(np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1), np.float32)


def cosines(stored: Vectors, query: NDArray[np.float32]) -> NDArray[np.float32]:
    vectors = stored.astype(np.float32)
    return np.asarray(np.einsum("ij,j->i", vectors, query) / lengths_of(vectors))


def scan(rows: sqlite3.Cursor, query: NDArray[np.float32], count: int) -> dict[int, float]:
    """The `count` rows nearest to the unit vector `query`, as id -> cosine."""
    best_ids, best = np.empty(0, np.int64), np.empty(0, np.float32)
    for ids, stored in batches(rows):
        best_ids, best = np.concatenate([best_ids, ids]), np.concatenate([best, cosines(stored, query)])
        keep = np.argsort(-best, kind="stable")[:count]
        best_ids, best = best_ids[keep], best[keep]
    return dict(zip(best_ids.tolist(), best.tolist(), strict=True))
