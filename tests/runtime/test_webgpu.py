"""A real provider against the CPU. docs/architecture.md says how to run these without a GPU."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

from ragctl.contract.errors import RefusedError
from ragctl.models import DEFAULTS, Role
from ragctl.runtime.compute import Compute
from ragctl.runtime.encoders.embedder import Embedder
from ragctl.runtime.encoders.reranker import Reranker
from ragctl.runtime.generation.load import load_generator
from ragctl.runtime.providers.placement import require_provider
from ragctl.runtime.smoke_test import smoke_test
from tests.tiny_models import build, write_checkpoint

CPU, WEBGPU = Compute(1), Compute(1, "webgpu")
TEXTS = ["The pump runs at 40 bar.", "", "Paris is the capital of France. " * 3]


@pytest.fixture(autouse=True)
def webgpu():
    try:
        require_provider("webgpu")
    except RefusedError as error:
        pytest.skip(error.message)


def twins(role, folder, **options):
    """The checkpoint's own numbers for the CPU, and a build for WebGPU."""
    source = write_checkpoint(role, folder / "source")
    exact = build(source, folder, name="exact", precision="fp32")
    return exact, build(source, folder, name="gpu", provider="webgpu", **options)


def batching(model):
    return replace(model, manifest=replace(model.manifest, batch_size=len(TEXTS)))


def converse(engine):
    decoder = engine.start(32, [5, 6])
    logits = [decoder.prefill([7, 8, 9]), decoder.step(4), decoder.step(11)]
    decoder.rewind(4)
    logits.append(decoder.prefill([9, 9]))
    decoder.close()
    return np.array(logits)


def cosines(a, b):
    a, b = (x - x.mean(axis=1, keepdims=True) for x in (a, b))
    return (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)


@pytest.mark.parametrize("precision", ["fp16", "int8"])
def test_vectors_match(tmp_path, precision):
    exact, model = twins(Role.EMBEDDER, tmp_path, precision=precision)
    embedder = Embedder(batching(model), WEBGPU)
    assert embedder.runs_on.startswith("webgpu")
    assert cosines(embedder.embed_documents(TEXTS), Embedder(exact, CPU).embed_documents(TEXTS)).min() > 0.999


def test_scores_match(tmp_path):
    exact, model = twins(Role.RERANKER, tmp_path)
    scores = Reranker(batching(model), WEBGPU).score("pressure?", TEXTS)
    assert scores == pytest.approx(Reranker(exact, CPU).score("pressure?", TEXTS), abs=0.02)


@pytest.mark.parametrize("role", list(DEFAULTS))
def test_a_model_built_for_the_cpu_runs_too(tiny, role):
    assert smoke_test(tiny[role], WEBGPU).startswith("webgpu")


def test_logits_match_through_rewinds(tmp_path):
    exact, model = twins(Role.GENERATOR, tmp_path, precision="int8")
    assert (
        cosines(converse(load_generator(model, WEBGPU)), converse(load_generator(exact, CPU))).min() > 0.995
    )


@pytest.mark.skipif(not find_spec("torch"), reason="needs the [build] extra")
def test_paged_attention_matches(tmp_path):
    exact, model = twins(Role.GENERATOR, tmp_path, precision="fp16", paged_attention=True)
    engine = load_generator(model, WEBGPU)
    assert (engine.name, engine.remembers_prefix) == ("ort", False)
    assert cosines(converse(engine), converse(load_generator(exact, CPU))).min() > 0.999
    with pytest.raises(RefusedError, match="no paged attention"):
        load_generator(model, CPU)
