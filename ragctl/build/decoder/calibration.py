"""Running sample conversations through each layer in fp32, to see the inputs that its weights will meet."""

import tempfile
from importlib.resources import files
from pathlib import Path

import numpy as np

from ragctl.build.checkpoint import Floats
from ragctl.build.decoder.architecture import Architecture, Layer
from ragctl.build.decoder.forward import Forward
from ragctl.build.graph.writer import Graph
from ragctl.build.quantize.rounding import Blocks, fit_blocks
from ragctl.host.capacity import usable_cores
from ragctl.runtime.compute import Compute
from ragctl.runtime.generation.chat import ChatTokenizer
from ragctl.runtime.providers.session import open_graph

# A conversation's first token has activations thousands of times the usual, and would be all that counts.
_NORM_CAP = 8
_TOKENS_PER_INPUT = 4  # more adds little, which matters only for very narrow models
_WEIGHTS = ("query_key_value", "attention_out", "gate_up", "down")
_PAST, _PRESENT = ("past.key", "past.value"), ("present.key", "present.value")


def sample_conversations(chat: ChatTokenizer) -> list[list[int]]:
    """calibration.txt holds conversations between `===` lines: system, user and answer between `---`."""
    text = files("ragctl.build.quantize").joinpath("calibration.txt").read_text("utf-8")
    conversations = []
    for conversation in text.split("\n===\n"):
        system, user, answer = conversation.strip().split("\n---\n")
        before, after = chat.frame(system)
        tokens = before + chat.encode(user, after=before) + after + chat.encode(answer, after=after)
        conversations.append(tokens[: chat.context_length])
    return conversations


class Calibration:
    """The sample's residual streams. Call `fit` with each layer in order."""

    def __init__(self, model: Architecture, embeddings: Floats, conversations: list[list[int]]) -> None:
        self._model = model
        share = _TOKENS_PER_INPUT * model.hidden_width // len(conversations)
        self._streams = [embeddings[tokens[:share]].astype(np.float32)[None] for tokens in conversations]

    def fit(self, layer: Layer, block_size: int) -> dict[str, Blocks]:
        """The layer's weights in int4, by their field names."""
        fitted = {}
        for name, x in self._run(layer).items():
            norms = np.linalg.norm(x, axis=1, keepdims=True) + np.float32(1e-12)
            x *= np.minimum(1, _NORM_CAP * np.median(norms) / norms)
            fitted[name] = fit_blocks(getattr(layer, name), x, block_size)
        return fitted

    def _run(self, layer: Layer) -> dict[str, Floats]:
        """Takes the streams through the layer. Returns each weight's inputs, [tokens, inputs]."""
        model = self._model
        fixed = {name: getattr(layer, name) for name in _WEIGHTS}
        fixed |= dict.fromkeys(_PAST, np.empty((1, model.kv_heads, 0, model.head_size), np.float32))
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            with Graph(Path(folder)) as graph:
                wanted = self._write(graph, layer)
            session = open_graph(Path(folder), Compute(usable_cores()))
            runs = [
                session.run(wanted, fixed | {"stream": stream, "mask": np.ones(stream.shape[:2], np.int64)})
                for stream in self._streams
            ]
            del session  # Windows deletes no file that is mapped
        *inputs, streams = zip(*runs, strict=True)
        self._streams = list(streams)
        return {name: np.concatenate(x, axis=1)[0] for name, x in zip(_WEIGHTS, inputs, strict=True)}

    def _write(self, graph: Graph, layer: Layer) -> list[str]:
        """The weights are inputs, so that no fp32 copy of them goes to disk."""
        met = {}

        def linear(x: str, name: str) -> str:
            met[name] = x
            weight = graph.input(name, np.float32, list(getattr(layer, name).shape))
            return graph.op("ms.FusedMatMul", x, weight, transB=1)

        stream = graph.input("stream", np.float32, [1, "tokens", self._model.width])
        longest = max(sample.shape[1] for sample in self._streams)
        forward = Forward(graph, self._model, graph.input("mask", np.int64, [1, "tokens"]), longest)
        mixed = forward.attention(forward.before_attention(stream, layer, linear), layer, _PAST, _PRESENT)
        stream = forward.after_attention(stream, mixed, layer, linear)
        wanted = [*(met[name] for name in _WEIGHTS), stream]
        for value in wanted:
            graph.output(value, [1, "tokens", f"{value}.width"])
        return wanted
