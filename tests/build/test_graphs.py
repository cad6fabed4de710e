"""The encoders' graphs against the textbook network, written out here in numpy from the checkpoint's tensors."""

import math

import numpy as np
import pytest
from safetensors.numpy import load_file

from ragctl.models import Role
from ragctl.runtime.compute import Compute
from ragctl.runtime.encoders.embedder import Embedder
from ragctl.runtime.encoders.reranker import Reranker
from ragctl.runtime.tokenizer import TextTokenizer
from tests.logits import relative_error
from tests.tiny_models import LAYERS, build, edit_json, write_checkpoint

CLS, SEP, HEAD_SIZE = 2, 3, 16


def heads(x):
    return x.reshape(len(x), -1, HEAD_SIZE).swapaxes(0, 1)


def attend(query, key, value):
    shares = np.exp(query @ key.swapaxes(1, 2) / HEAD_SIZE**0.5)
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
