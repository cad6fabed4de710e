"""Fitted coefficients that turn the models' raw scores into probabilities. `bench calibrate` makes them."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

from ragctl.contract.errors import RefusedError
from ragctl.models import Identity, Model

FILE_NAME = "calibration.json"
BIAS = "bias"

Features = Mapping[str, float]


@dataclass(frozen=True)
class Calibration:
    fits: dict[str, dict[str, float]] = field(default_factory=dict)  # a logistic regression for each decision
    is_borrowed: bool = False  # it was fitted for other models than those in use

    def probability(self, decision: str, features: Features) -> float:
        weights = self.fits.get(decision, {})
        logit = weights.get(BIAS, 0) + sum(weights.get(name, 0) * value for name, value in features.items())
        return 0.5 + 0.5 * math.tanh(logit / 2)


def key_for(reranker: Identity, judge: Model) -> str:
    """Names a pair of checkpoints, at any precision."""
    return f"{reranker.fingerprint} {judge.manifest.role} {judge.manifest.fingerprint}"


def stored_in(models_dir: Path) -> dict[str, dict[str, dict[str, float]]]:
    path = models_dir / FILE_NAME
    try:
        stored = json.loads(path.read_bytes()) if path.is_file() else {}
        return {
            key: {
                decision: {name: float(w) for name, w in weights.items()}
                for decision, weights in fits.items()
            }
            for key, fits in stored.items()
        }
    except (OSError, ValueError, TypeError, AttributeError) as error:
        hint = "Delete it, or make it again with `ragctl bench calibrate`."
        raise RefusedError("model_damaged", f"{path} cannot be read: {error}.", hint) from error


def load_calibration(models_dir: Path, reranker: Identity, judge: Model) -> Calibration:
    """The fit for these models, from their folder or from ragctl's own; or else that of the default pair."""
    shipped = json.loads(files("ragctl.answer").joinpath(FILE_NAME).read_bytes())
    if fits := (shipped | stored_in(models_dir)).get(key_for(reranker, judge)):
        return Calibration(fits)
    return Calibration(
        next(fits for key, fits in shipped.items() if judge.manifest.role in key), is_borrowed=True
    )
