"""Looks up the vectors that one index already has, so that another need not embed the same text."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from sqlite_utils import Database

from ragctl.contract.passages import Chunk
from ragctl.store.records import input_hash


def stored_vectors(db: Database, inputs: Iterable[str]) -> dict[str, NDArray[np.float32]]:
    """By the embedder's input. They have the stored length, so quantizing them again changes nothing."""
    found = {}
    for text in inputs:
        key = input_hash(Chunk(text, None, "", None, ()))
        if row := db.execute("SELECT vector FROM vectors WHERE input_hash = ?", (key,)).fetchone():
            found[text] = np.frombuffer(row[0], np.int8).astype(np.float32)
    return found
