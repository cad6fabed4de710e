"""Scoring how well each passage answers a query, with a cross-encoder."""

from collections.abc import Sequence

from ragctl.models import Model
from ragctl.runtime.compute import Compute
from ragctl.runtime.encoders.encoder import Encoder


class Reranker:
    def __init__(self, model: Model, compute: Compute) -> None:
        self.model = model
        self._encoder = Encoder(model, compute)
        self.runs_on = self._encoder.runs_on

    def score(self, query: str, passages: Sequence[str]) -> list[float]:
        """Raw logits, in the passages' order. Higher is better."""
        query_ids, *encoded = self._encoder.tokenizer.encode_many([query, *passages])
        logits = self._encoder.run_many([self._encoder.pair(query_ids, ids) for ids in encoded])
        return [float(logit[0]) for logit in logits]

    def knows(self, word: str) -> bool:
        """Its vocabulary has the language's common words whole, so it serves as a dictionary."""
        return len(self._encoder.tokenizer.encode(word)) == 1
