"""The models that ragctl knows by name, and the defaults among them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from ragctl.models.manifest import Role


class Size(NamedTuple):
    """A generator's numbers of weights."""

    layers: int
    head: int


@dataclass(frozen=True)
class CatalogueEntry:
    name: str
    role: Role
    source: str
    revision: str | None
    note: str
    subfolder: str = ""  # of a ready-made model, for the CPU
    other_subfolders: Mapping[str, str] = field(default_factory=dict)  # by provider
    size: Size | None = None
    cpu_precision: str | None = None  # where that is not its role's


def _generator(
    name: str, source: str, revision: str, note: str, layers: int, head: int, cpu_precision: str | None = None
) -> CatalogueEntry:
    """The sizes are in millions."""
    size = Size(layers * 10**6, head * 10**6)
    return CatalogueEntry(
        name, Role.GENERATOR, source, revision, note, size=size, cpu_precision=cpu_precision
    )


_PHI_CPU_FOLDER = "cpu_and_mobile/cpu-int4-rtn-block-32-acc-level-4"
_PHI_GPU_FOLDER = "gpu/gpu-int4-rtn-block-32"
_ENTRIES = (
    CatalogueEntry(
        "all-MiniLM-L6-v2",
        Role.EMBEDDER,
        "sentence-transformers/all-MiniLM-L6-v2",
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        "English, 256 tokens",
    ),
    CatalogueEntry(
        "e5-small-v2",
        Role.EMBEDDER,
        "intfloat/e5-small-v2",
        "ffb93f3bd4047442299a41ebb6fa998a38507c52",
        "English, 512 tokens, twice the default's layers",
    ),
    CatalogueEntry(
        "multilingual-MiniLM-L12-v2",
        Role.EMBEDDER,
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        "many languages, 128 tokens",
    ),
    CatalogueEntry(
        "ms-marco-MiniLM-L6-v2",
        Role.RERANKER,
        "cross-encoder/ms-marco-MiniLM-L6-v2",
        "233902d25c440f23af6f7d6e94d2946bac0bee0a",
        "English cross-encoder",
    ),
    CatalogueEntry(
        "flan-t5-base",
        Role.JUDGE,
        "google/flan-t5-base",
        "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
        "English, says whether a passage answers a question",
    ),
    CatalogueEntry(
        "flan-t5-small",
        Role.JUDGE,
        "google/flan-t5-small",
        "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab",
        "English, a third of the size",
    ),
    _generator(
        "SmolLM2-135M",
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "12fd25f77366fa6b3b4b768ec3050bf629380bac",
        "for tests; too weak for real answers",
        106,
        28,
    ),
    _generator(
        "SmolLM2-360M",
        "HuggingFaceTB/SmolLM2-360M-Instruct",
        "a10cc1512eabd3dde888204e902eca88bddb4951",
        "too weak to read",
        315,
        47,
    ),
    _generator(
        "SmolLM2-1.7B",
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        "31b70e2e869a7173562077fd711b654946d38674",
        "English",
        1611,
        101,
    ),
    # Reading is mostly prefill, which is quicker in int8, and these are too large to hold int4 beside it.
    _generator(
        "granite-3.3-2b",
        "ibm-granite/granite-3.3-2b-instruct",
        "707f574c62054322f6b5b04b6d075f0a8f05e0f0",
        "twelve languages",
        2433,
        101,
        "int8",
    ),
    _generator(
        "SmolLM3-3B",
        "HuggingFaceTB/SmolLM3-3B",
        "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
        "six languages",
        2812,
        263,
        "int8",
    ),
    _generator(
        "Qwen2.5-0.5B",
        "Qwen/Qwen2.5-0.5B-Instruct",
        "7ae557604adf67be50417f59c2c2f167def9a775",
        "untested",
        358,
        136,
    ),
    _generator(
        "Qwen3-0.6B", "Qwen/Qwen3-0.6B", "c1899de289a04d12100db370d81485cdf75e47ca", "untested", 440, 156
    ),
    _generator(
        "Qwen3-1.7B", "Qwen/Qwen3-1.7B", "70d244cc86ccca08cf5af4e1e306ecf908b1ad5e", "untested", 1409, 311
    ),
    _generator(
        "gemma-3-1b",
        "google/gemma-3-1b-it",
        "dcc83ea841ab6100d6b47a070329e1ba4cf78752",
        "gated; untested",
        698,
        302,
    ),
    _generator(
        "gemma-2-2b",
        "google/gemma-2-2b-it",
        "299a8560bedf22ed1c72a8a11e7dce4a7f9f51f8",
        "gated; untested",
        2024,
        590,
    ),
    _generator(
        "Phi-3-mini",
        "microsoft/Phi-3-mini-4k-instruct",
        "f39ac1d28e925b323eae81227eaba4464caced4e",
        "untested",
        3624,
        99,
    ),
    _generator(
        "Phi-4-mini",
        "microsoft/Phi-4-mini-instruct",
        "cfbefacb99257ffa30c83adab238a50856ac3083",
        "untested",
        3221,
        615,
    ),
    CatalogueEntry(
        "Phi-3-mini-onnx",
        Role.GENERATOR,
        "microsoft/Phi-3-mini-4k-instruct-onnx",
        "5f5f794c1c23c9d5ee142af85df02a6cc52d6945",
        "ready-made int4; untested",
        _PHI_CPU_FOLDER,
        {"cuda": "cuda/cuda-int4-rtn-block-32", "dml": "directml/directml-int4-awq-block-128"},
    ),
    CatalogueEntry(
        "Phi-4-mini-onnx",
        Role.GENERATOR,
        "microsoft/Phi-4-mini-instruct-onnx",
        "fc04c8f93df696602fd9f300a30d1bf2e3081347",
        "ready-made int4; untested",
        _PHI_CPU_FOLDER,
        {"cuda": _PHI_GPU_FOLDER, "dml": _PHI_GPU_FOLDER},
    ),
    CatalogueEntry(
        "Qwen3-1.7B-onnx",
        Role.GENERATOR,
        "onnx-community/Qwen3-1.7B-ONNX",
        "cc6a06a21d614e9b8e92a6adfab1074d4e7d2438",
        "ready-made int4; untested",
        "onnxruntime/cpu_and_mobile/cpu-int4-kld-block-128",
        {
            "cuda": "onnxruntime/cuda/cuda-int4-kld-block-128",
            "webgpu": "onnxruntime/webgpu/webgpu-int4-kld-block-32",
        },
    ),
)
CATALOGUE = {entry.name: entry for entry in _ENTRIES}
DEFAULTS = {
    Role.EMBEDDER: "all-MiniLM-L6-v2",
    Role.RERANKER: "ms-marco-MiniLM-L6-v2",
    Role.JUDGE: "flan-t5-base",
    Role.GENERATOR: "granite-3.3-2b",
}


def catalogue_entry(name: str) -> CatalogueEntry | None:
    """The entry with this name or hub id."""
    return next((e for e in _ENTRIES if name.lower() in (e.name.lower(), e.source.lower())), None)
