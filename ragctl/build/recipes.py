"""Deciding what a checkpoint is, and which builder writes it."""

from collections.abc import Generator
from pathlib import Path

from ragctl.build.architectures import t5
from ragctl.build.architectures.bert import FAMILIES
from ragctl.build.architectures.registry import architecture_of
from ragctl.build.checkpoint import Checkpoint
from ragctl.build.encoders import write_encoder, write_judge
from ragctl.build.generators import copy_ready_made, run_genai_builder, write_decoder
from ragctl.contract.events import Notice, Progress
from ragctl.models import Manifest, Role
from ragctl.runtime.generation.genai_config import CONFIG_FILE
from ragctl.runtime.providers.catalogue import CPU, PROVIDERS

_HALF_ATTENTION = ("cuda", "dml")  # their attention wants fp16, and ragctl's own graphs are fp32
_ROLE_OF_HEAD = {  # the first that matches
    "T5ForConditionalGeneration": Role.JUDGE,
    "ForCausalLM": Role.GENERATOR,
    "ForConditionalGeneration": Role.GENERATOR,
    "ForSequenceClassification": Role.RERANKER,
}


def default_precision(role: Role, provider: str) -> str:
    if role is Role.GENERATOR:
        return "int4"
    if provider == CPU:
        return "int8"
    return "fp16" if PROVIDERS[provider].half else "fp32"  # the others lower it as they compile


def write_model(
    checkpoint: Checkpoint,
    folder: Path,
    *,
    name: str,
    source: str,
    revision: str,
    role: Role | None,
    precision: str | None,
    provider: str,
    paged_attention: bool,
) -> Generator[Progress | Notice, None, Manifest]:
    """Fill `folder` with everything but the manifest, and return that without its file hashes."""
    ready_made = (checkpoint.folder / CONFIG_FILE).is_file()
    role = _role(checkpoint, role, ready_made)
    manifest = Manifest(
        name=name,
        role=role,
        source=source,
        revision=revision,
        licence=checkpoint.licence,
        precision=precision or default_precision(role, provider),
        provider=provider,
        paged_attention=paged_attention and role is Role.GENERATOR,
        max_tokens=0,
        weights_sha256="" if ready_made else checkpoint.weights_sha256,
    )
    try:
        if ready_made and paged_attention:
            raise checkpoint.unusable(
                "a ready-made graph cannot be given paged attention", "Build from its checkpoint."
            )
        if ready_made:
            return (yield from copy_ready_made(checkpoint, manifest, folder))
        yield Notice(
            f"Building {name} ({role}, {manifest.precision}){'' if provider == CPU else f' for {provider}'}."
        )
        if role is Role.JUDGE:
            return (yield from write_judge(checkpoint, manifest, folder))
        if role is not Role.GENERATOR:
            return (yield from write_encoder(checkpoint, manifest, folder))
        model = architecture_of(checkpoint)
        if model and provider not in _HALF_ATTENTION and not paged_attention:
            return (yield from write_decoder(checkpoint, model, manifest, folder))
        return (yield from run_genai_builder(checkpoint, manifest, folder, builds_for_cpu=bool(model)))
    except KeyError as error:
        raise checkpoint.unusable(f"its configuration lacks {error}") from error


def _role(checkpoint: Checkpoint, asked: Role | None, ready_made: bool) -> Role:
    if ready_made:
        if asked not in (None, Role.GENERATOR):
            raise checkpoint.unusable(f"a GenAI folder cannot serve as the {asked}", "Use --role generator.")
        return Role.GENERATOR
    architecture = (checkpoint.config.get("architectures") or [""])[0]
    own = next((role for head, role in _ROLE_OF_HEAD.items() if architecture.endswith(head)), Role.EMBEDDER)
    role = asked or own
    # Any encoder can embed, since that needs no head.
    if (
        architecture
        and role is not own
        and (role is not Role.EMBEDDER or own in (Role.JUDGE, Role.GENERATOR))
    ):
        raise checkpoint.unusable(f"{architecture} cannot serve as the {role}", f"Use --role {own}.")
    family = checkpoint.config.get("model_type")
    families, kind = ([t5.FAMILY], "Flan-T5") if role is Role.JUDGE else ([*FAMILIES], "BERT or DistilBERT")
    if role is not Role.GENERATOR and family not in families:
        hint = f"Choose a {kind} checkpoint; `ragctl build-model --list` has some."
        raise checkpoint.unusable(f"the architecture {family!r} is not supported for the {role}", hint)
    return role
