"""The logistic regression behind every confidence."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ragctl.answer.confidence import BIAS, Features

_PENALTY = 4.0  # on the squares of the weights, with each feature scaled to a deviation of 1
_LEAST_DEVIATION = 0.5  # or a rare sign, such as a missing identifier, would escape the penalty
_NEWTON_STEPS = 12
_LEAST_EXAMPLES = 20


class Example(NamedTuple):
    features: Features
    outcome: bool


def regress(examples: Iterable[Example]) -> dict[str, float]:
    """A logistic regression with a penalty on its weights, by Newton's method."""
    rows = list(examples)
    if len(rows) < _LEAST_EXAMPLES:
        return {}
    names = list(dict.fromkeys(name for row in rows for name in row.features))
    raw = np.array([[row.features.get(name, 0) for name in names] for row in rows])
    mean, deviation = raw.mean(axis=0), np.maximum(raw.std(axis=0), _LEAST_DEVIATION)
    x = np.column_stack([np.ones(len(rows)), (raw - mean) / deviation])
    y = np.array([row.outcome for row in rows], float)
    weights, penalty = np.zeros(x.shape[1]), np.diag([0.01] + [_PENALTY] * len(names))
    for _ in range(_NEWTON_STEPS):
        p = 0.5 + 0.5 * np.tanh(x @ weights / 2)
        weights += np.linalg.solve((x.T * p * (1 - p)) @ x + penalty, x.T @ (y - p) - penalty @ weights)
    slopes = weights[1:] / deviation
    fitted = {BIAS: weights[0] - slopes @ mean, **dict(zip(names, slopes, strict=True))}
    return {name: round(float(weight), 4) for name, weight in fitted.items()}
