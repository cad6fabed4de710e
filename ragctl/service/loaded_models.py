"""Loaded models by role. Each runtime is imported only when a request needs it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from ragctl.config import Settings
from ragctl.contract.events import Notice
from ragctl.models import Model
from ragctl.runtime.compute import Compute
from ragctl.runtime.providers.placement import load_placed, require_provider
from ragctl.service.active_answers import ActiveAnswers
from ragctl.service.model_cache import ModelCache

if TYPE_CHECKING:
    from ragctl.runtime.encoders.embedder import Embedder
    from ragctl.runtime.encoders.judge import Judge
    from ragctl.runtime.encoders.reranker import Reranker
    from ragctl.runtime.generation.chat import ChatTokenizer
    from ragctl.runtime.generation.load import Engine
    from ragctl.runtime.tokenizer import EmbedderTokens

_Loaded = TypeVar("_Loaded")


class LoadedModels:
    def __init__(self, settings: Settings, cache: ModelCache) -> None:
        self.compute = Compute(settings.threads, settings.provider)
        self._settings = settings
        self._cache = cache
        self._reasons: dict[str, None] = cache.get(("reasons", self.compute), dict)  # an ordered set

    def require_provider(self) -> None:
        """Refuse an unknown or unusable provider now, before a request has changed anything."""
        require_provider(self.compute.provider)

    def notices(self) -> Iterator[Notice]:
        """Why `auto` left on the CPU any of the models loaded so far."""
        return (Notice(reason) for reason in list(self._reasons))

    def embedder(self, model: Model) -> "Embedder":
        from ragctl.runtime.encoders.embedder import Embedder

        return self._get("embedder", model, partial(Embedder, model))

    def embedder_tokens(self, model: Model) -> "EmbedderTokens":
        from ragctl.runtime.tokenizer import EmbedderTokens

        return self._cache.get(
            ("tokens", model.path), partial(EmbedderTokens, model), model.manifest.to_json()
        )

    def reranker(self, model: Model) -> "Reranker":
        from ragctl.runtime.encoders.reranker import Reranker

        return self._get("reranker", model, partial(Reranker, model))

    def judge(self, model: Model) -> "Judge":
        from ragctl.runtime.encoders.judge import Judge

        return self._get("judge", model, partial(Judge, model, threads_per_input=self.compute.threads))

    def chat(self, model: Model) -> "ChatTokenizer":
        from ragctl.runtime.generation.chat import ChatTokenizer

        return self._cache.get(("chat", model.path), partial(ChatTokenizer, model), model.manifest.to_json())

    def engine(self, model: Model) -> "Engine":
        from ragctl.runtime.generation.load import load_generator

        engine, cache = self._settings.engine, self._settings.home / "cache"
        return self._get(
            f"engine {engine}", model, partial(load_generator, model, engine=engine, cache_dir=cache)
        )

    def answering(self, generator: Model | None) -> AbstractContextManager[Callable[[], bool]]:
        """Held for the length of an answer, so that concurrent ones divide the cores between them."""
        active = self._cache.get(("active", generator and generator.path, self.compute), ActiveAnswers)
        return active.joined(partial(self.lend_core, generator) if generator else nullcontext)

    def lend_core(self, generator: Model) -> AbstractContextManager[object]:
        """A quick answer must not load the generator for this."""
        return self.engine(generator).lend_core() if self.has_engine(generator) else nullcontext()

    def has_engine(self, model: Model) -> bool:
        return self._cache.has((f"engine {self._settings.engine}", model.path, self.compute))

    def _get(self, kind: str, model: Model, load: Callable[[Compute], _Loaded]) -> _Loaded:
        placed = partial(load_placed, model, self.compute, load, self._reasons.setdefault)
        return self._cache.get((kind, model.path, self.compute), placed, version=model.manifest.to_json())
