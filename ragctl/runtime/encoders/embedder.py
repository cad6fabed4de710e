"""Texts to unit vectors, with the checkpoint's own prefixes. Text beyond the model's limit is cut off."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from ragctl.models import Model
from ragctl.runtime.compute import Compute
from ragctl.runtime.encoders.encoder import Encoder


class Embedder:
    def __init__(self, model: Model, compute: Compute) -> None:
        self.model = model
        self._encoder = Encoder(model, compute)
        self.runs_on = self._encoder.runs_on

    def embed_query(self, text: str) -> NDArray[np.float32]:
        ids = self._encoder.tokenizer.encode(self.model.manifest.query_prefix + text)
        return self._encoder.run(self._encoder.single(ids))

    def embed_documents(self, texts: Sequence[str]) -> NDArray[np.float32]:
        manifest = self.model.manifest
        encoded = self._encoder.tokenizer.encode_many([manifest.document_prefix + text for text in texts])
        vectors = self._encoder.run_many([self._encoder.single(ids) for ids in encoded])
        return np.array(vectors, np.float32).reshape(len(texts), manifest.dimensions)
