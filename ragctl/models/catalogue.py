"""The models that ragctl knows by name, and the defaults among them."""

from dataclasses import dataclass

from ragctl.models.manifest import Role


@dataclass(frozen=True)
class CatalogueEntry:
    name: str
    role: Role
    source: str
    revision: str | None
    note: str
    subfolder: str = ""


_PHI_CPU_FOLDER = "cpu_and_mobile/cpu-int4-rtn-block-32-acc-level-4"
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
        "distilbert-squad",
        Role.READER,
        "distilbert/distilbert-base-cased-distilled-squad",
        "564e9b582944a57a3e586bbb98fd6f0a4118db7f",
        "English, marks the words that answer a question",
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
    CatalogueEntry(
        "SmolLM2-135M",
        Role.GENERATOR,
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        "12fd25f77366fa6b3b4b768ec3050bf629380bac",
        "for tests; too weak for real answers",
    ),
    CatalogueEntry(
        "SmolLM2-360M",
        Role.GENERATOR,
        "HuggingFaceTB/SmolLM2-360M-Instruct",
        "a10cc1512eabd3dde888204e902eca88bddb4951",
        "fast on two cores",
    ),
    CatalogueEntry(
        "SmolLM2-1.7B",
        Role.GENERATOR,
        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
        "31b70e2e869a7173562077fd711b654946d38674",
        "better answers, for stronger machines",
    ),
    CatalogueEntry(
        "Phi-3-mini",
        Role.GENERATOR,
        "microsoft/Phi-3-mini-4k-instruct-onnx",
        None,
        "3.8B, ready-made int4; untested",
        _PHI_CPU_FOLDER,
    ),
    CatalogueEntry(
        "Phi-4-mini",
        Role.GENERATOR,
        "microsoft/Phi-4-mini-instruct-onnx",
        None,
        "3.8B, ready-made int4; untested",
        _PHI_CPU_FOLDER,
    ),
    CatalogueEntry(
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
    Role.JUDGE: "flan-t5-base",
    Role.GENERATOR: "SmolLM2-360M",
}


# It stands in for a judge that cannot be had, and is never fetched unasked.
STAND_IN_READER = "distilbert-squad"


def default_name(role: Role) -> str:
    return DEFAULTS.get(role, STAND_IN_READER)


def catalogue_entry(name: str) -> CatalogueEntry | None:
    """The entry with this name or hub id."""
    return next((e for e in _ENTRIES if name.lower() in (e.name.lower(), e.source.lower())), None)
