"""Every family of generators against transformers' logits, through prefill, decode, drafts and a rewind."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from ragctl.build.architectures.registry import GENERATORS, architecture_of
from ragctl.build.checkpoint import Checkpoint
from ragctl.models import Builder, Kernel
from ragctl.runtime.compute import Compute
from ragctl.runtime.generation.load import load_generator
from tests.build.record_logits import COLUMNS, RECORDING, TOKENS
from tests.logits import relative_error
from tests.tiny_generators import FAMILIES, WINDOW, write_generator
from tests.tiny_models import build, edit_json

RECORDED = {line["family"]: line for line in map(json.loads, RECORDING.read_text("utf-8").splitlines())}


def converse(model, engine_name="ort"):
    """The logits after each of TOKENS that was reached, by its position."""
    engine = load_generator(model, Compute(1), engine_name)
    decoder = engine.start(len(TOKENS), TOKENS[:3])
    logits = {WINDOW + 1: decoder.prefill(TOKENS[3 : WINDOW + 2])}
    for at in range(WINDOW + 2, 2 * WINDOW + 2):
        logits[at] = decoder.step(TOKENS[at])
    decoder.prefill([9] * (WINDOW + 1))  # the window now holds none of what the rewind goes back to
    decoder.rewind(2 * WINDOW)
    logits[3 * WINDOW - 1] = decoder.prefill(TOKENS[2 * WINDOW : 3 * WINDOW])
    if engine.max_draft:
        logits |= enumerate(decoder.verify(TOKENS[3 * WINDOW :]), 3 * WINDOW)
    return logits


def assert_is_transformers(family, model, engine_name="ort"):
    logits = converse(model, engine_name)
    expected = np.array(RECORDED[family]["logits"])[list(logits)]
    assert np.array(list(logits.values()))[:, COLUMNS] == pytest.approx(expected, abs=2e-4)


def test_every_family_is_recorded():
    assert list(RECORDED) == list(FAMILIES)
    assert {line["config"]["model_type"] for line in RECORDED.values()} == GENERATORS.keys() - {"gemma3"}


@pytest.mark.parametrize("family", FAMILIES)
def test_both_engines_give_the_logits_of_transformers(family, tmp_path):
    model = build(write_generator(family, tmp_path / "source"), tmp_path / "models", precision="fp32")
    assert model.manifest.builder is Builder.RAGCTL
    assert_is_transformers(family, model, "ort")
    assert_is_transformers(family, model, "genai")


@pytest.mark.parametrize("family", FAMILIES)
def test_the_settings_may_be_as_transformers_5_saves_them(family, tmp_path):
    source = write_generator(family, tmp_path / "source")
    (source / "config.json").write_text(json.dumps(RECORDED[family]["config"]), "utf-8")
    assert_is_transformers(family, build(source, tmp_path / "models", precision="fp32"))


def test_a_gemma_3_that_also_sees_images_is_built_for_text(tmp_path):
    source = write_generator("gemma3", tmp_path / "source")
    config = {"architectures": ["Gemma3ForConditionalGeneration"], "model_type": "gemma3"}
    config["text_config"] = json.loads((source / "config.json").read_bytes())
    (source / "config.json").write_text(json.dumps(config), "utf-8")
    tensors = {f"language_model.{name}": t for name, t in load_file(source / "model.safetensors").items()}
    save_file(tensors, tmp_path / "nested")
    (tmp_path / "nested").replace(source / "model.safetensors")
    assert_is_transformers("gemma3", build(source, tmp_path / "models", precision="fp32"))


@pytest.mark.parametrize("family", ["llama", "phi4-mini", "qwen2", "qwen3", "gemma", "gemma2", "gemma3"])
@pytest.mark.parametrize(
    ("precision", "int8_speedup", "kernel", "prefill_tolerance", "step_tolerance"),
    [
        ("fp16", 2, Kernel.FLOAT, 0.01, 0.01),
        ("int8", 2, Kernel.INT8_ROWS, 0.12, 0.12),
        ("int4", 2, Kernel.INT4_WITH_INT8_PREFILL, 0.12, 0.45),
        ("int4", 1, Kernel.INT4_BLOCKS, 0.45, 0.45),
    ],
)
def test_a_smaller_build_stays_close(
    family, tmp_path, monkeypatch, precision, int8_speedup, kernel, prefill_tolerance, step_tolerance
):
    monkeypatch.setattr("ragctl.build.autotune.kernel.int8_prefill_speedup", lambda: int8_speedup)
    source = write_generator(family, tmp_path / "source")
    models = [build(source, tmp_path / "models", precision=p, name=p) for p in (precision, "fp32")]
    assert models[0].manifest.kernel == kernel
    actual, exact = (np.array(list(converse(model).values())) for model in models)
    actual, exact = (logits - logits.mean(axis=1, keepdims=True) for logits in (actual, exact))
    assert relative_error(actual[0], exact[0]) < prefill_tolerance
    assert relative_error(actual, exact) < step_tolerance


def test_longrope_ends_where_its_angles_would_change(tmp_path):
    model = build(write_generator("phi4-mini", tmp_path / "source"), tmp_path / "models")
    assert model.manifest.max_tokens == 1024


@pytest.mark.parametrize(
    "change",
    [
        {"model_type": "lfm2"},
        {"attention_bias": True},
        {"hidden_act": "relu"},
        {"rope_scaling": {"rope_type": "yarn", "factor": 4.0}},
        {"partial_rotary_factor": 0.25},
        {"quantization_config": {"bits": 4}},
    ],
)
def test_what_the_graph_would_get_wrong_is_left_to_genai(change, tmp_path):
    source = write_generator("qwen3", tmp_path)
    assert architecture_of(Checkpoint(source, "tiny"))
    edit_json(source / "config.json", **change)
    assert architecture_of(Checkpoint(source, "tiny")) is None
