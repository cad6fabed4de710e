"""Loaded models by role. Each runtime is imported only when a request needs it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from ragctl.config import Settings
from ragctl.models import Model
from ragctl.runtime.compute import Compute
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

    def embedder(self, model: Model) -> "Embedder":
        from ragctl.runtime.embedder import Embedder

        return self._get("embedder", model, lambda: Embedder(model, self.compute))

    def reranker(self, model: Model) -> "Reranker":
        from ragctl.runtime.reranker import Reranker

        return self._get("reranker", model, lambda: Reranker(model, self.compute))

    def reader(self, model: Model) -> "SpanReader":
        from ragctl.runtime.reader import SpanReader

        return self._get("reader", model, lambda: SpanReader(model, self.compute))

    def chat(self, model: Model) -> "ChatTokenizer":
        from ragctl.runtime.chat import ChatTokenizer

        return self._get("chat", model, lambda: ChatTokenizer(model))

    def engine(self, model: Model) -> "Engine":
        from ragctl.runtime.generator import load_generator

        engine, cache = self._settings.engine, self._settings.home / "cache"
        return self._get(
            f"engine {engine}", model, lambda: load_generator(model, self.compute, engine, cache_dir=cache)
        )

    def _get(self, kind: str, model: Model, load: Callable[[], _Loaded]) -> _Loaded:
        return self._shelf.get((kind, model.path, self.compute), load, version=model.manifest.to_json())
