"""The fused graph of a T5 v1.1 checkpoint, such as Flan-T5: encoder and decoder in one.

A run decodes `answer_ids` [1, tokens] after those whose keys and values it is given, and returns their
`logits`. If `prompt_ids` is not empty it is encoded first; otherwise `encoded` is that of an earlier run.
"""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from ragctl.build.checkpoint import Checkpoint, Floats
from ragctl.build.graph.linear import (
    block_linear,
    float_linear,
    int8_block_linear,
    per_token_int8_linear,
    spread,
)
from ragctl.build.graph.writer import Graph, int64s, onnx_type
from ragctl.build.quantize.rounding import round_blocks, round_rows
from ragctl.contract.events import Progress
from ragctl.runtime.providers.catalogue import CPU, Provider

FAMILY = "t5"
_UNSEEN = -1e9  # added to the scores of later tokens
_HADAMARD_SIZE = 32
_FLOATS = {"fp16": np.float16, "fp32": np.float32}

_Linear = Callable[[str, Floats], str]


class T5Writer:
    """Activations are fp32 at every precision: T5's residual stream overflows fp16."""

    def __init__(self, graph: Graph, checkpoint: Checkpoint, precision: str, provider: Provider) -> None:
        self._graph = graph
        self._checkpoint = checkpoint
        self._precision = precision
        self._on_cpu = provider.name == CPU
        self._joins_cache = provider.strict_attention  # the graph, not attention, appends to the cache
        self._config = config = checkpoint.config
        if config.get("feed_forward_proj") != "gated-gelu" or "lm_head.weight" not in checkpoint:
            hint = "Choose a Flan-T5 checkpoint; `ragctl build-model --list` has some."
            raise checkpoint.unusable("only T5 v1.1, with gated GELU and its own head, is supported", hint)
        self._width, self._heads, self._head_size = config["d_model"], config["num_heads"], config["d_kv"]
        table = self._weight("shared")
        stored = round_rows(table) if precision.startswith("int") else (table.astype(_FLOATS[precision]),)
        self._embeddings = [graph.constant(part) for part in stored]  # the table, and any scales of its rows

    def write(self) -> Iterator[Progress]:
        graph = self._graph
        layers = self._config.get("num_decoder_layers") or self._config["num_layers"]
        yield Progress("build", 0, layers, "layers")
        prompt = graph.input("prompt_ids", np.int64, [1, "prompt"])
        earlier = graph.input("past.encoded", np.float32, [1, "read", self._width])
        (encoded,) = graph.choose(
            graph.op("Greater", graph.op("Size", prompt), np.array(0, np.int64)),
            lambda: [self._encoder(prompt)],
            lambda: [graph.op("Identity", earlier)],
        )
        graph.output(graph.op("Identity", encoded, name="present.encoded"), [1, "source", self._width])
        encoded_columns = graph.op("Transpose", encoded, perm=[0, 2, 1])

        answer = graph.input("answer_ids", np.int64, [1, "tokens"])
        x = self._embed(answer)
        bias = self._position_bias("decoder", answer, graph.op("Shape", "past.0.key", start=-2, end=-1))
        for index in range(layers):
            block = f"decoder.block.{index}.layer"
            x = self._self_attention(x, f"{block}.0", self._spread_linear, bias, *self._cache(index))
            x = self._cross_attention(x, f"{block}.1", encoded, encoded_columns)
            x = self._feed_forward(x, f"{block}.2", self._spread_linear)
            yield Progress("build", index + 1, layers, "layers")
        head = self._weight("lm_head")
        # What all rows share moves every logit alike, and would only use up the integers' range.
        logits = self._spread_linear(self._norm(x, "decoder.final_layer_norm"), head - head.mean(axis=0))
        graph.output(graph.op("Identity", logits, name="logits"), [1, "tokens", len(head)])

    def _encoder(self, ids: str) -> str:
        x = self._embed(ids)
        bias = self._position_bias("encoder", ids, self._graph.constant(int64s(0)))
        for index in range(self._config["num_layers"]):
            x = self._self_attention(x, f"encoder.block.{index}.layer.0", self._linear, bias, [], [])
            x = self._feed_forward(x, f"encoder.block.{index}.layer.1", self._linear)
        return self._norm(x, "encoder.final_layer_norm")

    def _embed(self, ids: str) -> str:
        graph = self._graph
        rows, *scales = (graph.op("Gather", part, ids) for part in self._embeddings)
        x = graph.op("Cast", rows, to=onnx_type(np.float32))
        return graph.op("Mul", x, graph.op("Unsqueeze", *scales, int64s(2))) if scales else x

    def _cache(self, index: int) -> tuple[list[str], list[str]]:
        past, present = ([f"{when}.{index}.key", f"{when}.{index}.value"] for when in ("past", "present"))
        outer = [1] if self._joins_cache else [1, self._heads]
        inner = self._head_size * (self._heads if self._joins_cache else 1)
        for before, after in zip(past, present, strict=True):
            self._graph.input(before, np.float32, [*outer, "past", inner])
            self._graph.output(after, [*outer, "present", inner])
        return past, present

    def _position_bias(self, stack: str, ids: str, past_length: str) -> str:
        """[1, heads, tokens, past and tokens], which all layers of the stack share."""
        graph = self._graph
        learned = self._weight(f"{stack}.block.0.layer.0.SelfAttention.relative_attention_bias")
        reach = self._config.get("relative_attention_max_distance", 128)
        offsets = np.arange(-reach, reach + 1)  # of the key from the query
        if stack == "encoder":
            half = len(learned) // 2
            table = learned[_buckets(np.abs(offsets), half, reach) + half * (offsets > 0)]
        else:
            table = learned[_buckets(np.abs(offsets), len(learned), reach)]
            table[offsets > 0] = _UNSEEN

        zero, one, last = (np.array(value, np.int64) for value in (0, 1, 2 * reach))
        start = graph.op("Squeeze", past_length)
        end = graph.op("Add", start, graph.op("Size", ids))
        queries = graph.op("Unsqueeze", graph.op("Range", start, end, one), int64s(0, 2))
        keys = graph.op("Add", graph.op("Range", zero, end, one), int64s(reach))
        rows = graph.op("Clip", graph.op("Sub", keys, queries), zero, last)
        return graph.op("Transpose", graph.op("Gather", table, rows), perm=[0, 3, 1, 2])

    def _self_attention(
        self, x: str, layer: str, linear: _Linear, bias: str, past: list[str], present: list[str]
    ) -> str:
        graph = self._graph
        weight = np.concatenate([self._weight(f"{layer}.SelfAttention.{name}") for name in "qkv"])
        fused = linear(self._norm(x, f"{layer}.layer_norm"), weight)
        query, *key_value = graph.multi_op("Split", fused, outputs=[None] * 3, axis=2, num_outputs=3)
        if past and self._joins_cache:
            parts = zip(past, key_value, present, strict=True)
            key_value = [graph.op("Concat", old, new, axis=1, name=name) for old, new, name in parts]
            past = present = []
        mixed, *_ = graph.multi_op(
            "ms.MultiHeadAttention",
            *(query, *key_value, "", "", bias, *past),
            outputs=[None, *present],
            num_heads=self._heads,
            scale=1.0,
        )
        return graph.op("Add", x, linear(mixed, self._weight(f"{layer}.SelfAttention.o")))

    def _cross_attention(self, x: str, layer: str, encoded: str, encoded_columns: str) -> str:
        """Never projects the prompt's keys and values, which would cost a sixth of the encoder's work.

        Each head's query goes back through the key weights to meet the encoder's output itself, and the value
        weights apply to the weighted sum. A head is a row of its own, zero in the other heads' columns.
        """
        graph, linear, inner = self._graph, self._spread_linear, self._heads * self._head_size
        query, key, value, out = (self._weight(f"{layer}.EncDecAttention.{name}") for name in "qkvo")
        own_columns = graph.constant(np.eye(self._heads, dtype=np.float32).repeat(self._head_size, axis=1))
        queries = linear(self._norm(x, f"{layer}.layer_norm"), query)
        by_head = graph.op("Mul", graph.op("Unsqueeze", queries, int64s(2)), own_columns)
        probes = linear(graph.op("Reshape", by_head, int64s(1, -1, inner)), key.T)
        shares = graph.op("Softmax", graph.op("MatMul", probes, encoded_columns))
        values = linear(graph.op("MatMul", shares, encoded), value)
        by_head = graph.op("Mul", graph.op("Reshape", values, int64s(1, -1, self._heads, inner)), own_columns)
        return graph.op("Add", x, linear(graph.op("ReduceSum", by_head, int64s(2), keepdims=0), out))

    def _feed_forward(self, x: str, layer: str, linear: _Linear) -> str:
        graph = self._graph
        weight = np.concatenate([self._weight(f"{layer}.DenseReluDense.wi_{i}") for i in (0, 1)])
        fused = linear(self._norm(x, f"{layer}.layer_norm"), weight)
        gate, up = graph.multi_op("Split", fused, outputs=[None] * 2, axis=2, num_outputs=2)
        hidden = graph.op("Mul", graph.op("ms.FastGelu", gate), up)
        return graph.op("Add", x, linear(hidden, self._weight(f"{layer}.DenseReluDense.wo")))

    def _spread_linear(self, x: str, weight: Floats) -> str:
        """In the decoder this halves the error of the scores, for little work. The encoder would gain little."""
        if self._precision == "int8" and self._on_cpu:
            x, weight = spread(self._graph, x, weight, _HADAMARD_SIZE)
        return self._linear(x, weight)

    def _linear(self, x: str, weight: Floats) -> str:
        if self._precision == "int8":
            return (per_token_int8_linear if self._on_cpu else int8_block_linear)(self._graph, x, weight)
        if self._precision == "int4":
            return block_linear(self._graph, x, round_blocks(weight, block_size=32), weight.shape[1])
        return float_linear(self._graph, x, weight, self._precision)

    def _norm(self, x: str, name: str) -> str:
        epsilon = float(self._config.get("layer_norm_epsilon", 1e-6))
        return self._graph.op("SimplifiedLayerNormalization", x, self._weight(name), epsilon=epsilon)

    def _weight(self, module: str) -> Floats:
        return self._checkpoint.tensor(f"{module}.weight")


def _buckets(distances: NDArray[np.int64], count: int, reach: int) -> NDArray[np.int64]:
    """Half of the buckets hold one distance each. The others widen geometrically, up to `reach`."""
    exact = count // 2
    # At a bucket's edge the logarithms' ratio is whole, and must not round down.
    widening = np.log(np.maximum(distances, exact) / exact) / np.log(reach / exact) * (count - exact) + 1e-6
    return np.where(distances < exact, distances, np.minimum(exact + widening.astype(np.int64), count - 1))
