"""What a strategy makes of a question: a draft of the answer and its confidence, or the reason for none."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ragctl.answer.calibration import Calibration, Features
from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.evidence.gather import Candidate

MIN_CONFIDENCE = 0.5
BORROWED_MIN_CONFIDENCE = 0.7  # for models that the calibration was not fitted for


class Claim(NamedTuple):
    """Words that a strategy put together itself, such as a count, and what they rest on."""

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

    def confidence(self, calibration: Calibration) -> float:
        return self.premise * calibration.probability(self.kind, self.features)

    def unsaid_in(self, answer: str) -> "Draft | None":
        """Less the sentences that `answer` already has."""
        if self.claims or self.verdict or self.has_steps:
            return None if self.text in answer else self
        said = " ".join(answer.split())
        excerpts = tuple(
            replace(excerpt, pieces=pieces)
            for excerpt in self.excerpts
            if (pieces := tuple(p for p in excerpt.pieces if " ".join(p.text.split()) not in said))
        )
        return replace(self, excerpts=excerpts) if excerpts else None

    @property
    def is_long(self) -> bool:
        """The time budget is for short answers."""
        return self.kind in ("explanation", "summary", "comparison")

    @property
    def has_steps(self) -> bool:
        return any(excerpt.has_steps for excerpt in self.excerpts)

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

    @classmethod
    def claiming(
        cls, kind: str, claims: Sequence[Claim], confidence: float, candidates: Sequence[Candidate]
    ) -> "Decision":
        sources = dict.fromkeys(source for claim in claims for source in claim.sources)
        return cls(candidates, confidence, Draft(kind, tuple(sources), claims=tuple(claims)))

    @property
    def evidence(self) -> list[Excerpt]:
        return [*self.draft.excerpts, *filter(None, [self.bridge])] if self.draft else []

    def accepted(self, threshold: float) -> Draft | None:
        return self.draft if self.confidence >= threshold else None
