"""What a follow-up may lean on, and one way of reading it."""

from dataclasses import dataclass, field, replace

from ragctl.answer.conversation.grammar import Sentence


@dataclass(frozen=True)
class Exchange:
    question: Sentence  # as it was read, so it stands alone
    answer: Sentence  # empty if there was none
    earlier: "Exchange | None" = None


@dataclass(frozen=True)
class Reading:
    text: str
    features: dict[str, float] = field(default_factory=dict)
    added: str = ""  # the words that the conversation supplied, where the question did not call for any

    @property
    def borrows(self) -> bool:
        """Whether it is more than the message as it stands."""
        return any(not name.startswith("alone.") for name in self.features)

    def with_features(self, more: dict[str, float]) -> "Reading":
        return replace(self, features=self.features | more)


def features(kind: str, **values: float) -> dict[str, float]:
    """Each kind of reading has weights of its own."""
    return {f"{kind}.{name}": float(value) for name, value in values.items()}
