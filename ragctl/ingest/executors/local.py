"""Reads and embeds in this process, each thing when its turn comes."""

import time
from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from ragctl.extract import Extractor
from ragctl.ingest.cutting import TokenCounter
from ragctl.ingest.executors import Reading
from ragctl.ingest.plan import Visit
from ragctl.ingest.prepare import Document, Embed

# Batches are sized to take about this long, which bounds both what a kill loses and how late a deadline is met.
_BATCH_SECONDS = 0.75
_LEAST_BATCH, _MOST_BATCH = 8, 256


class LocalExecutor:
    wants_more_files = False
    batches_in_flight = 1

    def __init__(
        self,
        extractor: Extractor,
        load_counter: Callable[[], TokenCounter],
        load_embedder: Callable[[], Embed],
    ) -> None:
        self._extractor = extractor
        self._load_counter = load_counter
        self._load_embedder = load_embedder
        self._size = _LEAST_BATCH

    def expect(self, visit: Visit) -> None:
        """Nothing is read ahead."""

    def read(self, visit: Visit) -> Reading:
        document = Document(visit.path, visit.root)
        return document.chunks(self._extractor, self._load_counter()), document.facts

    def forget(self, visit: Visit) -> None:
        """Nothing was kept."""

    def next_batch_size(self) -> int:
        return self._size

    def embed(self, texts: Sequence[str]) -> Callable[[], NDArray[np.float32]]:
        return partial(self._timed, self._embed, texts)

    @cached_property
    def _embed(self) -> Embed:
        self._extractor.close()  # its process is no longer needed, and the model needs memory
        return self._load_embedder()

    def _timed(self, embed: Embed, texts: Sequence[str]) -> NDArray[np.float32]:
        started = time.monotonic()
        vectors = embed(texts)
        fitting = int(self._size * _BATCH_SECONDS / (time.monotonic() - started + 1e-6))
        self._size = max(_LEAST_BATCH, min(2 * self._size, _MOST_BATCH, fitting))
        return vectors
