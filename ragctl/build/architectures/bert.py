"""The fused graph of a BERT or DistilBERT checkpoint.

Inputs are `input_ids` and `segments`, both [batch, tokens]. The output is a unit vector [batch, width] for an
embedder, a logit [batch, 1] for a reranker, and start and end logits [batch, tokens, 2] for a reader.
The CPU's graph takes one unpadded sequence. An accelerator's takes a padded batch and its mask.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ragctl.build.checkpoint import Checkpoint, Floats
from ragctl.build.graph.linear import block_linear, dynamic_int8_linear, float_linear, int8_block_linear
from ragctl.build.graph.writer import Graph, int64s, onnx_type
from ragctl.build.quantize.rounding import round_blocks
from ragctl.contract.events import Progress
from ragctl.models import Role
from ragctl.runtime.encoders.encoder import MASK
from ragctl.runtime.providers.catalogue import CPU, Provider


@dataclass(frozen=True)
class Family:
    """What one family calls the parts of the same network."""

    layer: str
    query_key_value: tuple[str, str, str]
    attention_out: str
    attention_norm: str
    up: str
    down: str
    output_norm: str
    pooler: str
    pooler_activation: str
    layers_key: str
    heads_key: str
    activation_key: str


FAMILIES = {
    "bert": Family(
        layer="encoder.layer",
        query_key_value=("attention.self.query", "attention.self.key", "attention.self.value"),
        attention_out="attention.output.dense",
        attention_norm="attention.output.LayerNorm",
        up="intermediate.dense",
        down="output.dense",
        output_norm="output.LayerNorm",
        pooler="pooler.dense",
        pooler_activation="Tanh",
        layers_key="num_hidden_layers",
        heads_key="num_attention_heads",
        activation_key="hidden_act",
    ),
    "distilbert": Family(
        layer="transformer.layer",
        query_key_value=("attention.q_lin", "attention.k_lin", "attention.v_lin"),
        attention_out="attention.out_lin",
        attention_norm="sa_layer_norm",
        up="ffn.lin1",
        down="ffn.lin2",
        output_norm="output_layer_norm",
        pooler="pre_classifier",
        pooler_activation="Relu",
        layers_key="n_layers",
        heads_key="n_heads",
        activation_key="activation",
    ),
}
_ACTIVATIONS = {"gelu": "ms.Gelu", "gelu_new": "ms.FastGelu", "gelu_pytorch_tanh": "ms.FastGelu"}
_UNSEEN = np.array(1e4, np.float32)  # taken off the scores of padding; fp16 can hold it


class BertWriter:
    def __init__(self, graph: Graph, checkpoint: Checkpoint, precision: str, provider: Provider) -> None:
        self._graph = graph
        self._checkpoint = checkpoint
        self._precision = precision
        self._on_cpu = provider.name == CPU
        self._half = provider.half and precision != "fp32"
        self._bias_per_head = provider.strict_attention
        self._float_type = np.float16 if self._half else np.float32
        self._batch: int | str = 1 if self._on_cpu else "batch"
        self._mask = "" if self._on_cpu else graph.input(MASK, np.float32, ["batch", "tokens"])
        self._config = config = checkpoint.config
        self._family = FAMILIES[config["model_type"]]
        activation = config.get(self._family.activation_key, "gelu")
        if activation not in _ACTIVATIONS:
            raise checkpoint.unusable(f"its activation {activation!r} is not supported")
        if config.get("position_embedding_type", "absolute") != "absolute":
            raise checkpoint.unusable("only absolute position embeddings are supported")
        self._activation = _ACTIVATIONS[activation]

    def write(self, role: Role, pooling: str) -> Iterator[Progress]:
        layers = self._config[self._family.layers_key]
        reads_first_token = role is Role.RERANKER or pooling == "cls"
        first_bias, bias = self._attention_biases() if self._mask else ("", "")
        with self._graph.computing_in(self._float_type):
            x = self._embeddings()
            for index in range(layers):
                yield Progress("build", index, layers, "layers")
                narrow = reads_first_token and index == layers - 1
                x = self._layer(x, index, first_bias if narrow else bias, first_token_only=narrow)
        if self._half:
            x = self._graph.op("Cast", x, to=onnx_type(np.float32))
        if role is Role.EMBEDDER:
            self._vector(x, pooling)
        else:
            self._relevance(x)
        yield Progress("build", layers, layers, "layers")

    def _attention_biases(self) -> tuple[str, str]:
        """What hides padding from the first token, and from all. Not every provider takes a mask as such."""
        graph = self._graph
        first = graph.op("Cast", self._padding_penalty(1, 2), to=onnx_type(self._float_type))
        if self._bias_per_head:
            first = graph.op("Expand", first, int64s(self._config[self._family.heads_key], 1, 1))
        square = graph.op("Concat", graph.op("Shape", self._mask, start=1), int64s(1), axis=0)
        return first, graph.op("Expand", first, square)  # [batch, 1 or heads, 1 or tokens, tokens]

    def _padding_penalty(self, *new_axes: int) -> str:
        graph = self._graph
        penalty = graph.op("Sub", graph.op("Mul", self._mask, _UNSEEN), _UNSEEN)
        return graph.op("Unsqueeze", penalty, int64s(*new_axes))

    def _embeddings(self) -> str:
        graph = self._graph
        ids = graph.input("input_ids", np.int64, [self._batch, "tokens"])
        segments = graph.input("segments", np.int64, [self._batch, "tokens"])
        table = self._tensor("embeddings.word_embeddings.weight")
        rows = graph.op("Gather", table if self._precision == "fp32" else table.astype(np.float16), ids)
        x = graph.op("Cast", rows, to=onnx_type(self._float_type))
        if self._config["model_type"] == "bert":
            kinds = self._tensor("embeddings.token_type_embeddings.weight")
            x = graph.op("Add", x, graph.op("Gather", np.resize(kinds, (2, kinds.shape[1])), segments))
        positions = self._tensor("embeddings.position_embeddings.weight")[None]
        used = graph.op("Slice", positions, int64s(0), graph.op("Shape", ids, start=1), int64s(1))
        return self._add_and_norm(x, used, "embeddings.LayerNorm")

    def _layer(self, x: str, index: int, attention_bias: str, *, first_token_only: bool) -> str:
        graph, family = self._graph, self._family
        layer = f"{family.layer}.{index}."
        projections = [self._parameters(layer + name) for name in family.query_key_value]
        weight, bias = (np.concatenate(parts) for parts in zip(*projections, strict=True))
        fused = self._linear(x, weight, bias)
        query, key, value = graph.multi_op("Split", fused, outputs=[None] * 3, axis=2, num_outputs=3)
        if first_token_only:  # the other tokens matter only as keys and values
            query, x = (graph.op("Slice", v, int64s(0), int64s(1), int64s(1)) for v in (query, x))
        masking = ("", "", attention_bias) if attention_bias else ()
        heads = self._config[family.heads_key]
        mixed = graph.op("ms.MultiHeadAttention", query, key, value, *masking, num_heads=heads)
        attended = self._linear(mixed, *self._parameters(layer + family.attention_out))
        x = self._add_and_norm(attended, x, layer + family.attention_norm)

        # On a CPU, the fused BiasGelu takes twice as long as Gelu, and the product adds a bias for nothing.
        hidden = graph.op(self._activation, self._linear(x, *self._parameters(layer + family.up)))
        update = self._linear(hidden, *self._parameters(layer + family.down))
        return self._add_and_norm(update, x, layer + family.output_norm)

    def _vector(self, x: str, pooling: str) -> None:
        graph = self._graph
        if self._mask and pooling == "max":
            x = graph.op("Add", x, self._padding_penalty(2))
        elif self._mask and pooling == "mean":  # padding then only shortens the mean, which is normalised
            x = graph.op("Mul", x, graph.op("Unsqueeze", self._mask, int64s(2)))
        # With cls pooling the last layer leaves one token, which is its own mean.
        pooled = self._graph.op("ReduceMax" if pooling == "max" else "ReduceMean", x, int64s(1), keepdims=0)
        self._graph.op("LpNormalization", pooled, name="output")
        self._graph.output("output", [self._batch, "width"])

    def _relevance(self, x: str) -> None:
        graph = self._graph
        pooled = graph.op(self._family.pooler_activation, self._head(x, self._family.pooler))
        weight, bias = self._parameters("classifier")
        if len(weight) > 2:
            raise self._checkpoint.unusable(f"it has {len(weight)} labels, where a reranker has one or two")
        if len(weight) == 2:  # the log-odds of "relevant"
            weight, bias = weight[1:] - weight[:1], bias[1:] - bias[:1]
        graph.op("Gemm", graph.op("Flatten", pooled), weight, bias, transB=1, name="output")
        graph.output("output", [self._batch, 1])

    def _head(self, x: str, name: str) -> str:
        weight, bias = self._parameters(name)
        return self._graph.op("Add", float_linear(self._graph, x, weight, "fp32"), bias)

    def _linear(self, x: str, weight: Floats, bias: Floats) -> str:
        if self._precision == "int8" and self._on_cpu:
            return dynamic_int8_linear(self._graph, x, weight, bias)
        if self._precision == "int8":
            y = int8_block_linear(self._graph, x, weight)
        elif self._half and self._precision == "fp16":
            y = self._graph.op("MatMul", x, weight.T)
        elif self._precision == "int4":
            y = block_linear(self._graph, x, round_blocks(weight, block_size=32), weight.shape[1])
        else:
            y = float_linear(self._graph, x, weight, self._precision)
        return self._graph.op("Add", y, bias)

    def _add_and_norm(self, x: str, residual: str, name: str) -> str:
        epsilon = float(self._config.get("layer_norm_eps", 1e-12))
        # The fused SkipLayerNormalization is several times slower on a CPU than these two.
        total = self._graph.op("Add", x, residual)
        return self._graph.op("LayerNormalization", total, *self._parameters(name), epsilon=epsilon)

    def _parameters(self, module: str) -> tuple[Floats, Floats]:
        return self._tensor(f"{module}.weight"), self._tensor(f"{module}.bias")

    def _tensor(self, name: str) -> Floats:
        """A checkpoint with a task head nests the encoder under its family's name."""
        nested = f"{self._config['model_type']}.{name}"
        return self._checkpoint.tensor(nested if nested in self._checkpoint else name)
