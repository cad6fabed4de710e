"""ragctl as LangChain components: a retriever, embeddings and a streaming chat model."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import cache
from pathlib import Path
from typing import Any

from ragctl.config import load_settings
from ragctl.contract.errors import missing_extra
from ragctl.contract.events import drain
from ragctl.contract.requests import AskRequest, ChatRequest, Effort, EmbedRequest, Mode, QueryRequest, Turn
from ragctl.contract.results import Statement, Usage, in_words
from ragctl.service import Service

try:
    from langchain_core.callbacks import (
        AsyncCallbackManagerForRetrieverRun,
        CallbackManagerForLLMRun,
        CallbackManagerForRetrieverRun,
    )
    from langchain_core.documents import Document
    from langchain_core.embeddings import Embeddings
    from langchain_core.language_models import BaseChatModel, LangSmithParams
    from langchain_core.language_models.chat_models import generate_from_stream
    from langchain_core.messages import AIMessageChunk, BaseMessage
    from langchain_core.messages.ai import UsageMetadata
    from langchain_core.outputs import ChatGenerationChunk, ChatResult
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables.config import run_in_executor
    from pydantic import BaseModel, PositiveInt
except ImportError as error:
    raise missing_extra("langchain", "ragctl.langchain") from error

__all__ = ["ChatRagctl", "RagctlEmbeddings", "RagctlRetriever"]

_ROLES = {"system": "system", "ai": "assistant", "AIMessageChunk": "assistant"}  # any other is the user
_GROUNDS = (
    "question",
    "abstained",
    "reason",
    "confidence",
    "citations",
    "conflicts",
    "nearest",
    "route",
    "reason_code",
    "table",
)


@cache
def _shared_service(home: Path) -> Service:
    """LangChain never closes a component, so they share one service and each model is loaded once."""
    return Service(load_settings(home=home))


class _Component(BaseModel):
    """The command line's flags. What is left out comes from the environment or `config.toml`."""

    index: Path | str | None = None
    home: Path | str | None = None
    models: Path | str | None = None
    threads: int | None = None
    provider: str | None = None
    offline: bool | None = None

    def _service(self, **model_names: Any) -> Service:
        settings = load_settings(**{name: getattr(self, name) for name in _Component.model_fields})
        chosen = {role: name for role, name in model_names.items() if name}
        return _shared_service(settings.home).under(replace(settings, **chosen))


class RagctlRetriever(_Component, BaseRetriever):
    """Hybrid search with reranking. A call may override `k`, `mode`, `rerank` and `path`."""

    k: int = QueryRequest.k
    mode: Mode = QueryRequest.mode
    rerank: bool = QueryRequest.rerank
    path: str | tuple[str, ...] = QueryRequest.path

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **overrides: Any
    ) -> list[Document]:
        k, mode, rerank, path = (
            overrides.get(name, getattr(self, name)) for name in ("k", "mode", "rerank", "path")
        )
        request = QueryRequest(query, k, mode, rerank, _several(path))
        documents = []
        for hit in drain(self._service().run(request)).hits:
            metadata = asdict(hit)
            documents.append(
                Document(metadata.pop("text"), metadata={"source": metadata.pop("path"), **metadata})
            )
        return documents

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **overrides: Any
    ) -> list[Document]:
        # The inherited method takes no overrides.
        return await run_in_executor(
            None, self._get_relevant_documents, query, run_manager=run_manager.get_sync(), **overrides
        )


class RagctlEmbeddings(_Component, Embeddings):
    """Unit vectors from `model`, or else from the index's own embedder."""

    model: str | None = None

    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return self._embed(texts, as_queries=False)

    def embed_query(self, text: str) -> list[float]:
        return self._embed([text], as_queries=True)[0]

    def _embed(self, texts: list[str], *, as_queries: bool) -> list[list[float]]:
        stream = self._service(embedder=self.model).run(EmbedRequest(tuple(texts), as_queries))
        vectors: list[list[float]] = drain(stream).vectors
        return vectors


class ChatRagctl(_Component, BaseChatModel):
    """The local generator, decoding greedily. With `grounded` it is `ragctl ask`: retrieved, checked and cited."""

    model: str | None = None
    max_tokens: PositiveInt = AskRequest.max_tokens
    stop: list[str] | None = None
    grounded: bool = False
    effort: Effort | None = AskRequest.effort

    @property
    def _llm_type(self) -> str:
        return "ragctl"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        """LangChain's cache tells models apart by these."""
        return {
            name: getattr(self, name)
            for name in ("model", "max_tokens", "stop", "grounded", "effort", "index", "home")
        }

    def _get_ls_params(self, stop: list[str] | None = None, **overrides: Any) -> LangSmithParams:
        name = self._service(generator=overrides.get("model", self.model)).generator_name()
        inherited = super()._get_ls_params(stop or self.stop, **overrides)
        return {**inherited, "ls_provider": "ragctl", "ls_model_name": name}

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **overrides: Any,
    ) -> ChatResult:
        return generate_from_stream(self._stream(messages, stop, **overrides))

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **overrides: Any,
    ) -> Iterator[ChatGenerationChunk]:
        service = self._service(generator=overrides.get("model", self.model))
        turns = tuple(Turn(_ROLES.get(message.type, "user"), message.text) for message in messages)
        max_tokens = overrides.get("max_tokens", self.max_tokens)
        if not self.grounded:
            reply = yield from _pieces(
                service, ChatRequest(turns, max_tokens, tuple(stop or self.stop or ()))
            )
            yield _last_chunk(service, reply.usage, finish_reason="length" if reply.cut_short else "stop")
            return
        # A system message may follow the question.
        last = max((at for at, turn in enumerate(turns) if turn.role == "user"), default=0)
        result = yield from _pieces(
            service,
            AskRequest(turns[last].text, max_tokens=max_tokens, history=turns[:last], effort=self.effort),
        )
        if result.abstained:
            yield _chunk(in_words(result))
        fields = asdict(result)
        grounds = {name: fields[name] for name in _GROUNDS}
        yield _last_chunk(service, result.usage, **grounds)


def _pieces(service: Service, request: AskRequest | ChatRequest) -> Generator[ChatGenerationChunk, None, Any]:
    with closing(service.run(request)) as events:
        try:
            while True:
                if isinstance(event := next(events), Statement):
                    yield _chunk(event.text)
        except StopIteration as end:
            return end.value


def _chunk(text: str, **fields: Any) -> ChatGenerationChunk:
    return ChatGenerationChunk(message=AIMessageChunk(content=text, **fields))


def _last_chunk(service: Service, usage: Usage, **metadata: Any) -> ChatGenerationChunk:
    read, written = usage.prompt_tokens, usage.completion_tokens
    return _chunk(
        "",
        chunk_position="last",
        usage_metadata=UsageMetadata(input_tokens=read, output_tokens=written, total_tokens=read + written),
        response_metadata={"model_name": service.generator_name(), **metadata},
    )


def _several(patterns: str | Sequence[str]) -> tuple[str, ...]:
    return (patterns,) if isinstance(patterns, str) else tuple(patterns)
