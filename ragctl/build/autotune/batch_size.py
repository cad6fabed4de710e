"""Choosing how many texts an encoder takes at once, by timing it on its provider."""

import timeit
from collections.abc import Callable

from ragctl.models import Model
from ragctl.runtime.compute import Compute
from ragctl.runtime.encoders.encoder import Encoder

_SIZES = (1, 2, 4, 8, 16, 32, 64)
_WORTHWHILE_GAIN = 1.05
_MAX_BATCH_SECONDS = 0.5  # a query may have to wait for one batch of another caller's
_TOKENS = 128
_REPEATS = 3


def choose_batch_size(model: Model, compute: Compute) -> int:
    encoder = Encoder(model, compute)
    text = encoder.single(encoder.tokenizer.encode("pump " * _TOKENS)[:_TOKENS])

    def seconds(size: int) -> float:
        # The first run of a shape may compile kernels, so only the best counts.
        return min(timeit.repeat(lambda: encoder.run_batch([text] * size), repeat=_REPEATS, number=1))

    return fastest_size(seconds)


def fastest_size(seconds_for: Callable[[int], float]) -> int:
    """The size with the most texts a second. A larger one must be clearly better."""
    best, best_rate = 1, 0.0
    for size in _SIZES:
        seconds = seconds_for(size)
        if seconds > _MAX_BATCH_SECONDS:
            break
        if size / seconds > best_rate * _WORTHWHILE_GAIN:
            best, best_rate = size, size / seconds
    return best
