"""The public Python interface. It offers what the command line does, over the same service."""

import os
import threading
from collections.abc import Callable, Sequence
from typing import Any, Self, overload

from ragctl.config import StrPath, load_settings
from ragctl.contract.events import Event, Stream, drain
from ragctl.contract.requests import (
    AskRequest,
    BuildRequest,
    IndexRequest,
    Mode,
    QueryRequest,
    Request,
    StatusRequest,
    Turn,
)
from ragctl.contract.results import AskResult, FileStatus, IndexResult, IndexStatus, ModelsResult, QueryResult

OnEvent = Callable[[Event], object] | None


class Ragctl:
    """An index and its models. Models stay loaded until `close`, and threads may share one instance.

    The arguments are the command line's flags; what is left out comes from the environment or `config.toml`.
    Expected failures raise `RagctlError`.
    """

    def __init__(
        self,
        index: StrPath | None = None,
        *,
        home: StrPath | None = None,
        models: StrPath | None = None,
        threads: int | None = None,
        provider: str | None = None,
        offline: bool | None = None,
        key: str | None = None,
    ) -> None:
        from ragctl.service import Service

        self.settings = load_settings(
            home=home,
            index=index,
            models=models,
            threads=threads,
            provider=provider,
            offline=offline,
            key=key,
        )
        self._service = Service(self.settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._service.close()

    def index(
        self,
        *paths: StrPath,
        keyword_only: bool = IndexRequest.keyword_only,
        include: Sequence[str] | None = None,
        exclude: Sequence[str] | None = None,
        on_event: OnEvent = None,
    ) -> IndexResult:
        """Bring `paths`, or every remembered root, up to date. `stream` takes the other options."""
        request = IndexRequest(
            tuple(os.fspath(path) for path in paths),
            keyword_only=keyword_only,
            include=None if include is None else _patterns(include),
            exclude=None if exclude is None else _patterns(exclude),
        )
        return drain(self.stream(request), on_event)

    def query(
        self,
        text: str,
        *,
        k: int = QueryRequest.k,
        mode: Mode | str = QueryRequest.mode,
        rerank: bool = QueryRequest.rerank,
        path: Sequence[str] = QueryRequest.path,
        on_event: OnEvent = None,
    ) -> QueryResult:
        return drain(self.stream(QueryRequest(text, k, Mode(mode), rerank, _patterns(path))), on_event)

    def ask(
        self,
        question: str,
        *,
        model: str | None = AskRequest.model,
        max_tokens: int = AskRequest.max_tokens,
        path: Sequence[str] = AskRequest.path,
        extractive: bool = AskRequest.extractive,
        on_event: OnEvent = None,
        min_confidence: float | None = AskRequest.min_confidence,
        history: Sequence[Turn] = AskRequest.history,
    ) -> AskResult:
        """Answer from the documents, or abstain. `on_event` gets each `Statement` once it has been checked."""
        request = AskRequest(
            question,
            model=model,
            max_tokens=max_tokens,
            path=_patterns(path),
            extractive=extractive,
            min_confidence=min_confidence,
            history=tuple(history),
        )
        return drain(self.stream(request), on_event)

    @overload
    def status(self) -> IndexStatus: ...
    @overload
    def status(self, file: StrPath) -> FileStatus: ...
    def status(self, file: StrPath | None = None) -> IndexStatus | FileStatus:
        return drain(self.stream(StatusRequest(None if file is None else os.fspath(file))))

    def build_model(self, *models: StrPath, on_event: OnEvent = None) -> ModelsResult:
        return drain(self.stream(BuildRequest(tuple(os.fspath(model) for model in models))), on_event)

    @overload
    def stream(self, request: IndexRequest) -> Stream[IndexResult]: ...
    @overload
    def stream(
        self, request: QueryRequest, cancelled: threading.Event | None = None
    ) -> Stream[QueryResult]: ...
    @overload
    def stream(self, request: AskRequest, cancelled: threading.Event | None = None) -> Stream[AskResult]: ...
    @overload
    def stream(self, request: StatusRequest) -> Stream[IndexStatus | FileStatus]: ...
    @overload
    def stream(self, request: BuildRequest) -> Stream[ModelsResult]: ...
    def stream(self, request: Request, cancelled: threading.Event | None = None) -> Stream[Any]:
        """Any request, with every option, as a generator that yields events and returns the result.

        Closing it cancels the work. From another thread, set `cancelled`: a query or answer then raises
        `CancelledError`.
        """
        return self._service.run(request, cancelled)


def _patterns(patterns: Sequence[str]) -> tuple[str, ...]:
    return (patterns,) if isinstance(patterns, str) else tuple(patterns)
