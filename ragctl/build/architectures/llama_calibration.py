"""Running sample conversations through a Llama in numpy, to see the inputs that each weight will meet."""

from importlib.resources import files

import numpy as np

from ragctl.build.architectures.llama_weights import Layer, LlamaWeights
from ragctl.build.checkpoint import Floats
from ragctl.build.quantize.rounding import Blocks, fit_blocks
from ragctl.runtime.generation.chat import ChatTokenizer

# A conversation's first token has activations thousands of times the usual, and would be all that counts.
_NORM_CAP = 8
_TOKENS_PER_INPUT = 4  # more adds little, which matters only for very narrow models


def sample_conversations(chat: ChatTokenizer) -> list[list[int]]:
    """calibration.txt holds conversations between `===` lines: system, user and answer between `---`."""
    text = files("ragctl.build.quantize").joinpath("calibration.txt").read_text("utf-8")
    conversations = []
    for conversation in text.split("\n===\n"):
        system, user, answer = conversation.strip().split("\n---\n")
        before, after = chat.frame(system)
        conversations.append(
            (before + chat.encode(user) + after + chat.encode(answer))[: chat.context_length]
        )
    return conversations


class Calibration:
    """The sample's residual stream. Call `fit` with each layer in order."""

    def __init__(self, weights: LlamaWeights, embeddings: Floats, conversations: list[list[int]]) -> None:
        self._weights = weights
        share = _TOKENS_PER_INPUT * weights.hidden_width // len(conversations)
        conversations = [tokens[:share] for tokens in conversations]
        self._stream = embeddings[np.concatenate(conversations)].astype(np.float32)  # [tokens, width]
        self._boundaries = np.cumsum([len(tokens) for tokens in conversations])[:-1]
        self._cos, self._sin = weights.rotary_tables()

    def fit(self, layer: Layer, block_size: int) -> dict[str, Blocks]:
        """The layer's weights in int4, by their field names."""
        fitted = {}

        def linear(x: Floats, name: str) -> Floats:
            weight: Floats = getattr(layer, name)
            norms = np.linalg.norm(x, axis=1, keepdims=True) + np.float32(1e-12)
            fitted[name] = fit_blocks(
                weight, x * np.minimum(1, _NORM_CAP * np.median(norms) / norms), block_size
            )
            return x @ weight.T

        projected = linear(self._normalised(), "query_key_value")
        mixed = np.concatenate([self._attend(part) for part in np.split(projected, self._boundaries)])
        self._stream += linear(mixed, "attention_out")
        gate, up = np.split(linear(self._normalised(), "gate_up"), 2, axis=1)
        up *= gate / 2 * (1 + np.tanh(gate / 2))  # SiLU, in a form that cannot overflow
        self._stream += linear(up, "down")
        return fitted

    def _normalised(self) -> Floats:
        mean_square = np.square(self._stream).mean(axis=1, keepdims=True)
        return np.asarray(self._stream / np.sqrt(mean_square + self._weights.epsilon), np.float32)

    def _attend(self, projected: Floats) -> Floats:
        tokens, heads, kv_heads = len(projected), self._weights.heads, self._weights.kv_heads
        # [heads, tokens, size]
        by_head = projected.reshape(tokens, -1, self._weights.head_size).swapaxes(0, 1)
        query, key, value = np.split(by_head, [heads, heads + kv_heads])
        key, value = (np.repeat(part, heads // kv_heads, axis=0) for part in (self._rotary(key), value))
        scores = self._rotary(query) @ key.swapaxes(1, 2) / np.float32(self._weights.head_size**0.5)
        scores += np.triu(np.full((tokens, tokens), -np.inf, np.float32), 1)
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        mixed: Floats = shares @ value / shares.sum(axis=-1, keepdims=True)
        return mixed.swapaxes(0, 1).reshape(tokens, -1)

    def _rotary(self, x: Floats) -> Floats:
        cos, sin = self._cos[: x.shape[1]], self._sin[: x.shape[1]]
        first, second = np.split(x, 2, axis=-1)
        return np.concatenate([first * cos - second * sin, second * cos + first * sin], axis=-1)
