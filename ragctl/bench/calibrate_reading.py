"""Fits the read route's confidence on answers that `bench qa` has logged, since each takes many seconds to write."""

import json
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from ragctl.answer import confidence
from ragctl.answer.confidence import Calibration
from ragctl.bench.regression import Example, regress
from ragctl.bench.report import Report, Value
from ragctl.bench.verdicts import Verdict
from ragctl.contract.errors import InputError
from ragctl.contract.events import Stream
from ragctl.contract.results import Route
from ragctl.models import Role
from ragctl.service import Service

_FOLDS = 5
_THRESHOLDS = (0.0, 0.5, 0.6, 0.7, 0.8)
_HINT = "Make them with `ragctl bench qa SET --effort read --min-confidence 0 --answers FILE`."


def run(service: Service, logs: Sequence[Path], *, save: bool) -> Stream[Report]:
    examples = [example for log in logs for example in _examples(log)]
    folds = [regress(e for n, e in enumerate(examples) if n % _FOLDS != fold) for fold in range(_FOLDS)]
    if not all(folds):
        raise InputError("bad_dataset", f"{len(examples)} read answers are too few to fit.", _HINT)
    rated = [
        (Calibration({Route.READ: folds[n % _FOLDS]}).probability(Route.READ, features), is_right)
        for n, (features, is_right) in enumerate(examples)
    ]
    rows: list[dict[str, Value]] = [
        {
            "min_confidence": least,
            "right": sum(is_right for rating, is_right in rated if rating >= least),
            "wrong": sum(not is_right for rating, is_right in rated if rating >= least),
        }
        for least in _THRESHOLDS
    ]
    key = confidence.key_for_reading((yield from service.model(Role.GENERATOR)))
    if save:
        confidence.store(service.settings.models, key, Calibration({Route.READ: regress(examples)}))
    conditions: dict[str, Value] = {
        "models": key,
        "brier": fmean((p - is_right) ** 2 for p, is_right in rated),
    }
    return Report("calibrate", rows, conditions, ["Each answer is rated by a fit that did not see it."])


def _examples(log: Path) -> list[Example]:
    try:
        answers = [json.loads(line) for line in log.read_bytes().splitlines()]
        return [
            Example(answer["features"], answer["verdict"] != Verdict.WRONG)
            for answer in answers
            if answer["route"] == Route.READ and answer["features"] and answer["answer"] and answer["verdict"]
        ]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError("bad_dataset", f"{log} is no log of answers ({error!r}).", _HINT) from error
