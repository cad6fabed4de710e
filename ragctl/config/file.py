"""`config.toml`: the keys that it may have, and its values, checked."""

import re
from pathlib import Path
from typing import Any

from ragctl.contract.errors import InputError
from ragctl.host.charset import decode_unicode

FILE_KEYS: dict[str, type] = {
    **dict.fromkeys(("index", "models", "provider", "engine", "effort"), str),
    **dict.fromkeys(("embedder", "reranker", "judge", "generator"), str),
    **dict.fromkeys(("threads", "max_file_mb", "extract_seconds", "extract_memory_mb"), int),
    **dict.fromkeys(("refuse", "redact"), list),
    "offline": bool,
}
_KIND_NAMES = {
    str: "a string",
    int: "a whole number above 0",
    list: "a list of strings",
    bool: "true or false",
}


def config_file(home: Path) -> Path:
    return home / "config.toml"


def read_config(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    import tomllib

    try:
        values = tomllib.loads(decode_unicode(path.read_bytes()))
    except (OSError, ValueError) as error:
        raise InputError("bad_config", f"Cannot read {path}: {error}.", "Correct it or remove it.") from error
    # No model has the role of reader now, and a file that names one must still open.
    return {key: _checked(path, key, value) for key, value in values.items() if key != "reader"}


def _checked(path: Path, key: str, value: Any) -> Any:
    kind = FILE_KEYS.get(key)
    if kind is None:
        raise InputError(
            "bad_config",
            f"{path} has an unknown key, {key}.",
            f"The keys are: {', '.join(sorted(FILE_KEYS))}.",
        )
    if not _is_valid(value, kind):
        raise InputError("bad_config", f"In {path}, {key} is {value!r}.", f"It must be {_KIND_NAMES[kind]}.")
    if kind is not list:
        return value
    for pattern in value:
        try:
            re.compile(pattern)
        except re.error as error:
            raise InputError(
                "bad_config", f"In {path}, the {key} pattern {pattern!r} is invalid: {error}.", "Correct it."
            ) from error
    return tuple(value)


def _is_valid(value: object, kind: type) -> bool:
    if isinstance(value, list):
        return kind is list and all(isinstance(item, str) for item in value)
    return type(value) is kind and not (type(value) is int and value < 1)
