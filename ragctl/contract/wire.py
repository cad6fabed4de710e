"""Requests, events, results and errors as bytes, for the warm server's socket."""

import json
import os
from dataclasses import fields, is_dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from ragctl.contract import errors, events, requests, results

_TYPES = {
    name: value
    for module in (errors, events, requests, results)
    for name, value in vars(module).items()
    if isinstance(value, type) and value.__module__ == module.__name__
}


def dumps(message: object) -> bytes:
    return json.dumps(_encode(message)).encode()


def loads(data: bytes) -> Any:
    """Only the contract's own types are ever constructed."""
    return json.loads(data, object_hook=_decode)


def _encode(value: object) -> object:
    name = type(value).__name__
    match value:
        case list():
            return [_encode(item) for item in value]
        case tuple() | dict():
            return {
                "type": name,
                "args": [_encode(list(value.items() if isinstance(value, dict) else value))],
            }
        case Path():
            return {"type": "Path", "args": [os.fspath(value)]}
        case Enum():
            return {"type": name, "args": [value.value]}
        case errors.RagctlError():
            return {"type": name, "args": [value.code, value.message, value.hint]}
    if is_dataclass(value):
        return {"type": name, "args": [_encode(getattr(value, field.name)) for field in fields(value)]}
    return value


def _decode(record: dict[str, Any]) -> object:
    kind = {"tuple": tuple, "dict": dict, "Path": Path}.get(record["type"]) or _TYPES[record["type"]]
    return kind(*record["args"])
