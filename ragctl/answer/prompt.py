"""What the generator reads: a fixed prefix, the evidence, then the question."""

from collections.abc import Iterable, Sequence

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

    def evidence(self, texts: Iterable[str], after: Sequence[int] = ()) -> list[int]:
        tokens: list[int] = []
        for text in texts:
            tokens += self.chat.encode(f"Text: {text}\n", after=tokens or after)
        return tokens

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


def prime(chat: ChatTokenizer, engine: Engine) -> None:
    """Have the engine read the prefixes now, if it will remember them."""
    for system in (SYSTEM, EXPLAINING_SYSTEM) if engine.remembers_prefix else ():
        prefix, _ = chat.frame(system)
        engine.start(len(prefix) + 1, prefix).close()
