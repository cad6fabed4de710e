"""Measures of rankings and answers, as trec_eval and the SQuAD script define them, and their uncertainty."""

import math
import re
import string
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import fmean, stdev

_Z95 = 1.96
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


def ndcg(ranking: Sequence[str], grades: Mapping[str, int], depth: int) -> float:
    def gain(found: Sequence[int]) -> float:
        return sum(max(grade, 0) / math.log2(rank + 1) for rank, grade in enumerate(found[:depth], 1))

    ideal = gain(sorted(grades.values(), reverse=True))
    return gain([grades.get(document, 0) for document in ranking]) / ideal if ideal else 0.0


def recall(ranking: Sequence[str], grades: Mapping[str, int], depth: int) -> float:
    relevant = {document for document, grade in grades.items() if grade > 0}
    return len(relevant.intersection(ranking[:depth])) / len(relevant) if relevant else 0.0


def reciprocal_rank(ranking: Sequence[str], grades: Mapping[str, int], depth: int) -> float:
    return next(
        (1 / rank for rank, document in enumerate(ranking[:depth], 1) if grades.get(document, 0) > 0), 0.0
    )


def contains(text: str, answers: Sequence[str]) -> bool:
    """Whether `text` has one of the answers as whole words, so that "no" is not found in "north"."""
    padded = f" {' '.join(_words(text))} "
    return any(words and f" {' '.join(words)} " in padded for words in map(_words, answers))


def f1(text: str, answers: Sequence[str]) -> float:
    said = Counter(_words(text))
    golds = [Counter(_words(answer)) for answer in answers]
    return max(
        (2 * (said & gold).total() / (said.total() + gold.total() or 1) for gold in golds), default=0.0
    )


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[max(math.ceil(share * len(values)) - 1, 0)]


def interval(values: Sequence[float]) -> tuple[float, float]:
    """A 95% confidence interval of the mean: Wilson's for yes-or-no values, and otherwise the normal one."""
    mean, n = fmean(values), len(values)
    if all(isinstance(value, bool) for value in values):
        centre = (mean + _Z95**2 / (2 * n)) / (1 + _Z95**2 / n)
        reach = _Z95 * math.sqrt(mean * (1 - mean) / n + _Z95**2 / (4 * n**2)) / (1 + _Z95**2 / n)
        return max(0.0, centre - reach), min(1.0, centre + reach)
    reach = _Z95 * stdev(values) / math.sqrt(n) if n > 1 else 0.0
    return mean - reach, mean + reach


def _words(text: str) -> list[str]:
    return re.sub(r"\b(?:a|an|the)\b", " ", text.lower().translate(_NO_PUNCTUATION)).split()
