"""Combines rankings whose scores are on different scales."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

Scores = Mapping[int, float]


def fuse(weighted: Iterable[tuple[float, Scores]]) -> dict[int, float]:
    """A weighted sum of min-max scaled scores, best first. Unlike rank fusion it keeps a clear winner's margin."""
    fused: dict[int, float] = defaultdict(float)
    for weight, scores in weighted:
        low, high = min(scores.values(), default=0), max(scores.values(), default=0)
        for key, score in scores.items():
            fused[key] += weight * ((score - low) / (high - low) if high > low else 1)
    return best_first(fused)


def best_first(scores: Scores) -> dict[int, float]:
    return dict(sorted(scores.items(), key=lambda item: (-item[1], item[0])))
