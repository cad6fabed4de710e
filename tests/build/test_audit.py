"""Graphs laid out as GenAI's builder lays them out, with the mistakes that it has been seen to make."""

import json
from contextlib import nullcontext
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from ragctl.build import generators
from ragctl.build.architectures.registry import architecture_of
from ragctl.build.audit import MismatchError, audit
from ragctl.build.checkpoint import Checkpoint
from ragctl.contract.errors import RefusedError
from tests.tiny_generators import WINDOW, write_generator
from tests.tiny_models import build, edit_json

POSITIONS, HEAD = 2048, 16


def waves(base):
    angles = np.outer(np.arange(POSITIONS), base ** -(np.arange(0, HEAD, 2) / HEAD))
    return {"cos_cache": np.cos(angles).astype(np.float16), "sin_cache": np.sin(angles).astype(np.float16)}


def write_graph(folder, base=10_000, attention="GroupQueryAttention", epsilon=1e-5, **attributes):
    layer = [
        helper.make_node("SkipSimplifiedLayerNormalization", ["x"], ["y"], epsilon=epsilon),
        helper.make_node("RotaryEmbedding", ["y", "position_ids", "cos_cache", "sin_cache"], ["q"]),
        helper.make_node(attention, ["q"], ["x"], **attributes),
    ]
    tensors = waves(base) | {"weight": np.arange(1000, dtype=np.float32)}
    stored = [numpy_helper.from_array(tensor, name) for name, tensor in tensors.items()]
    model = helper.make_model(helper.make_graph(layer * 3, "main", [], [], stored))
    onnx.save(model, folder / "model.onnx", save_as_external_data=True, location="model.onnx.data")
    return folder / "model.onnx"


def audited(path, family, **settings):
    source = write_generator(family, path.parent / "source")
    edit_json(source / "config.json", **settings)
    checkpoint = Checkpoint(source, "tiny")
    return audit(path, checkpoint, architecture_of(checkpoint))


def attribute(path, name):
    nodes = onnx.load(path).graph.node
    return [
        helper.get_attribute_value(each) for node in nodes for each in node.attribute if each.name == name
    ]


@pytest.mark.parametrize("settings", [{}, {"model_type": "olmo"}])
def test_a_right_graph_is_left_alone(settings, tmp_path):
    assert audited(write_graph(tmp_path, base=100_000), "llama", rope_theta=100_000, **settings) == []


@pytest.mark.parametrize("settings", [{"rope_theta": 100_000}, {"rope_parameters": {"rope_theta": 100_000}}])
def test_a_wrong_rotary_base_is_corrected(settings, tmp_path):
    path = write_graph(tmp_path)
    assert audited(path, "llama", **settings) == ["rotary embedding"]
    stored = {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}
    for name, right in (waves(100_000) | {"weight": np.arange(1000)}).items():
        assert np.allclose(stored[name], right, atol=1e-3)


def test_wrong_attributes_are_corrected_layer_by_layer(tmp_path):
    path = write_graph(tmp_path, epsilon=1e-6, scale=1.0, local_window_size=WINDOW)
    assert audited(path, "qwen2-sliding") == ["attention scale", "norms' epsilon", "sliding window"]
    assert attribute(path, "local_window_size") == [-1, WINDOW, WINDOW]
    assert attribute(path, "scale") == [0.25] * 3
    assert attribute(path, "epsilon") == pytest.approx([1e-5] * 3)


@pytest.mark.parametrize(
    "settings", [{"model_type": "olmo"}, {"rope_scaling": {"rope_type": "yarn", "factor": 4}}]
)
def test_a_wrong_base_that_ragctl_cannot_compute_afresh_is_refused(settings, tmp_path):
    with pytest.raises(MismatchError, match="should be 100,000"):
        audited(write_graph(tmp_path), "llama", rope_theta=100_000, **settings)


def test_a_build_whose_graph_cannot_be_corrected_is_refused(tmp_path, monkeypatch):
    def builder(command, **_):
        folder = Path(command[command.index("-o") + 1])
        write_graph(folder, attention="MultiHeadAttention")  # which has no window
        (folder / "genai_config.json").write_text(
            json.dumps({"model": {"decoder": {"filename": "model.onnx"}}})
        )
        return nullcontext(SimpleNamespace(poll=lambda: 0, kill=lambda: None, returncode=0))

    monkeypatch.setattr(generators, "find_spec", lambda package: True)
    monkeypatch.setattr(generators, "subprocess", SimpleNamespace(Popen=builder))
    monkeypatch.setattr("ragctl.build.recipes._HALF_ATTENTION", ("cpu",))
    with pytest.raises(RefusedError, match=r"wrong sliding window.*--provider cpu"):
        build(write_generator("mistral", tmp_path / "source"), tmp_path / "models")
