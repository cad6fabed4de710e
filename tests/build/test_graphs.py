"""The graphs against the textbook networks, written out here in numpy from the checkpoint's tensors."""

import math

import numpy as np
import pytest
from safetensors.numpy import load_file

from ragctl.models import Kernel, Role
from ragctl.runtime.compute import Compute
from ragctl.runtime.encoders.embedder import Embedder
from ragctl.runtime.encoders.reranker import Reranker
from ragctl.runtime.generation.load import load_generator
from ragctl.runtime.tokenizer import TextTokenizer
from tests.logits import relative_error
from tests.tiny_models import LAYERS, build, edit_json, write_checkpoint

CLS, SEP, HEAD_SIZE = 2, 3, 16


def heads(x):
    return x.reshape(len(x), -1, HEAD_SIZE).swapaxes(0, 1)


def attend(query, key, value, mask=1):
    key, value = (x.repeat(len(query) // len(key), axis=0) for x in (key, value))
    shares = np.exp(query @ key.swapaxes(1, 2) / HEAD_SIZE**0.5) * mask
    return np.hstack(shares @ value / shares.sum(-1, keepdims=True))


def bert(source, ids, segments):
    """Returns the last hidden states, and a function that applies a named linear layer."""
    w = {name.removeprefix("bert."): t for name, t in load_file(source / "model.safetensors").items()}

    def linear(x, name):
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(x, name):
        standard = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return standard * w[f"{name}.LayerNorm.weight"] + w[f"{name}.LayerNorm.bias"]

    rows = {"word": ids, "position": range(len(ids)), "token_type": segments}
    x = norm(sum(w[f"embeddings.{name}_embeddings.weight"][i] for name, i in rows.items()), "embeddings")
    for layer in (f"encoder.layer.{i}" for i in range(LAYERS)):
        mixed = attend(*(heads(linear(x, f"{layer}.attention.self.{n}")) for n in ("query", "key", "value")))
        x = norm(x + linear(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        up = linear(x, f"{layer}.intermediate.dense")
        gelu = up * (1 + np.vectorize(math.erf)(up / 2**0.5)) / 2
        x = norm(x + linear(gelu, f"{layer}.output.dense"), f"{layer}.output")
    return x, linear


def llama(source, ids):
    w = {
        name[len("model.") : -len(".weight")]: t
        for name, t in load_file(source / "model.safetensors").items()
    }
    turns = np.exp(
        1j * np.outer(range(len(ids)), 10000 ** -np.linspace(0, 1, HEAD_SIZE // 2, endpoint=False))
    )

    def norm(x, name):
        return x / np.sqrt(np.square(x).mean(-1, keepdims=True) + 1e-5) * w[name]

    def rotary(x):
        turned = (x[..., : HEAD_SIZE // 2] + 1j * x[..., HEAD_SIZE // 2 :]) * turns
        return np.concatenate([turned.real, turned.imag], -1)

    x = w["embed_tokens"][ids]
    for layer in (f"layers.{i}" for i in range(LAYERS)):
        q, k, v = (
            heads(norm(x, f"{layer}.input_layernorm") @ w[f"{layer}.self_attn.{n}_proj"].T) for n in "qkv"
        )
        x = x + attend(rotary(q), rotary(k), v, np.tri(len(ids))) @ w[f"{layer}.self_attn.o_proj"].T
        normed = norm(x, f"{layer}.post_attention_layernorm")
        gate, up = (normed @ w[f"{layer}.mlp.{n}_proj"].T for n in ("gate", "up"))
        x = x + (gate / (1 + np.exp(-gate)) * up) @ w[f"{layer}.mlp.down_proj"].T
    return norm(x, "norm") @ w["embed_tokens"].T


@pytest.mark.parametrize(
    ("pooling", "precision", "tolerance"),
    [
        ("mean_tokens", "fp32", 1e-5),
        ("cls_token", "fp32", 1e-5),
        ("max_tokens", "fp32", 1e-5),
        ("mean_tokens", "fp16", 2e-3),
        ("mean_tokens", "int8", 0.03),
        ("mean_tokens", "int4", 0.25),
    ],
)
def test_embedder(tmp_path, pooling, precision, tolerance):
    source = write_checkpoint(Role.EMBEDDER, tmp_path / "source")
    edit_json(
        source / "1_Pooling/config.json",
        **{"pooling_mode_mean_tokens": False, f"pooling_mode_{pooling}": True},
    )
    model = build(source, tmp_path / "models", precision=precision)
    ids = [CLS, *TextTokenizer(model).encode("prime the pump"), SEP]
    states, _ = bert(source, ids, [0] * len(ids))
    pooled = {"mean_tokens": states.mean(0), "cls_token": states[0], "max_tokens": states.max(0)}[pooling]
    actual = Embedder(model, Compute(1)).embed_query("prime the pump")
    assert relative_error(actual, pooled / np.linalg.norm(pooled)) < tolerance


def test_reranker(tmp_path):
    source = write_checkpoint(Role.RERANKER, tmp_path / "source")
    model = build(source, tmp_path / "models", precision="fp32")
    query, passage = TextTokenizer(model).encode_many(["how?", "prime it"])
    states, linear = bert(
        source, [CLS, *query, SEP, *passage, SEP], [0] * (len(query) + 2) + [1] * (len(passage) + 1)
    )
    expected = linear(np.tanh(linear(states[0], "pooler.dense")), "classifier")
    assert Reranker(model, Compute(1)).score("how?", ["prime it"]) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    ("precision", "int8_speedup", "kernel", "prefill_tolerance", "step_tolerance"),
    [
        ("fp32", 2, Kernel.FLOAT, 1e-5, 1e-5),
        ("fp16", 2, Kernel.FLOAT, 3e-3, 3e-3),
        ("int8", 2, Kernel.INT8_ROWS, 0.06, 0.06),
        ("int4", 2, Kernel.INT4_WITH_INT8_PREFILL, 0.06, 0.35),
        ("int4", 1, Kernel.INT4_BLOCKS, 0.35, 0.35),
    ],
)
def test_generator(tmp_path, monkeypatch, precision, int8_speedup, kernel, prefill_tolerance, step_tolerance):
    monkeypatch.setattr("ragctl.build.autotune.kernel.int8_prefill_speedup", lambda: int8_speedup)
    source = write_checkpoint(Role.GENERATOR, tmp_path / "source")
    model = build(source, tmp_path / "models", precision=precision)
    assert model.manifest.kernel == kernel
    ids = list(range(50, 90))
    expected = llama(source, ids)[-2:]
    if kernel is not Kernel.FLOAT:
        expected -= expected.mean(-1, keepdims=True)
    for engine in ("ort", "genai"):
        decoder = load_generator(model, Compute(1), engine).start(64)
        assert relative_error(decoder.prefill(ids[:-1]), expected[0]) < prefill_tolerance
        assert relative_error(decoder.step(ids[-1]), expected[1]) < step_tolerance
