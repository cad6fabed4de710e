"""Choosing how a generator multiplies, by timing the candidates on this CPU."""

import tempfile
import timeit
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np

from ragctl.build.decoder.writer import BLOCK_SIZE
from ragctl.build.graph.linear import block_linear, per_token_int8_linear
from ragctl.build.graph.writer import Graph
from ragctl.build.quantize.rounding import round_blocks
from ragctl.models import Kernel
from ragctl.runtime.compute import Compute
from ragctl.runtime.providers.session import open_graph

# A second copy of the weights, at a byte each, must earn its memory.
_WORTHWHILE_SPEEDUP = 1.2
_MAX_COPY_BYTES = 600_000_000
_TOKENS, _WIDTH = 64, 1024
_REPEATS = 12


def choose_kernel(precision: str, layer_parameters: int, *, on_cpu: bool = True) -> Kernel:
    if not on_cpu:
        return {"int4": Kernel.INT4_BLOCKS, "int8": Kernel.INT8_BLOCKS}.get(precision, Kernel.FLOAT)
    if precision != "int4":
        return Kernel.INT8_ROWS if precision == "int8" else Kernel.FLOAT
    if layer_parameters <= _MAX_COPY_BYTES and int8_prefill_speedup() >= _WORTHWHILE_SPEEDUP:
        return Kernel.INT4_WITH_INT8_PREFILL
    return Kernel.INT4_BLOCKS


def int8_prefill_speedup() -> float:
    int8, int4, _ = seconds_per_weight()
    return int4 / int8


@cache
def seconds_per_weight() -> tuple[float, float, float]:
    """For one token on one thread: in a prompt with int8 and with int4, and alone with int4."""
    weight = np.random.default_rng(0).standard_normal((_WIDTH, _WIDTH), np.float32)
    blocks = round_blocks(weight, BLOCK_SIZE)
    int8, _ = _best_seconds(lambda graph, x: per_token_int8_linear(graph, x, weight))
    return int8, *_best_seconds(lambda graph, x: block_linear(graph, x, blocks, _WIDTH))


def _best_seconds(linear: Callable[[Graph, str], str]) -> tuple[float, float]:
    """The fastest of several short runs, which other load on the machine disturbs least."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with Graph(Path(folder)) as graph:
            shape: list[int | str] = [1, "tokens", _WIDTH]
            graph.output(linear(graph, graph.input("x", np.float32, shape)), shape)
        session = open_graph(Path(folder), Compute(threads=1))

        def best(tokens: int) -> float:
            run = partial(session.run, None, {"x": np.ones((1, tokens, _WIDTH), np.float32)})
            return min(timeit.repeat(run, repeat=_REPEATS, number=1)) / (tokens * _WIDTH**2)

        return best(_TOKENS), best(1)
