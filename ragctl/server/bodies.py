"""What the HTTP routes accept, and the requests that it becomes. Unknown fields are ignored."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from ragctl.contract import fields
from ragctl.contract.errors import InputError
from ragctl.contract.requests import (
    AskRequest,
    Effort,
    EmbedRequest,
    ExtractRequest,
    Mode,
    QueryRequest,
    Turn,
)
from ragctl.server.cited_text import without_sources

# Clients ask for thousands by habit, and an answer's KV cache is allocated for all of them.
_MAX_ANSWER_TOKENS = 512
_MAX_MESSAGES, _MAX_PARTS = 10_000, 1000
_MAX_EMBEDDING_INPUTS = 2048  # OpenAI's own limit, which clients split their batches by
_MAX_EMBEDDING_CHARS = 1 << 20  # a text is tokenized whole before it is cut off, at some 200 bytes a token

Unicode = Annotated[str, Field(min_length=0)]  # with any constraint, a lone surrogate is refused
_Several = str | tuple[str, ...]
_Item = TypeVar("_Item")
# Otherwise each item of the wrong type would cost an error of its own.
_List = Annotated[list[_Item], Field(fail_fast=True)]


class _Part(BaseModel):
    type: str
    text: str = ""  # a picture, a sound or a file has none, and is passed over


class _Message(BaseModel):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    content: Annotated[_List[_Part], Field(max_length=_MAX_PARTS)] | str | None = None

    @property
    def has_more_than_text(self) -> bool:
        return isinstance(self.content, list) and any(part.type != "text" for part in self.content)

    def turn(self) -> Turn:
        content = self.content or ""
        text = content if isinstance(content, str) else "\n".join(part.text for part in content if part.text)
        return Turn(self.role, without_sources(text) if self.role == "assistant" else text)


class _StreamOptions(BaseModel):
    include_usage: bool | None = None


class _Scoped(BaseModel):
    """Which documents are read."""

    path: _Several = ()
    collection: _Several = ()
    since: str | None = None
    until: str | None = None

    def scope(self) -> dict[str, Any]:
        several = {"path": _several(self.path), "collections": _several(self.collection)}
        return several | {"since": self.since, "until": self.until}


class ChatBody(_Scoped):
    messages: Annotated[_List[_Message], Field(min_length=1, max_length=_MAX_MESSAGES)]
    stream: bool | None = None
    stream_options: _StreamOptions | None = None
    max_tokens: Annotated[int, Field(ge=1)] | None = None
    max_completion_tokens: Annotated[int, Field(ge=1)] | None = None
    n: Literal[1] | None = None
    interim: bool = False  # a stream also says what is being read
    extractive: bool = AskRequest.extractive
    effort: Effort | None = AskRequest.effort
    min_confidence: Annotated[float, Field(ge=0, le=1)] | None = AskRequest.min_confidence

    @property
    def token_limit(self) -> int:
        return min(self.max_completion_tokens or self.max_tokens or AskRequest.max_tokens, _MAX_ANSWER_TOKENS)

    def turns(self) -> list[Turn]:
        return [message.turn() for message in self.messages]

    def request(self) -> AskRequest:
        *history, last = self.turns()
        if last.role != "user":
            raise InputError("bad_request", "The last message is not the user's.", "End with the question.")
        if self.messages[-1].has_more_than_text and not last.text.strip():
            raise InputError(
                "empty_query", "The last message has no text, and only text is read.", "Ask in words."
            )
        return AskRequest(
            last.text,
            max_tokens=self.token_limit,
            extractive=self.extractive,
            effort=self.effort,
            min_confidence=self.min_confidence,
            history=tuple(history),
            **self.scope(),
        )


class EmbeddingsBody(BaseModel):
    input: _List[str] | _List[int] | _List[_List[int]] | str
    encoding_format: Literal["float", "base64"] | None = None
    dimensions: int | None = None
    input_type: Literal["document", "query"] = "document"

    def request(self) -> EmbedRequest:
        given = [self.input] if isinstance(self.input, str) else self.input
        texts = [text for text in given if isinstance(text, str)]
        if len(texts) < len(given):
            raise InputError(
                "bad_request", "The input is token ids, which belong to another tokenizer.", "Send the text."
            )
        if not (
            0 < len(texts) <= _MAX_EMBEDDING_INPUTS and all(0 < len(t) <= _MAX_EMBEDDING_CHARS for t in texts)
        ):
            raise InputError(
                "bad_request",
                "The input is empty or too long.",
                f"Send 1 to {_MAX_EMBEDDING_INPUTS} texts, each of 1 to {_MAX_EMBEDDING_CHARS:,} characters.",
            )
        return EmbedRequest(tuple(texts), as_queries=self.input_type == "query")


class SearchBody(_Scoped):
    query: str
    k: int = QueryRequest.k
    mode: Mode = QueryRequest.mode
    rerank: bool = QueryRequest.rerank

    def request(self) -> QueryRequest:
        return QueryRequest(self.query, self.k, self.mode, self.rerank, **self.scope())


class ExtractBody(_Scoped):
    fields: _List[str]
    max_time: float | None = ExtractRequest.max_time
    min_confidence: float | None = ExtractRequest.min_confidence
    stream: bool | None = None

    def request(self) -> ExtractRequest:
        wanted = tuple(map(fields.Field.parse, self.fields))
        return ExtractRequest(
            wanted, max_time=self.max_time, min_confidence=self.min_confidence, **self.scope()
        )


class HostedBody(_Scoped):
    mode: Mode = QueryRequest.mode
    rerank: bool = QueryRequest.rerank
    redact: tuple[str, ...] = ()  # the client's patterns, which must be among the server's
    arguments: dict[str, Any] = {}


def explained(error: ValidationError) -> InputError:
    fault = error.errors()[0]
    field = ".".join(str(step) for step in fault["loc"] if "[" not in str(step))  # drops a union's branch
    return InputError("bad_request", f"{field or 'The body'}: {fault['msg']}.")


def _several(given: _Several) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else given
