"""The public Python interface. It offers what the command line does, over the same service."""

import os
import threading
from collections.abc import Callable, Sequence
from datetime import date
from typing import Any, Self, cast, overload

from ragctl.config import StrPath, load_settings
from ragctl.contract.browsing import CollectionsResult, FilesResult, OriginalResult, PassageResult, RowsResult
from ragctl.contract.errors import InputError
from ragctl.contract.events import Event, Stream, drain
from ragctl.contract.fields import ExtractResult, Field
from ragctl.contract.requests import (
    AskRequest,
    BuildRequest,
    CollectionsRequest,
    Effort,
    ExtractRequest,
    FilesRequest,
    IndexRequest,
    Mode,
    OriginalRequest,
    PassageRequest,
    PublishRequest,
    QueryRequest,
    Request,
    RowsRequest,
    StatusRequest,
    SummarizeRequest,
    Turn,
    exchange,
)
from ragctl.contract.results import (
    AskResult,
    FileStatus,
    IndexResult,
    IndexStatus,
    ModelsResult,
    PublishResult,
    QueryResult,
)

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
        collections: Sequence[str] = (),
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
            collections=_strings(collections),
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
        clear_filters: bool = IndexRequest.clear_filters,
        follow_links: bool | None = IndexRequest.follow_links,
        include_secrets: bool | None = IndexRequest.include_secrets,
        on_event: OnEvent = None,
    ) -> IndexResult:
        """Bring `paths`, or every remembered root, up to date. `stream` takes the other options."""
        request = IndexRequest(
            tuple(os.fspath(path) for path in paths),
            keyword_only=keyword_only,
            include=None if include is None else _strings(include),
            exclude=None if exclude is None else _strings(exclude),
            clear_filters=clear_filters,
            follow_links=follow_links,
            include_secrets=include_secrets,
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
        collections: Sequence[str] = QueryRequest.collections,
        since: date | str | None = QueryRequest.since,
        until: date | str | None = QueryRequest.until,
        private: bool = QueryRequest.private,
    ) -> QueryResult:
        request = QueryRequest(
            text, k, cast(Mode, mode), rerank, private=private, **_selection(path, collections, since, until)
        )
        return drain(self.stream(request), on_event)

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
        history: Sequence[Turn | AskResult] = AskRequest.history,
        collections: Sequence[str] = AskRequest.collections,
        since: date | str | None = AskRequest.since,
        until: date | str | None = AskRequest.until,
        effort: Effort | str | None = AskRequest.effort,
    ) -> AskResult:
        """Answer from the documents, or abstain. `on_event` gets each `Statement` once it has been checked.

        `history` is the conversation so far: the earlier results, or its turns.
        """
        request = AskRequest(
            question,
            model=model,
            max_tokens=max_tokens,
            extractive=extractive,
            effort=cast(Effort, effort),
            min_confidence=min_confidence,
            history=tuple(turn for earlier in history for turn in _turns(earlier)),
            **_selection(path, collections, since, until),
        )
        return drain(self.stream(request), on_event)

    def summarize(
        self,
        *paths: StrPath,
        words: int = SummarizeRequest.words,
        on_event: OnEvent = None,
        effort: Effort | str | None = SummarizeRequest.effort,
    ) -> AskResult:
        """Bring files or folders up to date, and summarise them with citations."""
        request = SummarizeRequest(
            tuple(os.fspath(path) for path in paths), words, effort=cast(Effort, effort)
        )
        return drain(self.stream(request), on_event)

    def extract(
        self,
        *paths: StrPath,
        fields: Sequence[Field | str],
        path: Sequence[str] = ExtractRequest.path,
        collections: Sequence[str] = ExtractRequest.collections,
        since: date | str | None = ExtractRequest.since,
        until: date | str | None = ExtractRequest.until,
        max_time: float | None = ExtractRequest.max_time,
        min_confidence: float | None = ExtractRequest.min_confidence,
        on_event: OnEvent = None,
    ) -> ExtractResult:
        """Fill in `fields` for each document at `paths`, or else in the index. `on_event` gets each `DocumentRow`.

        A field may be written as on the command line: "due:date=When is payment due?".
        """
        listed = [fields] if isinstance(fields, str | Field) else fields
        request = ExtractRequest(
            tuple(Field.parse(each) if isinstance(each, str) else each for each in listed),
            tuple(os.fspath(each) for each in paths),
            max_time=max_time,
            min_confidence=min_confidence,
            **_selection(path, collections, since, until),
        )
        return drain(self.stream(request), on_event)

    def publish(self, url: str, *, on_event: OnEvent = None) -> PublishResult:
        """Bring the copy of the index in PostgreSQL up to date. `stream` takes the other options."""
        return drain(self.stream(PublishRequest(url)), on_event)

    def files(
        self,
        *,
        path: Sequence[str] = FilesRequest.path,
        collections: Sequence[str] = FilesRequest.collections,
        since: date | str | None = FilesRequest.since,
        until: date | str | None = FilesRequest.until,
    ) -> FilesResult:
        return drain(self.stream(FilesRequest(**_selection(path, collections, since, until))))

    def collections(self) -> CollectionsResult:
        return drain(self.stream(CollectionsRequest()))

    def passage(
        self, id: str, *, collection: str | None = None, around: int = PassageRequest.around
    ) -> PassageResult:
        """The entry that a citation's or a hit's `id` names, and `around` more on either side."""
        return drain(self.stream(PassageRequest(id, collection, around)))

    def rows(self, id: str, *, collection: str | None = None) -> RowsResult:
        """The table that an `id` of an answer's `table.used` names."""
        return drain(self.stream(RowsRequest(id, collection)))

    def original(self, id: str, *, collection: str | None = None) -> OriginalResult:
        """Where the file with this `file_id` is, provided that it may be handed out as it is."""
        return drain(self.stream(OriginalRequest(id, collection)))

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
    def stream(
        self, request: AskRequest | SummarizeRequest, cancelled: threading.Event | None = None
    ) -> Stream[AskResult]: ...
    @overload
    def stream(
        self, request: ExtractRequest, cancelled: threading.Event | None = None
    ) -> Stream[ExtractResult]: ...
    @overload
    def stream(self, request: StatusRequest) -> Stream[IndexStatus | FileStatus]: ...
    @overload
    def stream(self, request: PublishRequest) -> Stream[PublishResult]: ...
    @overload
    def stream(self, request: BuildRequest) -> Stream[ModelsResult]: ...
    @overload
    def stream(self, request: FilesRequest) -> Stream[FilesResult]: ...
    @overload
    def stream(self, request: CollectionsRequest) -> Stream[CollectionsResult]: ...
    @overload
    def stream(self, request: PassageRequest) -> Stream[PassageResult]: ...
    @overload
    def stream(self, request: RowsRequest) -> Stream[RowsResult]: ...
    @overload
    def stream(self, request: OriginalRequest) -> Stream[OriginalResult]: ...
    def stream(self, request: Request, cancelled: threading.Event | None = None) -> Stream[Any]:
        """Any request, with every option, as a generator that yields events and returns the result.

        Closing it cancels the work. From another thread, set `cancelled`: a query or answer then raises
        `CancelledError`.
        """
        return self._service.run(request, cancelled)


def _turns(earlier: Turn | AskResult) -> tuple[Turn, ...]:
    if isinstance(earlier, AskResult):
        return exchange(earlier.question, earlier.answer)
    if not isinstance(earlier, Turn):
        raise InputError(
            "bad_option", f"history holds a {type(earlier).__name__}.", "Give Turns or AskResults."
        )
    return (earlier,)


def _selection(
    path: Sequence[str], collections: Sequence[str], since: date | str | None, until: date | str | None
) -> dict[str, Any]:
    days = (day.isoformat()[:10] if isinstance(day, date) else day for day in (since, until))
    return {
        "path": _strings(path),
        "collections": _strings(collections),
        **dict(zip(("since", "until"), days, strict=True)),
    }


def _strings(values: Sequence[str]) -> tuple[str, ...]:
    return (values,) if isinstance(values, str) else tuple(values)
