"""Chooses which units the generator reads. Every token costs time, and every distraction accuracy."""

from collections.abc import Callable, Sequence

from ragctl.answer.evidence.gather import Gathered
from ragctl.answer.evidence.units import Unit, is_new
from ragctl.text.words import stems

Size = Callable[[Unit], int]

_RIVAL_MARGIN = 6.0  # of an explanation's units, those this close to the best are read too
_COMPLEMENT_MARGIN, _COMPLEMENT_WORDS = 8.0, 2
_MAX_UNITS = 3
# During the answer, new evidence makes the generator read the question and its own words again.
_LATE_SCORE = 0.0
_LATE_TOKENS = 96


def select(question: str, gathered: Gathered, budget: int, size: Size, *, explaining: bool) -> list[Unit]:
    """The best unit, whatever its size, and then others while they add something and fit."""
    best = gathered.finding.unit if gathered.finding else gathered.units[0]
    chosen = [best]
    for unit in [*gathered.bridge, *gathered.units]:
        open_words = stems(question) - stems(" ".join(taken.labelled for taken in chosen))
        behind = gathered.units[0].rank - unit.rank
        adds = (
            unit in gathered.bridge
            or (explaining and behind < _RIVAL_MARGIN)
            or (behind < _COMPLEMENT_MARGIN and len(open_words & stems(unit.labelled)) >= _COMPLEMENT_WORDS)
        )
        if (
            adds
            and len(chosen) < _MAX_UNITS
            and is_new(unit, chosen)
            and sum(map(size, [*chosen, unit])) <= budget
        ):
            chosen.append(unit)
    return chosen


def select_late(found: Sequence[Unit], evidence: Sequence[Unit], room: int, size: Size) -> Unit | None:
    """The best unit that is new, relevant to the question, and short enough to pay for its prefill."""
    worthwhile = (unit for unit in found if unit.score >= _LATE_SCORE and is_new(unit, evidence))
    return next((unit for unit in worthwhile if size(unit) <= min(room, _LATE_TOKENS)), None)
