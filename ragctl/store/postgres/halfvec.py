"""Stored vectors in pgvector's binary form, and back. Half precision holds every int8 exactly."""

import struct
from collections.abc import Sequence

import numpy as np

from ragctl.store.vectors.exact import Vectors

_HEADER = struct.Struct(">HH")  # the dimensions, and nothing


def encode(stored: bytes) -> bytes:
    return _HEADER.pack(len(stored), 0) + np.frombuffer(stored, np.int8).astype(">f2").tobytes()


def decode(sent: Sequence[bytes]) -> Vectors:
    """One or more results of `halfvec_send`."""
    halves = np.frombuffer(b"".join(each[_HEADER.size :] for each in sent), ">f2")
    return halves.astype(np.int8).reshape(len(sent), -1)
