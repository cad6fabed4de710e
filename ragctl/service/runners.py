"""Loaded models by role. Each runtime is imported only when a request needs it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from ragctl.config import Settings
from ragctl.contract.events import Notice
from ragctl.models import Model
from ragctl.runtime.compute import Compute
from ragctl.runtime.placement import load_placed, require_provider
from ragctl.service.crowd import Crowd
from ragctl.service.shelf import Shelf

if TYPE_CHECKING:
    from ragctl.runtime.chat import ChatTokenizer
    from ragctl.runtime.embedder import Embedder
    from ragctl.runtime.generator import Engine
    from ragctl.runtime.reader import SpanReader
    from ragctl.runtime.reranker import Reranker

_Loaded = TypeVar("_Loaded")


class Runners:
    def __init__(self, settings: Settings, shelf: Shelf) -> None:
        self.compute = Compute(settings.threads, settings.provider)
        self._settings = settings
        self._shelf = shelf
        self._reasons: dict[str, None] = shelf.get(("reasons", self.compute), dict)  # an ordered set

    def require_provider(self) -> None:
        """Refuse an unknown or unusable provider now, before a request has changed anything."""
        require_provider(self.compute.provider)

    def notices(self) -> Iterator[Notice]:
        """Why `auto` left on the CPU any of the models loaded so far."""
        return (Notice(reason) for reason in list(self._reasons))

    def embedder(self, model: Model) -> "Embedder":
        from ragctl.runtime.embedder import Embedder

        return self._get("embedder", model, partial(Embedder, model))

    def reranker(self, model: Model) -> "Reranker":
        from ragctl.runtime.reranker import Reranker

        return self._get("reranker", model, partial(Reranker, model))

    def reader(self, model: Model) -> "SpanReader":
        from ragctl.runtime.reader import SpanReader

        return self._get("reader", model, partial(SpanReader, model))

    def chat(self, model: Model) -> "ChatTokenizer":
        from ragctl.runtime.chat import ChatTokenizer

        return self._shelf.get(("chat", model.path), partial(ChatTokenizer, model), model.manifest.to_json())

    def engine(self, model: Model) -> "Engine":
        from ragctl.runtime.generator import load_generator

        engine, cache = self._settings.engine, self._settings.home / "cache"
        return self._get(
            f"engine {engine}", model, partial(load_generator, model, engine=engine, cache_dir=cache)
        )

    def answering(self, generator: Model) -> AbstractContextManager[None]:
        """Held for the length of an answer, so that concurrent ones divide the cores between them."""
        crowd = self._shelf.get(("crowd", generator.path, self.compute), Crowd)
        return crowd.joined(lambda: self.engine(generator).lend_core())

    def _get(self, kind: str, model: Model, load: Callable[[Compute], _Loaded]) -> _Loaded:
        placed = partial(load_placed, model, self.compute, load, self._reasons.setdefault)
        return self._shelf.get((kind, model.path, self.compute), placed, version=model.manifest.to_json())
