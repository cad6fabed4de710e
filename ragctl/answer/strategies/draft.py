"""What a strategy is given, and what it makes of it: an answer in the source's own words."""

from collections.abc import Callable
from dataclasses import dataclass

from ragctl.answer.calibration import Calibration, Features
from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.evidence.gather import Candidate, Gatherer


@dataclass(frozen=True)
class Draft:
    kind: str  # also the name of the fit that gives its confidence
    excerpts: tuple[Excerpt, ...]
    features: Features
    verdict: str = ""  # Yes or No
    span: str = ""  # the few words that are the answer, if the judge is sure of them
    premise: float = 1.0  # the probability of what its fit takes for granted

    def confidence(self, calibration: Calibration) -> float:
        return self.premise * calibration.probability(self.kind, self.features)

    @property
    def text(self) -> str:
        return " ".join(
            [f"{self.verdict}."] * bool(self.verdict) + [excerpt.text for excerpt in self.excerpts]
        )


# None leaves the question to the next strategy.
Strategy = Callable[[Gatherer, Candidate], Draft | None]
