"""Building an embedder, reranker or judge: the checkpoint's own usage settings, and its folder."""

import re
import shutil
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path

from ragctl.build.architectures.bert import BertWriter
from ragctl.build.architectures.t5 import T5Writer
from ragctl.build.checkpoint import Checkpoint
from ragctl.build.graph.writer import Graph
from ragctl.contract.events import Progress
from ragctl.models import Manifest, Role
from ragctl.runtime.providers.catalogue import PROVIDERS
from ragctl.runtime.tokenizer import TOKENIZER_FILE

_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_max_tokens": "max",
}
# These families were trained with prefixes that only their model cards mention.
_UNDECLARED_PREFIXES = {
    r"\be5-(small|base|large)": ("query: ", "passage: "),
    r"\bbge-\w+-en": ("Represent this sentence for searching relevant passages: ", ""),
}


def write_encoder(
    checkpoint: Checkpoint, manifest: Manifest, folder: Path
) -> Generator[Progress, None, Manifest]:
    manifest = replace(manifest, max_tokens=_max_tokens(checkpoint))
    if manifest.role is Role.EMBEDDER:
        query_prefix, document_prefix = _prefixes(checkpoint, manifest.source)
        manifest = replace(
            manifest,
            pooling=_pooling(checkpoint),
            query_prefix=query_prefix,
            document_prefix=document_prefix,
            dimensions=checkpoint.config.get("hidden_size") or checkpoint.config["dim"],
        )
    shutil.copyfile(checkpoint.tokenizer_file, folder / TOKENIZER_FILE)
    with Graph(folder) as graph:
        writer = BertWriter(graph, checkpoint, manifest.precision, PROVIDERS[manifest.provider])
        yield from writer.write(manifest.role, manifest.pooling)
    return manifest


def write_judge(
    checkpoint: Checkpoint, manifest: Manifest, folder: Path
) -> Generator[Progress, None, Manifest]:
    shutil.copyfile(checkpoint.tokenizer_file, folder / TOKENIZER_FILE)
    with Graph(folder) as graph:
        yield from T5Writer(graph, checkpoint, manifest.precision, PROVIDERS[manifest.provider]).write()
    return replace(manifest, max_tokens=checkpoint.config.get("n_positions", 512))


def _max_tokens(checkpoint: Checkpoint) -> int:
    limits = (
        checkpoint.config["max_position_embeddings"],
        checkpoint.settings("sentence_bert_config.json").get("max_seq_length"),
        checkpoint.settings("tokenizer_config.json").get("model_max_length"),
    )
    return int(min(limit for limit in limits if limit))


def _pooling(checkpoint: Checkpoint) -> str:
    modes = ["mean"]
    for module in checkpoint.settings("modules.json", list):
        kind = module["type"].rpartition(".")[2]
        if kind == "Pooling":
            settings = checkpoint.settings(f"{module['path']}/config.json")
            flags = [key for key, value in settings.items() if key.startswith("pooling_mode_") and value]
            modes = [_POOLING_FLAGS.get(flag, flag) for flag in flags] or [settings.get("pooling_mode")]
        elif kind not in ("Transformer", "Normalize"):
            raise checkpoint.unusable(f"its {kind} module is not supported")
    if len(modes) != 1 or modes[0] not in _POOLING_FLAGS.values():
        raise checkpoint.unusable(f"its pooling {modes} is not one of cls, mean and max")
    return modes[0]


def _prefixes(checkpoint: Checkpoint, source: str) -> tuple[str, str]:
    prompts = checkpoint.settings("config_sentence_transformers.json").get("prompts") or {}
    if any(prompts.values()):
        return prompts.get("query", ""), prompts.get("document") or prompts.get("passage", "")
    for pattern, prefixes in _UNDECLARED_PREFIXES.items():
        if re.search(pattern, Path(source).name.lower()):
            return prefixes
    return "", ""
