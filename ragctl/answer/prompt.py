"""What the generator reads: a fixed prefix, the evidence, then the question."""

from collections.abc import Sequence

from ragctl.answer.evidence.units import Unit
from ragctl.contract.errors import InputError
from ragctl.runtime.generation.chat import ChatTokenizer
from ragctl.runtime.generation.engine import Engine

SYSTEM = "Answer the question in one sentence, using only the text given."
EXPLAINING_SYSTEM = "Answer the question clearly in a few sentences, using only the text given."


class Prompt:
    """The parts are tokenized apart, so the prefix's KV can be kept and evidence added without retokenizing."""

    def __init__(self, chat: ChatTokenizer, question: str, *, explaining: bool) -> None:
        self.chat = chat
        self.prefix, closing = chat.frame(EXPLAINING_SYSTEM if explaining else SYSTEM)
        self.question = chat.encode(f"\nQuestion: {question}") + closing

    def prime(self, engine: Engine) -> None:
        """Have the engine read the prefix now, if it will remember it."""
        if engine.remembers_prefix:
            engine.start(len(self.prefix) + 1, self.prefix).close()

    def evidence(self, units: Sequence[Unit]) -> list[int]:
        return [token for unit in units for token in self.chat.encode(f"Text: {_as_read(unit)}\n")]

    def size(self, unit: Unit) -> int:
        return len(self.evidence([unit]))

    def room(self, evidence_tokens: int, answer_tokens: int) -> int:
        """The length of the whole sequence, refused if the model cannot hold it."""
        fixed = len(self.prefix) + len(self.question)
        needed = fixed + evidence_tokens + answer_tokens
        if needed > self.chat.context_length:
            raise InputError(
                "prompt_too_long",
                f"The question ({fixed} tokens), evidence ({evidence_tokens}) and answer ({answer_tokens}) "
                f"do not fit the model's context of {self.chat.context_length} tokens.",
                "Shorten the question, or lower --context-tokens or --max-tokens.",
            )
        return needed


def _as_read(unit: Unit) -> str:
    """A sentence is given bare and unwrapped; a block or a definition needs what it stands under."""
    return (
        f"{unit.label}: {unit.compact}" if unit.label and (unit.is_block or unit.term_end) else unit.compact
    )
