"""Fits the confidence of read answers, computed ones and fields on logged ones, since each takes seconds."""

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
_THRESHOLDS = (0.0, 0.5, 0.6, 0.7, 0.75, 0.8)
_HINT = "Make them with `ragctl bench qa SET --effort read --min-confidence 0 --answers FILE`."


def run(service: Service, logs: Sequence[Path], *, save: bool) -> Stream[Report]:
    logged = {
        route: [e for log in logs for e in _examples(log, route)]
        for route in (Route.READ, Route.TABLE, confidence.FIELD_DECISION)
    }
    rated = {route: found for route, examples in logged.items() if (found := _cross_validated(examples))}
    if not rated:
        raise InputError(
            "bad_dataset", f"{sum(map(len, logged.values()))} answers are too few to fit.", _HINT
        )
    rows: list[dict[str, Value]] = [
        {
            "route": route,
            "min_confidence": least,
            "right": sum(is_right for rating, is_right in found if rating >= least),
            "wrong": sum(not is_right for rating, is_right in found if rating >= least),
        }
        for route, found in rated.items()
        for least in _THRESHOLDS
    ]
    key, models = (
        confidence.key_for_reading((yield from service.model(Role.GENERATOR))),
        service.settings.models,
    )
    if save:
        known = confidence.load_calibration(models, key, Route.READ).fits
        confidence.store(models, key, Calibration(known | {route: regress(logged[route]) for route in rated}))
    errors = ((rating - is_right) ** 2 for found in rated.values() for rating, is_right in found)
    conditions: dict[str, Value] = {"models": key, "brier": fmean(errors)}
    return Report("calibrate", rows, conditions, ["Each answer is rated by a fit that did not see it."])


def _cross_validated(examples: Sequence[Example]) -> list[tuple[float, bool]]:
    """Empty if they are too few."""
    folds = [regress(e for n, e in enumerate(examples) if n % _FOLDS != fold) for fold in range(_FOLDS)]
    return [
        (Calibration({"": folds[n % _FOLDS]}).probability("", features), is_right)
        for n, (features, is_right) in enumerate(examples if all(folds) else ())
    ]


def _examples(log: Path, route: str) -> list[Example]:
    try:
        answers = [json.loads(line) for line in log.read_bytes().splitlines()]
        return [
            Example(answer["features"], answer["verdict"] != Verdict.WRONG)
            for answer in answers
            if answer["route"] == route and answer["features"] and answer["answer"] and answer["verdict"]
        ]
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError("bad_dataset", f"{log} is no log of answers ({error!r}).", _HINT) from error
