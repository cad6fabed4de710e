"""Making a generator's onnxruntime-genai folder: our own graph, GenAI's builder, or a ready copy."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Generator
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import onnx

from ragctl.build.architectures.registry import architecture_of
from ragctl.build.audit import MismatchError, audit
from ragctl.build.autotune.kernel import choose_kernel
from ragctl.build.checkpoint import Checkpoint, combined_sha256
from ragctl.build.decoder.architecture import Architecture
from ragctl.build.decoder.calibration import sample_conversations
from ragctl.build.decoder.writer import DecoderWriter
from ragctl.build.graph.writer import Graph
from ragctl.contract.errors import RagctlError, RefusedError, missing_extra
from ragctl.contract.events import Notice, Progress
from ragctl.models import MANIFEST_FILE, Builder, Kernel, Manifest, Model
from ragctl.runtime.generation.chat import CHAT_FILES, ChatTokenizer
from ragctl.runtime.generation.genai_config import CONFIG_FILE, PAST, PRESENT
from ragctl.runtime.generation.paged_cache import BLOCK_TOKENS
from ragctl.runtime.providers.catalogue import CPU, PROVIDERS
from ragctl.runtime.providers.session import GRAPH_FILE
from ragctl.runtime.tokenizer import TOKENIZER_FILE


def write_decoder(
    checkpoint: Checkpoint, model: Architecture, manifest: Manifest, folder: Path
) -> Generator[Progress, None, Manifest]:
    on_cpu = manifest.provider == CPU
    kernel = choose_kernel(manifest.precision, model.layer_parameters, on_cpu=on_cpu)
    manifest = replace(
        manifest,
        max_tokens=model.context_length,
        kernel=kernel,
        int4_is_optional=kernel is Kernel.INT4_WITH_INT8_PREFILL,
    )
    _copy_chat_files(checkpoint, folder)
    (folder / CONFIG_FILE).write_text(json.dumps(_genai_config(checkpoint, model), indent=2), "utf-8")
    try:
        conversations = sample_conversations(ChatTokenizer(Model(folder, manifest)))
    except RefusedError as error:
        raise checkpoint.unusable(f"its tokenizer or chat template fails ({error.__cause__})") from error
    with Graph(folder) as graph:
        yield from DecoderWriter(graph, model, manifest.precision, kernel, on_cpu=on_cpu).write(conversations)
    return manifest


def run_genai_builder(
    checkpoint: Checkpoint, manifest: Manifest, folder: Path, *, builds_for_cpu: bool
) -> Generator[Progress | Notice, None, Manifest]:
    def failure(reason: str, hint: str) -> RagctlError:
        if not builds_for_cpu:
            return checkpoint.unusable(f"onnxruntime-genai's builder failed ({reason})", hint)
        return RefusedError(  # as with Gemma 3, whose settings it cannot read under transformers 5
            "provider_unavailable",
            f"onnxruntime-genai's builder fails on {manifest.name} for {manifest.provider} ({reason}).",
            "Use --provider cpu, for which ragctl builds it by itself.",
        )

    if not all(find_spec(package) for package in ("torch", "transformers", "onnx_ir")):
        architecture = checkpoint.config.get("model_type")
        raise missing_extra("build", f"Building this {architecture} model for {manifest.provider}")
    _copy_chat_files(checkpoint, folder)
    # Its own process: it prints freely, and its many gigabytes go back to the system when it ends.
    with tempfile.TemporaryDirectory(dir=folder.parent) as cache, tempfile.TemporaryFile() as log:
        command = [sys.executable, "-m", "onnxruntime_genai.models.builder"]
        command += ["-i", str(checkpoint.folder), "-o", str(folder), "-c", cache]
        command += builder_options(manifest)
        offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
        with subprocess.Popen(command, stdout=log, stderr=log, env=os.environ | offline) as process:
            try:
                while process.poll() is None:
                    yield Progress("build", 0, None, "layers")
                    time.sleep(0.5)
            finally:
                process.kill()
        if process.returncode:
            log.seek(0)
            lines = log.read().decode("utf-8", "replace").strip().splitlines() or ["no message"]
            hint = "Check that onnxruntime-genai supports this architecture, and that there is enough memory."
            raise failure(lines[-1], hint)
    built = json.loads((folder / CONFIG_FILE).read_bytes())["model"]
    try:
        corrected = audit(folder / built["decoder"]["filename"], checkpoint, architecture_of(checkpoint))
    except MismatchError as error:
        hint = "Upgrade onnxruntime-genai, or pick a model from `build-model --list`."
        raise failure(f"its graph has the wrong {error}", hint) from None
    if corrected:
        yield Notice(f"Corrected what onnxruntime-genai's builder got wrong: the {', '.join(corrected)}.")
    return replace(manifest, builder=Builder.GENAI, max_tokens=built["context_length"])


def builder_options(manifest: Manifest) -> list[str]:
    """For a GPU the builder keeps activations in fp16. Other providers start from its graph for the CPU."""
    target = manifest.provider if PROVIDERS[manifest.provider].own_memory else CPU
    # A cache that holds only the sliding window cannot be rewound.
    extras = ["prune_lm_head=true", "hf_remote=false", "hf_token=false", "windowed_kv_cache=false"]
    if manifest.paged_attention:
        extras += ["use_paged_attention=true", f"paged_block_size={BLOCK_TOKENS}"]
    return ["-p", manifest.precision, "-e", target, "--extra_options", *extras]


def copy_ready_made(
    checkpoint: Checkpoint, manifest: Manifest, folder: Path
) -> Generator[Progress | Notice, None, Manifest]:
    config = checkpoint.settings(CONFIG_FILE)["model"]
    precision = _graph_precision(checkpoint, config["decoder"]["filename"])
    yield Notice(f"Registering {manifest.name} as it is (ready-made, {precision}).")
    _copy_chat_files(checkpoint, folder)
    paths = sorted(
        path for path in checkpoint.folder.iterdir() if path.is_file() and path.name != MANIFEST_FILE
    )
    for done, path in enumerate(paths):
        yield Progress("copy", done, len(paths), "files")
        shutil.copyfile(path, folder / path.name)
    return replace(
        manifest,
        builder=Builder.READY_MADE,
        precision=precision,
        max_tokens=config["context_length"],
        weights_sha256=combined_sha256([path for path in paths if ".onnx" in path.name]),
    )


def _copy_chat_files(checkpoint: Checkpoint, folder: Path) -> None:
    in_config = checkpoint.settings("tokenizer_config.json").get("chat_template")
    if not in_config and not (checkpoint.folder / "chat_template.jinja").is_file():
        raise checkpoint.unusable("it has no chat template", "Choose the model's instruction-tuned variant.")
    shutil.copyfile(checkpoint.tokenizer_file, folder / TOKENIZER_FILE)
    for name in CHAT_FILES:
        if (checkpoint.folder / name).is_file():
            shutil.copyfile(checkpoint.folder / name, folder / name)


def _graph_precision(checkpoint: Checkpoint, name: str) -> str:
    """What most of the graph's products use. A folder's name is no evidence."""
    path = checkpoint.require(name)
    try:
        graph = onnx.load(path, load_external_data=False).graph
    except Exception as error:  # protobuf's own, which onnx does not export
        raise checkpoint.unusable(f"{name} is not an ONNX graph") from error
    nodes = [*graph.node, *(inner for node in graph.node for a in node.attribute for inner in a.g.node)]
    quantized = [node for node in nodes if node.op_type == "MatMulNBits"]
    if quantized:
        bits = Counter(next((a.i for a in node.attribute if a.name == "bits"), 4) for node in quantized)
        return f"int{bits.most_common(1)[0][0]}"
    stored = {tensor.data_type for tensor in graph.initializer}
    if onnx.TensorProto.INT8 in stored:
        return "int8"
    return "fp16" if onnx.TensorProto.FLOAT16 in stored else "fp32"


def _genai_config(checkpoint: Checkpoint, model: Architecture) -> dict[str, object]:
    tokens = model.config | checkpoint.config | checkpoint.settings("generation_config.json")
    ends = tokens["eos_token_id"] if isinstance(tokens["eos_token_id"], list) else [tokens["eos_token_id"]]
    inputs = {"input_ids": "input_ids", "attention_mask": "attention_mask"}
    return {
        "model": {
            "type": "llama",  # whatever the family: GenAI then runs the graph as it is
            "vocab_size": model.vocabulary,
            "context_length": model.context_length,
            "bos_token_id": tokens.get("bos_token_id") or 0,
            "eos_token_id": ends,
            "pad_token_id": ends[0],
            "decoder": {
                "filename": GRAPH_FILE,
                "hidden_size": model.width,
                "head_size": model.head_size,
                "num_attention_heads": model.heads,
                "num_key_value_heads": model.kv_heads,
                "num_hidden_layers": model.layers,
                "inputs": inputs | {"past_key_names": PAST[0], "past_value_names": PAST[1]},
                "outputs": {
                    "logits": "logits",
                    "present_key_names": PRESENT[0],
                    "present_value_names": PRESENT[1],
                },
                "session_options": {"provider_options": []},
            },
        },
        "search": {"max_length": model.context_length, "past_present_share_buffer": True},
    }
