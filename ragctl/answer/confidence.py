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
FIELD_DECISION = "field"
_LOGIT_RANGE = 6.0  # past this a model is no more often right

Features = Mapping[str, float]


@dataclass(frozen=True)
class Calibration:
    fits: dict[str, dict[str, float]] = field(default_factory=dict)  # a logistic regression for each decision
    is_borrowed: bool = False  # it was fitted for other models than those in use

    def probability(self, decision: str, features: Features) -> float:
        weights = self.fits.get(decision, {})
        logit = weights.get(BIAS, 0) + sum(weights.get(name, 0) * value for name, value in features.items())
        return 0.5 + 0.5 * math.tanh(logit / 2)


def bounded(logit: float) -> float:
    return max(-_LOGIT_RANGE, min(logit, _LOGIT_RANGE))


def key_for(reranker: Identity, judge: Model | None) -> str:
    """Names the checkpoints that the quick route's features come from, at any precision."""
    return f"{reranker.fingerprint} judge {judge and judge.manifest.fingerprint}"


def key_for_reading(generator: Model | None) -> str:
    return f"generator {generator and generator.manifest.fingerprint}"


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


def store(models_dir: Path, key: str, calibration: Calibration) -> None:
    fits = stored_in(models_dir) | {key: calibration.fits}
    (models_dir / FILE_NAME).write_text(json.dumps(fits, indent=1) + "\n")


def load_calibration(models_dir: Path, key: str, decision: str) -> Calibration:
    """The fit for these models, from their folder or from ragctl's own; or else the default models' for `decision`."""
    shipped = json.loads(files("ragctl.answer").joinpath(FILE_NAME).read_bytes())
    if decision in (fits := (shipped | stored_in(models_dir)).get(key, {})):
        return Calibration(fits)
    return Calibration(next(fits for fits in shipped.values() if decision in fits), is_borrowed=True)
