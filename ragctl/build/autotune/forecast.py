"""Which generators this machine can carry: a forecast from their sizes and a moment's timing of the CPU."""

import timeit
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ragctl.build.autotune.kernel import choose_kernel, seconds_per_weight
from ragctl.contract.results import Forecast, ModelsResult
from ragctl.host.capacity import usable_memory
from ragctl.models import CATALOGUE, Kernel
from ragctl.models.catalogue import Size

# A read answer, with a warm server.
_PROMPT_TOKENS, _STEPS = 1000, 50
_BEARABLE_SECONDS = 60
_SEARCH_AND_JUDGE = 9e10  # weights met, token by token, in the default reranker and judge
_OVERHEAD = 1.6  # of a whole model over its products alone
_BYTES_BESIDE = 1.1e9  # the program, the other models and the KV cache
_INT4_BYTES = 0.5625  # a weight, with its share of a scale
_SWEPT_BYTES = 1 << 27


class Speed(NamedTuple):
    """In seconds, on all threads."""

    int8: float  # for a weight and a token of a prompt
    int4: float
    int4_step: float  # for a weight that is in the CPU's cache, when decoding
    byte: float  # to read one from memory


def measure(threads: int) -> Speed:
    matrix, vector = np.ones((_SWEPT_BYTES // 4096, 1024), np.float32), np.ones(1024, np.float32)
    sweep = min(timeit.repeat(lambda: matrix @ vector, repeat=3, number=1))
    int8, int4, int4_step = (seconds / threads for seconds in seconds_per_weight())
    return Speed(int8, int4, int4_step, sweep / matrix.nbytes)


def forecast(size: Size, precision: str, speed: Speed, memory: int) -> Forecast:
    kernel = choose_kernel(precision, size.layers)
    has_int4, has_int8 = kernel is not Kernel.INT8_ROWS, kernel is not Kernel.INT4_BLOCKS
    swept = (_INT4_BYTES if has_int4 else 1) * size.layers + size.head
    products = _SEARCH_AND_JUDGE * speed.int8 + _PROMPT_TOKENS * size.layers * (
        speed.int8 if has_int8 else speed.int4
    )
    seconds = _OVERHEAD * products + _STEPS * (swept * speed.byte + has_int4 * size.layers * speed.int4_step)
    needed = _BYTES_BESIDE + swept + (has_int4 and has_int8) * size.layers
    verdict = "too large" if needed > memory else "too slow" if seconds > _BEARABLE_SECONDS else "fits"
    return Forecast(verdict, round(seconds, 1), round(needed / 1e6))


def forecasts(threads: int) -> dict[str, Forecast]:
    """For the catalogue's generators, from the smallest up."""
    speed, memory = measure(threads), usable_memory().available
    sizes = sorted((entry.size, name) for name, entry in CATALOGUE.items() if entry.size)
    return {
        name: forecast(size, CATALOGUE[name].cpu_precision or "int4", speed, memory) for size, name in sizes
    }


def with_forecasts(listed: ModelsResult, threads: int) -> ModelsResult:
    found = forecasts(threads)
    return ModelsResult([replace(model, forecast=found.get(model.name)) for model in listed.models])
