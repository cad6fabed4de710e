"""Holds the graph that onnxruntime-genai's builder wrote to the checkpoint's settings.

Where the builder misses a setting it takes a default and says nothing, and the model runs, only worse. Under
transformers 5, version 0.13 misses every rotary base and slides the wrong layers of Gemma 2 and Qwen2, and 0.18
misses the sliding window of Mistral and Phi-3.
"""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.external_data_helper import ExternalDataInfo, uses_external_data

from ragctl.build.checkpoint import Checkpoint, Floats
from ragctl.build.decoder.architecture import Architecture
from ragctl.build.decoder.rotary import ROPE_TYPES, Rotary, rotary_of

_WINDOWED_ATTENTION = ("GroupQueryAttention", "PagedAttention")
_ATTENTION = (*_WINDOWED_ATTENTION, "MultiHeadAttention", "Attention")
_NO_WINDOW = -1
_TABLE_TOLERANCE = 0.05  # the builder works out its angles in fp32, for up to a million positions
_ANGLE_TOLERANCE = 0.003  # the tables may be in fp16


class MismatchError(Exception):
    """Names what the graph has wrong, where that cannot be put right."""


def audit(path: Path, checkpoint: Checkpoint, model: Architecture | None) -> list[str]:
    """Corrects the graph at `path`, and names what it corrected. Without `model`, only the rotary base is known."""
    proto = onnx.load(path, load_external_data=False)
    tables = _Tables(proto.graph, path.parent)
    corrected: set[str] = set()
    if model is None or model.rope(0)["rope_type"] == "longrope":  # its tables are several in one
        _require_base(tables, checkpoint.config.get("text_config") or checkpoint.config)
    else:
        corrected.update(_correct_rotary(proto.graph, tables, model))
    if model:
        corrected.update(_correct_attributes(proto.graph, model))
    if corrected:
        path.write_bytes(proto.SerializeToString())
    return sorted(corrected)


class _Tables:
    """The graph's cosines and sines, by the name of the cosines."""

    def __init__(self, graph: onnx.GraphProto, folder: Path) -> None:
        self._folder = folder
        stored = {tensor.name: tensor for tensor in graph.initializer}
        self.pairs = {
            name: (cosines, stored[name.replace("cos", "sin")])
            for name, cosines in stored.items()
            if name.startswith("cos_cache")
        }

    def read(self, name: str) -> Floats:
        """[2, positions, size / 2]"""
        copies = (onnx.TensorProto.FromString(tensor.SerializeToString()) for tensor in self.pairs[name])
        # Reading a tensor moves its data into it, hence the copies.
        return np.array([numpy_helper.to_array(copy, str(self._folder)) for copy in copies], np.float32)

    def write(self, name: str, waves: tuple[Floats, Floats]) -> None:
        for tensor, wave in zip(self.pairs[name], waves, strict=True):
            data = wave.astype(helper.tensor_dtype_to_np_dtype(tensor.data_type)).tobytes()
            if uses_external_data(tensor):
                place = ExternalDataInfo(tensor)
                with (self._folder / place.location).open("r+b") as file:
                    file.seek(place.offset or 0)
                    file.write(data)
            else:
                tensor.raw_data = data


def _layers(graph: onnx.GraphProto, model: Architecture) -> list[list[onnx.NodeProto]]:
    """Each layer's attention node, last among the nodes that lead to it from the one before."""
    layers: list[list[onnx.NodeProto]] = [[]]
    for node in graph.node:
        layers[-1].append(node)
        if node.op_type in _ATTENTION:
            layers.append([])
    if len(layers) != model.layers + 1:
        raise MismatchError("number of attention layers")
    return layers[:-1]


def _correct_rotary(graph: onnx.GraphProto, tables: _Tables, model: Architecture) -> Iterator[str]:
    wanted: dict[str, Rotary] = {}
    for index, nodes in enumerate(_layers(graph, model)):
        names = {name for node in nodes for name in node.input if name in tables.pairs}
        rotary = model.rotary(index)
        if not names or any(wanted.setdefault(name, rotary) != rotary for name in names):
            raise MismatchError("rotary embedding")
    for name, rotary in wanted.items():
        built = tables.read(name)
        if 2 * built.shape[2] != rotary.size:
            raise MismatchError("rotary size")
        right = rotary.tables(built.shape[1])
        if not np.allclose(built, right, atol=_TABLE_TOLERANCE):
            tables.write(name, right)
            yield "rotary embedding"


def _require_base(tables: _Tables, config: dict[str, Any]) -> None:
    """The second frequency shows the base. YaRN, which ragctl does not compute, leaves that one alone."""
    given = config.get("rope_parameters") or config.get("rope_scaling") or {}
    rope = {**config, "rope_type": given.get("type", "default"), **given, "partial_rotary_factor": 1}
    if "rope_theta" in rope and rope["rope_type"] in (*ROPE_TYPES, "yarn") and "cos_cache" in tables.pairs:
        cosines, sines = tables.read("cos_cache")[:, 1]
        right = rotary_of(rope, 2 * len(sines)).frequencies[1]
        if not math.isclose(math.atan2(sines[1], cosines[1]), right, rel_tol=_ANGLE_TOLERANCE):
            raise MismatchError(f"rotary base, which should be {rope['rope_theta']:,.0f}")


def _correct_attributes(graph: onnx.GraphProto, model: Architecture) -> Iterator[str]:
    for node in graph.node:
        if node.op_type.endswith("LayerNormalization") and _set(node, "epsilon", model.epsilon, 1e-5):
            yield "norms' epsilon"
    for index, (*_, attention) in enumerate(_layers(graph, model)):
        if _set(attention, "scale", model.attention_scale, model.head_size**-0.5):
            yield "attention scale"
        optional = (
            ("sliding window", "local_window_size", model.window(index) or _NO_WINDOW, _NO_WINDOW),
            ("attention cap", "softcap", float(model.attention_cap or 0), 0.0),
        )
        for what, name, right, default in optional:
            if _set(attention, name, right, default):
                if attention.op_type not in _WINDOWED_ATTENTION:
                    raise MismatchError(what)
                yield what


def _set(node: onnx.NodeProto, name: str, right: float, default: float) -> bool:
    """Whether the attribute had to be changed. `default` is what the operator takes in its absence."""
    attribute = next((each for each in node.attribute if each.name == name), None)
    if math.isclose(helper.get_attribute_value(attribute) if attribute else default, right, rel_tol=1e-5):
        return False
    (attribute or node.attribute.add()).CopyFrom(helper.make_attribute(name, right))
    return True
