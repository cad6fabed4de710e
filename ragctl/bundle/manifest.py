"""A bundle's table of contents: its format, and the size and SHA-256 of every other member."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

from ragctl.contract.errors import RefusedError

FORMAT = 1

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Member:
    size: int
    sha256: str


@dataclass(frozen=True)
class Target:
    """The machine that a bundle's wheels are for."""

    platform: str
    python: str

    def __str__(self) -> str:
        return f"Python {self.python} on {self.platform}"


@dataclass(frozen=True)
class Manifest:
    ragctl: str
    created: str
    index_format: int | None  # stated here, because an encrypted index shows it only to its key
    target: Target | None
    files: dict[str, Member]
    format: int = FORMAT

    def to_bytes(self) -> bytes:
        return json.dumps(asdict(self), indent=2).encode() + b"\n"


def parse(raw: bytes, bundle: Path) -> Manifest:
    try:
        record = _typed(json.loads(raw, object_pairs_hook=_without_repeats), dict)
        refuse_newer(f"The bundle {bundle}", _typed(record["format"], int), FORMAT)
        index_format, target = record["index_format"], record["target"]
        return Manifest(
            _typed(record["ragctl"], str),
            _typed(record["created"], str),
            None if index_format is None else _typed(index_format, int),
            None
            if target is None
            else Target(_typed(target["platform"], str), _typed(target["python"], str)),
            {
                name: Member(_typed(member["size"], int), _typed(member["sha256"], str))
                for name, member in _typed(record["files"], dict).items()
            },
            record["format"],
        )
    except KeyError as error:
        raise damaged(bundle, [f"its manifest lacks {error}"]) from error
    except (ValueError, TypeError, RecursionError) as error:
        raise damaged(bundle, [f"its manifest is unreadable ({error})"]) from error


def refuse_newer(subject: str, found: int, supported: int) -> None:
    if found > supported:
        message = f"{subject} has format {found}; this ragctl reads up to format {supported}."
        raise RefusedError("newer_format", message, "Upgrade ragctl.")


def damaged(bundle: Path, faults: list[str]) -> RefusedError:
    return RefusedError(
        "bundle_damaged",
        f"The bundle {bundle} cannot be trusted: {'; '.join(dict.fromkeys(faults))}.",
        "Copy it again, or make a new one with: ragctl bundle create",
    )


def _typed(value: object, kind: type[_Value]) -> _Value:
    if not isinstance(value, kind) or isinstance(value, bool):
        raise TypeError(f"expected {kind.__name__}, found {type(value).__name__}")
    return value


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) != len(pairs):
        raise ValueError("a key is repeated")
    return record
