"""A model built on this machine, and the manifest that describes it."""

import hashlib
import json
from collections.abc import Collection
from dataclasses import asdict, dataclass, field, fields
from enum import StrEnum
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from ragctl.contract.errors import RefusedError

FORMAT_VERSION = 1
MANIFEST_FILE = "manifest.json"
PRECISIONS = ("int4", "int8", "fp16", "fp32")


class Role(StrEnum):
    EMBEDDER = "embedder"
    RERANKER = "reranker"
    READER = "reader"  # nothing runs one, but folders and bundles that hold one still open
    JUDGE = "judge"
    GENERATOR = "generator"


class Builder(StrEnum):
    """Who wrote a model's graph. Only ragctl's own graphs can run without onnxruntime-genai."""

    RAGCTL = "ragctl"
    GENAI = "genai"
    READY_MADE = "ready-made"


class Kernel(StrEnum):
    FLOAT = "float"
    INT8_ROWS = "int8 rows"
    INT8_BLOCKS = "int8 blocks"
    INT4_BLOCKS = "int4 blocks"
    INT4_WITH_INT8_PREFILL = "int4 blocks, int8 rows for prompts"


class Identity(NamedTuple):
    """All that need be known of a model that runs on another machine."""

    name: str
    fingerprint: str


@dataclass(frozen=True)
class Manifest:
    name: str
    role: Role
    source: str
    revision: str  # the hub's commit, or a digest of a local folder's files
    licence: str
    precision: str
    provider: str
    max_tokens: int
    weights_sha256: str  # of the checkpoint, before any quantization
    builder: Builder = Builder.RAGCTL
    kernel: str = ""  # how a generator that ragctl wrote multiplies
    int4_is_optional: bool = False  # its graph can be told to decode with its int8 rows; 0.1.0's cannot
    pooling: str = ""
    query_prefix: str = ""
    document_prefix: str = ""
    dimensions: int = 0
    batch_size: int = 1  # how many texts an encoder takes at once on its provider
    paged_attention: bool = False
    files: dict[str, str] = field(default_factory=dict)  # relative path -> sha256
    format_version: int = FORMAT_VERSION

    @property
    def fingerprint(self) -> str:
        """Names the vector space. Every build of one checkpoint shares it, at any precision."""
        identity = [self.weights_sha256, self.pooling, self.query_prefix, self.document_prefix]
        return hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=2) + "\n"


@dataclass(frozen=True)
class Model:
    path: Path
    manifest: Manifest

    @property
    def identity(self) -> Identity:
        return Identity(self.manifest.name, self.manifest.fingerprint)

    def damaged_files(self) -> list[str]:
        """The files that are missing or differ from the manifest. Reads every byte."""
        return [
            name
            for name, digest in self.manifest.files.items()
            if not (self.path / name).is_file() or file_sha256(self.path / name) != digest
        ]

    def verify(self, only: Collection[str] | None = None) -> None:
        """Refuse a model whose output must not be stored. A process reads an unchanged file only once."""
        changed = [
            name
            for name, digest in self.manifest.files.items()
            if (only is None or name in only) and _present_sha256(self.path / name) != digest
        ]
        if changed:
            raise damaged(self.path, f"{', '.join(changed)} changed or vanished since it was built")


def _present_sha256(path: Path) -> str | None:
    try:
        status = path.stat()
        return _remembered_sha256(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    except OSError:
        return None


@lru_cache(maxsize=64)
def _remembered_sha256(path: Path, *_version: int) -> str:
    return file_sha256(path)


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def damaged(folder: Path, reason: object) -> RefusedError:
    return RefusedError(
        "model_damaged",
        f"The model in {folder} cannot be used: {str(reason).rstrip('.')}.",
        "Build it again with `ragctl build-model`, or delete that folder.",
    )


def load(folder: Path) -> Model:
    try:
        record = json.loads((folder / MANIFEST_FILE).read_bytes())
        if record["format_version"] > FORMAT_VERSION:
            raise RefusedError(
                "newer_format",
                f"The model in {folder} was built by a newer ragctl.",
                "Upgrade ragctl, or delete that folder and run `ragctl build-model`.",
            )
        known = {f.name: record[f.name] for f in fields(Manifest) if f.name in record}
        known |= {"role": Role(record["role"]), "builder": Builder(record["builder"])}
        return Model(folder, Manifest(**known))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise damaged(folder, f"its manifest is unreadable ({error})") from error
