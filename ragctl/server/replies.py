"""Results and errors in the shapes of OpenAI's API. What it has no field for is added beside its own."""

import base64
import json
import secrets
import struct
import time
from dataclasses import asdict
from typing import Any

from starlette.responses import Response

from ragctl.answer.conversation import NO_ANSWER
from ragctl.contract.errors import BusyError, InputError, RagctlError, RefusedError
from ragctl.contract.results import AskResult, EmbedResult, Statement

Json = dict[str, Any]

_STATUS_BY_CODE = {
    "invalid_api_key": 401,
    "bad_host": 403,
    "bad_origin": 403,
    "question_refused": 403,
    "file_withheld": 403,
    "not_found": 404,
    "not_indexed": 404,
    "unknown_collection": 404,
    "method_not_allowed": 405,
    "file_gone": 410,
    "passage_gone": 410,
    "body_too_large": 413,
    "index_unreachable": 503,
}
_STATUS_BY_CLASS = {InputError: 400, BusyError: 429, RefusedError: 503}
_GROUNDS = (
    "question", "abstained", "reason", "confidence", "citations", "conflicts", "statements", "nearest", "timings",
    "corrections", "unanswered",
)  # fmt: skip
_ERROR_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


def json_response(body: Json, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    # As ASCII, because a file's name may not be valid UTF-8.
    return Response(json.dumps(body), status, headers, media_type="application/json")


def status_of(error: RagctlError) -> int:
    return _STATUS_BY_CODE.get(error.code) or _STATUS_BY_CLASS.get(type(error), 500)


def failure(error: RagctlError) -> Json:
    status = status_of(error)
    kind = _ERROR_TYPES.get(status, "invalid_request_error" if status < 500 else "server_error")
    return {"error": {"message": str(error), "type": kind, "param": None, "code": error.code}}


class Completion:
    """One answer, as a whole or as the chunks of a stream."""

    def __init__(self, model: str, max_tokens: int) -> None:
        self._head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": model}
        self._max_tokens = max_tokens

    def whole(self, result: AskResult, notices: list[str]) -> Json:
        message = {"role": "assistant", "content": result.answer or NO_ANSWER}
        choice = {"index": 0, "message": message, "finish_reason": self._finish_reason(result)}
        body = {"object": "chat.completion", "choices": [choice], "usage": _usage(result)}
        return self._head | body | _extra_fields(result, notices)

    def chunk(self, finish_reason: str | None = None, **delta: str) -> Json:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return self._head | {"object": "chat.completion.chunk", "choices": [choice]}

    def statement(self, statement: Statement) -> Json:
        return self.chunk(content=statement.text) | {"statement": asdict(statement)}

    def last_chunks(self, result: AskResult, notices: list[str], *, with_usage: bool) -> list[Json]:
        chunks = [self.chunk(content=NO_ANSWER)] if result.abstained else []
        chunks.append(self.chunk(self._finish_reason(result)) | _extra_fields(result, notices))
        if with_usage:
            chunks.append(self.chunk() | {"choices": [], "usage": _usage(result)})
        return chunks

    def _finish_reason(self, result: AskResult) -> str:
        return "length" if result.usage.completion_tokens >= self._max_tokens else "stop"


def embeddings(result: EmbedResult, *, as_base64: bool) -> Json:
    encoded = (
        base64.b64encode(struct.pack(f"<{len(vector)}f", *vector)).decode() if as_base64 else vector
        for vector in result.vectors
    )
    return {
        "object": "list",
        "model": result.model,
        "data": [
            {"object": "embedding", "index": n, "embedding": vector} for n, vector in enumerate(encoded)
        ],
        "usage": {"prompt_tokens": result.tokens, "total_tokens": result.tokens},
    }


def model(name: str) -> Json:
    return {"id": name, "object": "model", "created": 0, "owned_by": "ragctl"}


def _usage(result: AskResult) -> Json:
    usage = result.usage
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }


def _extra_fields(result: AskResult, notices: list[str]) -> Json:
    fields = asdict(result)
    return {name: fields[name] for name in _GROUNDS} | {"notices": notices}
