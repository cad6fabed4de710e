"""Results and errors in the shapes of OpenAI's API. What it has no field for is added beside its own."""

import base64
import json
import secrets
import struct
import time
from dataclasses import asdict
from typing import Any

from starlette.responses import Response

from ragctl.contract.errors import BusyError, InputError, RagctlError, RefusedError
from ragctl.contract.results import AskResult, EmbedResult, Statement, Usage
from ragctl.server import cited_text
from ragctl.server.bodies import ChatBody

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
    "too_large": 413,
    "body_too_large": 413,
    "index_unreachable": 503,
}
_STATUS_BY_CLASS = {InputError: 400, BusyError: 429, RefusedError: 503}
_GROUNDS = (
    "question", "abstained", "reason", "confidence", "citations", "conflicts", "statements", "nearest", "timings",
    "corrections", "unanswered", "answer", "route", "reason_code", "table",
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

    def __init__(self, model: str, asked: ChatBody, base_url: str) -> None:
        self._head = {"id": f"chatcmpl-{secrets.token_hex(12)}", "created": int(time.time()), "model": model}
        self._asked = asked
        self._base_url = base_url

    def whole(self, result: AskResult, notices: list[str]) -> Json:
        text = "".join(map(cited_text.marked, result.statements)) + cited_text.ending(result)
        message = {"content": text, "annotations": cited_text.annotations(result, self._base_url)}
        return self._whole(message, self._finish_reason(result), result.usage) | _extra_fields(
            result, notices
        )

    def chunk(self, finish_reason: str | None = None, **delta: object) -> Json:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return self._head | {"object": "chat.completion.chunk", "choices": [choice]}

    def statement(self, statement: Statement) -> Json:
        return self.chunk(content=cited_text.marked(statement)) | {"statement": asdict(statement)}

    def last_chunks(self, result: AskResult, notices: list[str]) -> list[Json]:
        return [
            self.chunk(
                content=cited_text.ending(result), annotations=cited_text.annotations(result, self._base_url)
            ),
            self.chunk(self._finish_reason(result)) | _extra_fields(result, notices),
            *self._usage_chunks(result.usage),
        ]

    def plain(self, text: str) -> Json:
        """A reply that is no answer from the documents."""
        return self._whole({"content": text}, "stop", Usage())

    def plain_chunks(self, text: str) -> list[Json]:
        return [self.chunk(role="assistant", content=text), self.chunk("stop"), *self._usage_chunks(Usage())]

    def _whole(self, message: Json, finish_reason: str, usage: Usage) -> Json:
        choice = {"index": 0, "message": {"role": "assistant"} | message, "finish_reason": finish_reason}
        return self._head | {"object": "chat.completion", "choices": [choice], "usage": _usage(usage)}

    def _usage_chunks(self, usage: Usage) -> list[Json]:
        options = self._asked.stream_options
        return (
            [self.chunk() | {"choices": [], "usage": _usage(usage)}]
            if options and options.include_usage
            else []
        )

    @staticmethod
    def _finish_reason(result: AskResult) -> str:
        return "length" if result.cut_short else "stop"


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


def _usage(usage: Usage) -> Json:
    return {
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
        "total_tokens": usage.prompt_tokens + usage.completion_tokens,
        "prompt_tokens_details": {"cached_tokens": usage.cached_tokens},
    }


def _extra_fields(result: AskResult, notices: list[str]) -> Json:
    fields = asdict(result)
    return {name: fields[name] for name in _GROUNDS} | {"notices": notices}
