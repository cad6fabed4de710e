"""The server's side of a private query: it scores every vector blindly, and hands out whole buckets."""

import base64
from collections.abc import Sequence
from typing import Any

import numpy as np

from ragctl.contract.errors import BusyError, RefusedError, no_vectors
from ragctl.search.private.buckets import bucket_count
from ragctl.search.private.scheme import Scorer
from ragctl.search.retriever import distinct
from ragctl.store.flat_chunks import passage_to_json
from ragctl.store.interface import Searchable
from ragctl.store.vectors.exact import lengths_of

MAX_CHUNKS = 50_000  # time, memory and the reply all grow in step with them


class PackedIndex:
    """One version of an index."""

    def __init__(self, snapshot: Searchable) -> None:
        if snapshot.frequency(None, MAX_CHUNKS + 1) > MAX_CHUNKS:
            hint = "Serve a smaller collection for private queries."
            raise RefusedError(
                "index_too_large", f"A private query takes at most {MAX_CHUNKS:,} chunks.", hint
            )
        ids, vectors = snapshot.distinct_vectors()
        if not len(ids):
            raise no_vectors()
        # Shuffled, so that a bucket's chunks are from all over the index.
        order = np.random.default_rng(0).permutation(len(ids))
        self._ids, self._vectors, self._version = ids[order], vectors[order], snapshot.version()
        self._lengths = lengths_of(self._vectors.astype(np.float32)).tolist()
        self._scorer = Scorer(self._vectors)

    def scores(self, query: Sequence[str]) -> dict[str, Any]:
        return {"version": self._version, "lengths": self._lengths, "products": self._scorer.products(query)}

    def bucket(self, snapshot: Searchable, version: str, number: int) -> list[dict[str, Any]]:
        """Each of its passages as a search would give it, with its vector."""
        if version != self._version:
            raise BusyError("busy", "The index changed during the query.", "Try again.")
        places = slice(number, None, bucket_count(len(self._ids)))
        found = snapshot.fetch(self._ids[places].tolist())
        entries = []
        for id_, vector in zip(self._ids[places].tolist(), self._vectors[places], strict=True):
            passage = found[id_]
            if copies := snapshot.copies(passage):
                passage = next(distinct(snapshot, dict.fromkeys([id_, *copies], 0.0), 1))
            entries.append({"passage": passage_to_json(passage), "vector": base64.b64encode(vector).decode()})
        return entries
