"""Choosing a provider, and the graphs for accelerators. The CPU stands in for hardware that is absent."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import onnx
import pytest

from ragctl.build import generators
from ragctl.config import load_settings
from ragctl.contract.errors import InputError, RefusedError
from ragctl.doctor.machine import check_providers
from ragctl.models import Role
from ragctl.runtime.compute import Compute
from ragctl.runtime.encoders.encoder import Encoder
from ragctl.runtime.encoders.judge import Judge
from ragctl.runtime.generation import genai_engine
from ragctl.runtime.generation.load import load_generator
from ragctl.runtime.library import ort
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


@pytest.mark.parametrize("name", ["cuda", "dml", "openvino", "webgpu"])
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
@pytest.mark.parametrize("role", [Role.EMBEDDER, Role.RERANKER])
@pytest.mark.parametrize("name", ["cuda", "dml"])
def test_a_padded_batch_gives_what_each_text_gives_alone(tmp_path, add, name, role, precision, tolerance):
    source = write_checkpoint(role, tmp_path / "source")
    exact = Encoder(build(source, tmp_path, name="exact", precision="fp32"), Compute(1))
    inputs = [exact.pair([7, 8], list(range(10, 10 + length))) for length in (1, 30, 9)]
    alone = exact.run_many(inputs)
    add(name, works=True)
    model = build(source, tmp_path, name="gpu", precision=precision, provider=name)
    for output, expected in zip(Encoder(model, Compute(1, name)).run_batch(inputs), alone, strict=True):
        assert output == pytest.approx(expected, abs=tolerance)


def attention_nodes(graph):
    for node in graph.node:
        if node.op_type == "MultiHeadAttention":
            yield node
        for attribute in node.attribute:
            yield from attention_nodes(attribute.g)


@pytest.mark.parametrize("role", [Role.EMBEDDER, Role.RERANKER])
def test_directml_gets_a_bias_for_each_head(tmp_path, add, role):
    """Its kernel broadcasts no dimension of the bias."""
    add("dml", works=True)
    model = build(write_checkpoint(role, tmp_path / "source"), tmp_path / "models", provider="dml")
    proto = onnx.load(model.path / "model.onnx")
    nodes = list(attention_nodes(proto.graph))
    for name in {name for node in nodes for name in (node.input[0], node.input[5])}:
        proto.graph.output.add(name=name)
    session = ort.InferenceSession(proto.SerializeToString())
    ids = np.ones((2, 7), np.int64)
    assert nodes
    for node in nodes:
        given = {"input_ids": ids, "segments": ids, "mask": ids.astype(np.float32)}
        query, bias = session.run([node.input[0], node.input[5]], given)
        assert bias.shape == (2, onnx.helper.get_node_attr_value(node, "num_heads"), query.shape[1], 7)


def test_directml_gets_no_empty_cache_and_the_judge_is_the_same(tmp_path, add):
    def verdicts(provider):
        model = build(source, tmp_path, name=provider, precision="fp32", provider=provider)
        judge = Judge(model, Compute(1, provider))
        (reading,) = judge.read(["The ferry leaves at noon. When?"])
        return [judge.likelihood(reading, "at noon"), judge.complete(reading, 4).total_log_prob]

    source = write_checkpoint(Role.JUDGE, tmp_path / "source")
    on_cpu = verdicts("cpu")
    add("dml", works=True)
    assert verdicts("dml") == pytest.approx(on_cpu, abs=1e-4)
    nodes = attention_nodes(onnx.load(tmp_path / "dml" / "model.onnx").graph)
    assert {len(node.input) for node in nodes} == {6}  # the seventh and eighth are the cache


@pytest.mark.parametrize("requested", ["auto", "qnn"])
def test_qnn_leaves_every_model_to_the_cpu_and_says_why(tmp_path, tiny, add, requested):
    with pytest.raises(RefusedError, match=r"not installed.*fixed shapes"):
        loaded(tmp_path, "qnn").require_provider()
    add("qnn", kind="NPU")
    source = write_checkpoint(Role.JUDGE, tmp_path / "source")
    assert build(source, tmp_path / "models", provider=requested).manifest.provider == "cpu"
    models = loaded(tmp_path, requested)
    assert models.embedder(built_for(tiny[Role.EMBEDDER], "qnn")).runs_on == "cpu"
    assert models.engine(built_for(tiny[Role.GENERATOR], "qnn")).runs_on == "cpu"
    assert {"fixed shapes" in notice.message for notice in models.notices()} == {True}
    (check,) = [check for check in check_providers(requested) if check.subject == "qnn"]
    assert (check.verdict, check.detail) == ("warning", "not supported, so models run on the CPU")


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


def test_a_model_that_cannot_rewind_reads_its_prompt_again(tmp_path, monkeypatch):
    model = build(write_checkpoint(Role.GENERATOR, tmp_path / "source"), tmp_path / "m", precision="fp32")
    engine, call = load_generator(model, Compute(1), "genai"), genai_engine.genai.call

    def recurrent(name, *rest):
        if name == "Generator_RewindTo":
            raise RuntimeError("RewindTo is not supported")
        call(name, *rest)

    monkeypatch.setattr(genai_engine.genai, "call", recurrent)
    decoder = engine.start(10, [5, 6, 7, 8])
    decoder.rewind(2)
    decoder.prefill([9, 9])
    assert decoder.step(4) == pytest.approx(engine.start(10).prefill([5, 6, 9, 9, 4]), abs=1e-3)


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_cuda_libraries_that_do_not_load_are_named_in_the_error_and_not_on_stdout(monkeypatch, capfd):
    monkeypatch.setattr(ort, "cuda_version", "99.0")  # so the real preload_dlls looks for what no machine has
    monkeypatch.setattr(ort, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    reason = devices._find.__wrapped__(PROVIDERS["cuda"])
    assert capfd.readouterr().out == ""
    assert "Failed to load" in reason or sys.platform == "darwin"


def test_where_genais_builder_fails_the_cpu_is_offered(tmp_path, monkeypatch):
    monkeypatch.setattr(generators, "find_spec", lambda package: True)
    monkeypatch.setattr(generators, "builder_options", lambda manifest: ["--no-such-option"])
    monkeypatch.setattr("ragctl.build.recipes._HALF_ATTENTION", ("cpu",))
    with pytest.raises(RefusedError, match="--provider cpu") as refusal:
        build(write_checkpoint(Role.GENERATOR, tmp_path / "source"), tmp_path / "m")
    assert refusal.value.code == "provider_unavailable"  # on which `auto` falls back
