"""When two sets of a real generator's logits count as the same, on any CPU.

The order of a sum depends on the CPU, and on some also on how the prompt was split. In fp32 that moves a logit
by 3e-5. Rounded to int8, a last bit can become a whole step, and layer after layer it grows to nearly 1.
"""

import numpy as np

from ragctl.runtime.compute import Compute
from ragctl.runtime.generation.load import load_generator

_FP32_GAP = 1e-3
# In nats. Rounding gives about 0.01, and logits that all lie within 1 of each other's cannot exceed it.
_QUANTIZED_DIVERGENCE = 0.5


class Reference:
    """A prompt read afresh, and summed in another order, so that every CPU puts the tolerances to the test."""

    def __init__(self, model, monkeypatch):
        self._is_fp32 = model.manifest.precision == "fp32"
        with monkeypatch.context() as patch:
            patch.setenv("ORT_GQA_DISABLE_FLASH_ATTENTION", "1")
            self._engine = load_generator(model, Compute(1), "ort")

    def error(self, logits, prompt):
        """How far `logits` are from those that follow `prompt`, in multiples of the tolerance."""
        expected = self._engine.start(len(prompt)).prefill(prompt)
        if self._is_fp32:
            return np.abs(logits - expected).max() / _FP32_GAP
        return _kl_divergence(expected, logits) / _QUANTIZED_DIVERGENCE


def relative_error(actual, expected):
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def _kl_divergence(*logits):
    p, q = (x - np.logaddexp.reduce(x.astype(np.float64)) for x in logits)
    return np.exp(p) @ (p - q)
