"""What a route makes of a question: a draft of the answer and its confidence, or the reason for none."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ragctl.answer.confidence import Calibration, Features
from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.evidence.gather import Candidate
from ragctl.contract.results import ComputedTable, Decline, Route

MIN_CONFIDENCE = 0.5
# By route: the least confidence, and that for models which the calibration was not fitted for.
THRESHOLDS = {
    Route.QUICK: (MIN_CONFIDENCE, 0.7),
    Route.READ: (0.65, 0.8),  # just below it, two read answers in five are wrong
    Route.TABLE: (0.6, 0.7),
}


class Claim(NamedTuple):
    """Words that a route put together itself, such as a count, and what they rest on."""

    text: str
    sources: tuple[Excerpt, ...]
    quoted: bool = False  # they are the source's own
    gap: str = ""  # what parts it from the claim before, if that is not left to the composer


@dataclass(frozen=True)
class Draft:
    kind: str  # also the name of the fit that gives its confidence
    excerpts: tuple[Excerpt, ...]
    features: Features = field(default_factory=dict)
    verdict: str = ""  # Yes or No
    span: str = ""  # the few words that are the answer, if the judge is sure of them
    premise: float = 1.0  # the probability of what its fit takes for granted
    claims: tuple[Claim, ...] = ()  # if there are any, they are the answer as they stand
    table: ComputedTable | None = None

    def confidence(self, calibration: Calibration) -> float:
        return self.premise * calibration.probability(self.kind, self.features)

    @property
    def text(self) -> str:
        said = self.claims or self.excerpts
        return " ".join([f"{self.verdict}."] * bool(self.verdict) + [part.text for part in said])


@dataclass(frozen=True)
class Decision:
    candidates: Sequence[Candidate]  # the likeliest first
    confidence: float = 0.0  # that the draft is right
    draft: Draft | None = None
    bridge: Excerpt | None = None
    conflicts: tuple[Excerpt, ...] = ()
    reason: str = ""  # why there is no draft
    decline: Decline = Decline.UNSURE  # of what kind that reason is, or a want of confidence
    route: Route = Route.QUICK
    leads_on: bool = False  # the best entry names another that has more of the question, and is not quoted
    pointers: tuple[Excerpt, ...] = ()  # where the generator saw the whole answer, whatever it made of that

    @classmethod
    def claiming(
        cls, kind: str, claims: Sequence[Claim], confidence: float, candidates: Sequence[Candidate]
    ) -> "Decision":
        sources = dict.fromkeys(source for claim in claims for source in claim.sources)
        return cls(candidates, confidence, Draft(kind, tuple(sources), claims=tuple(claims)))

    @classmethod
    def not_found(
        cls, candidates: Sequence[Candidate], reason: str, route: Route = Route.QUICK
    ) -> "Decision":
        return cls(candidates, reason=reason, decline=Decline.NOT_FOUND, route=route)

    @property
    def evidence(self) -> list[Excerpt]:
        return [*self.draft.excerpts, *filter(None, [self.bridge])] if self.draft else []

    def doubt(self, threshold: float) -> str:
        shown = min(self.confidence, threshold - 0.01) if self.confidence < threshold else self.confidence
        return f"The best answer has a confidence of {max(shown, 0):.2f}, under {threshold:g}."

    def accepted(self, threshold: float) -> Draft | None:
        return self.draft if self.confidence >= threshold else None
