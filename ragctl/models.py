"""Which models exist: the catalogue of known ones, and the manifests of those built on this machine."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, fields
from enum import StrEnum
from pathlib import Path

from ragctl.contract.errors import RefusedError

FORMAT_VERSION = 1
MANIFEST_FILE = "manifest.json"
PRECISIONS = ("int4", "int8", "fp16", "fp32")


class Role(StrEnum):
    EMBEDDER = "embedder"
    RERANKER = "reranker"
    READER = "reader"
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


@dataclass(frozen=True)
class Entry:
    name: str
    role: Role
    source: str
    revision: str | None
    note: str
    subfolder: str = ""


_PHI_CPU_FOLDER = "cpu_and_mobile/cpu-int4-rtn-block-32-acc-level-4"
_ENTRIES = (
    Entry(
        "all-MiniLM-L6-v2",
        Role.EMBEDDER,
        "sentence-transformers/all-MiniLM-L6-v2",
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        "English, 256 tokens",
    ),
    Entry(
        "e5-small-v2",
        Role.EMBEDDER,
        "intfloat/e5-small-v2",
        "ffb93f3bd4047442299a41ebb6fa998a38507c52",
        "English, 512 tokens, twice the default's layers",
    ),
    Entry(
        "multilingual-MiniLM-L12-v2",
        Role.EMBEDDER,
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        "many languages, 128 tokens",
    ),
    Entry(
        "ms-marco-MiniLM-L6-v2",
        Role.RERANKER,
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        "233902d25c440f23af6f7d6e94d2946bac0bee0a",
        "English cross-encoder",
    ),
    Entry(
        "distilbert-squad",
        Role.READER,
        "distilbert/distilbert-base-cased-distilled-squad",
        "564e9b582944a57a3e586bbb98fd6f0a4118db7f",
        "English, marks the words that answer a question",
    ),
    Entry(
        "flan-t5-base",
        Role.JUDGE,
        "google/flan-t5-base",
        "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
        "English, says whether a passage answers a question",
    ),
    Entry(
        "flan-t5-small",
        Role.JUDGE,
        "google/flan-t5-small",
        "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab",
        "English, a third of the size",
    ),
    Entry(
        "SmolLM2-135M",
        Role.GENERATOR,
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "12fd25f77366fa6b3b4b768ec3050bf629380bac",
        "for tests; too weak for real answers",
    ),
    Entry(
        "SmolLM2-360M",
        Role.GENERATOR,
        "HuggingFaceTB/SmolLM2-360M-Instruct",
        "a10cc1512eabd3dde888204e902eca88bddb4951",
        "fast on two cores",
    ),
    Entry(
        "SmolLM2-1.7B",
        Role.GENERATOR,
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        "31b70e2e869a7173562077fd711b654946d38674",
        "better answers, for stronger machines",
    ),
    Entry(
        "Phi-3-mini",
        Role.GENERATOR,
        "microsoft/Phi-3-mini-4k-instruct-onnx",
        None,
        "3.8B, ready-made int4; untested",
        _PHI_CPU_FOLDER,
    ),
    Entry(
        "Phi-4-mini",
        Role.GENERATOR,
        "microsoft/Phi-4-mini-instruct-onnx",
        None,
        "3.8B, ready-made int4; untested",
        _PHI_CPU_FOLDER,
    ),
    Entry(
        "Qwen3-1.7B",
        Role.GENERATOR,
        "onnx-community/Qwen3-1.7B-ONNX",
        None,
        "ready-made int4; untested",
        "onnxruntime/cpu_and_mobile/cpu-int4-kld-block-128",
    ),
)
CATALOGUE = {entry.name: entry for entry in _ENTRIES}
DEFAULTS = {
    Role.EMBEDDER: "all-MiniLM-L6-v2",
    Role.RERANKER: "ms-marco-MiniLM-L6-v2",
    Role.READER: "distilbert-squad",
    Role.GENERATOR: "SmolLM2-360M",
}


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

    def damaged_files(self) -> list[str]:
        """The files that are missing or differ from the manifest. Reads every byte."""
        return [
            name
            for name, digest in self.manifest.files.items()
            if not (self.path / name).is_file() or file_sha256(self.path / name) != digest
        ]


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def catalogue_entry(name: str) -> Entry | None:
    """The entry with this name or hub id."""
    return next((e for e in _ENTRIES if name.lower() in (e.name.lower(), e.source.lower())), None)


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


def find(models_dir: Path, name: str) -> Model | None:
    """The model installed under this name, or else built from this hub id or folder."""
    folder = find_folder(models_dir, name)
    return load(folder) if folder else None


def find_folder(models_dir: Path, name: str) -> Path | None:
    folders = {folder.name: folder for folder in model_folders(models_dir)}
    if name in folders:
        return folders[name]
    entry = catalogue_entry(name)
    if entry and entry.name in folders:
        return folders[entry.name]
    return next((m.path for m in installed(models_dir) if m.manifest.source.lower() == name.lower()), None)


def installed(models_dir: Path) -> list[Model]:
    """Every model with a readable manifest, by name. One damaged model does not hide the others."""
    models = []
    for folder in model_folders(models_dir):
        try:
            models.append(load(folder))
        except RefusedError:
            continue
    return models


def model_folders(models_dir: Path) -> list[Path]:
    # Dotted folders are downloads and builds under way.
    manifests = models_dir.glob(f"*/{MANIFEST_FILE}")
    return sorted(path.parent for path in manifests if not path.parent.name.startswith("."))
