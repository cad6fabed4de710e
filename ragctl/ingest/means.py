"""What an index run has on this machine: its limits, its own folders and its embedder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from ragctl.contract.events import Stream
from ragctl.extract import Extractor, Limits
from ragctl.ingest.cutting import TokenCounter
from ragctl.ingest.executors.local import LocalExecutor
from ragctl.ingest.prepare import Embed, checked, chunked_for, load_counter
from ragctl.ingest.roots import resolve
from ragctl.models import Model
from ragctl.store.records import EmbedderRecord


@dataclass(frozen=True)
class Means:
    limits: Limits
    own_folders: tuple[Path, ...]
    # Given the index's embedder, finds the one to use; None if the request can do without and there is none.
    find_embedder: Callable[[EmbedderRecord | None], Stream[Model | None]]
    load_embedder: Callable[[Model], Embed]
    # A watcher's runs share this: loading a tokenizer costs more than indexing a save.
    _counters: dict[str | None, TokenCounter] = field(default_factory=dict)

    @property
    def never_walked(self) -> list[str]:
        return [resolve(str(folder)) for folder in self.own_folders]

    @contextmanager
    def here(self, model: Model | None) -> Iterator[LocalExecutor]:
        with Extractor(self.limits) as extractor:
            yield LocalExecutor(extractor, partial(self._counter, model), partial(self._embedder, model))

    def _counter(self, model: Model | None) -> TokenCounter:
        if (key := chunked_for(model)) not in self._counters:
            self._counters[key] = load_counter(model)
        return self._counters[key]

    def _embedder(self, model: Model | None) -> Embed:
        assert model is not None
        model.verify()
        return checked(self.load_embedder(model), model)
