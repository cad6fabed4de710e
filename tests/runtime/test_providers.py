"""Choosing a provider, and the graphs for accelerators. The CPU stands in for hardware that is absent."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from ragctl.build import generators
from ragctl.config import load_settings
from ragctl.contract.errors import InputError, RefusedError
from ragctl.models import Role
from ragctl.runtime.compute import Compute
from ragctl.runtime.encoders.encoder import Encoder
from ragctl.runtime.generation import genai_engine
from ragctl.runtime.generation.load import load_generator
from ragctl.runtime.providers import devices
from ragctl.runtime.providers.catalogue import PROVIDERS, Provider
from ragctl.runtime.providers.placement import best_provider
from ragctl.service import Service
from tests.tiny_models import build, write_checkpoint

pytestmark = pytest.mark.skipif(
    any(provider.is_added for provider in PROVIDERS.values()), reason="needs a plain CPU install"
)


@pytest.fixture
def add(monkeypatch):
    """Pretend that a provider is installed, and that probing it finds a kind of device, or a fault."""
    found = {}
    monkeypatch.setattr(Provider, "is_added", property(lambda provider: provider.name in found))
    monkeypatch.setattr(devices, "_find", lambda provider: found.get(provider.name, "it is not installed"))

    def add(name, kind="GPU", fault=None, works=False):
        if works:
            monkeypatch.setitem(PROVIDERS, name, replace(PROVIDERS[name], ort_name="CPUExecutionProvider"))
        found[name] = fault or devices.Device(PROVIDERS[name], kind)

    return add


def loaded(tmp_path, provider):
    return Service(load_settings(home=tmp_path, provider=provider)).loaded


def built_for(model, provider):
    return replace(model, manifest=replace(model.manifest, provider=provider))


def test_auto_on_a_plain_install_loads_nothing_and_says_nothing(tmp_path):
    script = f"""
import sys
from ragctl.config import load_settings
from ragctl.runtime.providers.placement import Choice, best_provider
from ragctl.service import Service
loaded = Service(load_settings(home={str(tmp_path)!r}, provider="auto")).loaded
loaded.require_provider()
assert not list(loaded.notices()) and best_provider() == Choice("cpu") and "onnxruntime" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_unknown_provider_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="auto, coreml, cpu, cuda"):
        loaded(tmp_path, "tpu").require_provider()


@pytest.mark.parametrize("name", ["cuda", "dml", "openvino", "qnn", "webgpu"])
def test_a_missing_provider_is_refused_by_name(tmp_path, tiny, name):
    asked = loaded(tmp_path, name)
    for attempt in (
        asked.require_provider,
        lambda: asked.embedder(tiny[Role.EMBEDDER]),
        lambda: asked.engine(tiny[Role.GENERATOR]),
        lambda: build(tiny[Role.GENERATOR].path, tmp_path / "models", provider=name),
    ):
        with pytest.raises(RefusedError, match=f"{name} cannot be used: it is not installed"):
            attempt()
    assert not (tmp_path / "models").exists()


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_provider_that_onnxruntime_drops_is_refused_by_name_and_explained_by_auto(tmp_path, tiny, add):
    add("cuda")  # this onnxruntime has no CUDA, so it really does open the session on the CPU
    model = built_for(tiny[Role.EMBEDDER], "cuda")
    with pytest.raises(RefusedError, match="dropped it"):
        loaded(tmp_path, "cuda").embedder(model)
    auto = loaded(tmp_path, "auto")
    assert auto.embedder(model).runs_on == "cpu"
    assert ["dropped it" in notice.message for notice in auto.notices()] == [True]


def test_auto_takes_the_best_that_works_and_never_an_emulation(add):
    add("cuda", fault="the driver is too old")
    add("webgpu", kind="CPU")
    assert best_provider().provider == "cpu"
    add("openvino", kind="NPU")
    best = best_provider()
    assert best.provider == "openvino"
    assert "driver is too old" in best.reasons[0]
    assert "but the CPU itself" in best.reasons[1]


def test_auto_leaves_a_cpu_build_on_the_cpu_and_says_how_to_move_it(tmp_path, tiny, add):
    add("cuda")
    auto = loaded(tmp_path, "auto")
    assert auto.reranker(tiny[Role.RERANKER]).runs_on == "cpu"
    assert "--provider cuda" in next(auto.notices()).message


def test_auto_builds_for_the_accelerator_or_else_for_the_cpu(tmp_path, add, monkeypatch):
    add("cuda", works=True)
    monkeypatch.setattr("ragctl.runtime.generation.ort_engine.describe", lambda session: "cpu")
    monkeypatch.setattr(generators, "find_spec", lambda package: None)  # no [build] extra
    embedder, generator = (
        build(write_checkpoint(role, tmp_path / role), tmp_path / "models", provider="auto").manifest
        for role in (Role.EMBEDDER, Role.GENERATOR)
    )
    assert (embedder.provider, embedder.precision, generator.provider) == ("cuda", "fp16", "cpu")


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("fp16", 0.03), ("int8", 0.15)])
@pytest.mark.parametrize("role", [Role.EMBEDDER, Role.RERANKER, Role.READER])
def test_a_padded_batch_gives_what_each_text_gives_alone(tmp_path, add, role, precision, tolerance):
    source = write_checkpoint(role, tmp_path / "source")
    exact = Encoder(build(source, tmp_path, name="exact", precision="fp32"), Compute(1))
    inputs = [exact.pair([7, 8], list(range(10, 10 + length))) for length in (1, 30, 9)]
    alone = exact.run_many(inputs)
    add("cuda", works=True)
    model = build(source, tmp_path, name="gpu", precision=precision, provider="cuda")
    for output, expected in zip(Encoder(model, Compute(1, "cuda")).run_batch(inputs), alone, strict=True):
        assert output == pytest.approx(expected, abs=tolerance)


def test_paged_attention_is_for_gpus(tmp_path, tiny):
    with pytest.raises(InputError, match="cuda"):
        build(tiny[Role.GENERATOR].path, tmp_path, paged_attention=True)
    manifest = replace(tiny[Role.GENERATOR].manifest, provider="cuda", paged_attention=True)
    assert {"cuda", "use_paged_attention=true"} <= set(generators.builder_options(manifest))


def test_a_provider_that_takes_one_prompt_still_rewinds_and_appends(tmp_path, monkeypatch):
    model = build(write_checkpoint(Role.GENERATOR, tmp_path / "source"), tmp_path / "m", precision="fp32")

    def converse():
        engine = load_generator(model, Compute(1), "genai")
        decoder = engine.start(10, [5, 6])
        logits = [decoder.prefill([7, 8]), decoder.step(40), decoder.step(41)]
        decoder.rewind(4)
        logits += [decoder.prefill([9, 9]), decoder.step(engine.config.end_tokens[0])]
        return np.array(logits + [decoder.step(token) for token in (12, 13, 14)])

    expected, calls, call = converse(), [], genai_engine.genai.call
    monkeypatch.setitem(PROVIDERS, "cpu", replace(PROVIDERS["cpu"], appends_once=True))
    monkeypatch.setattr(
        genai_engine.genai, "call", lambda name, *rest: (calls.append(name), call(name, *rest))
    )
    assert converse() == pytest.approx(expected, abs=1e-3)
    assert "Generator_RewindTo" not in calls
    assert calls.count("Generator_AppendTokens") == calls.count("CreateGenerator") == 4
