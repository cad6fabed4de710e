"""The decode loop: picks tokens, hands on whole sentences, and lets new evidence in between them."""

from collections.abc import Callable, Generator, Sequence
from typing import Any, NamedTuple

from ragctl.answer.generation import Generation
from ragctl.answer.prefetch.schedule import Prefetcher
from ragctl.text import spans


class Sentence(NamedTuple):
    text: str  # with the whitespace that precedes it
    finished: bool  # false if the token limit cut it short


def decode(
    generation: Generation,
    choose: Callable[[Generation], int | None],
    to_text: Callable[[Sequence[int]], str],
    prefetcher: Prefetcher[Any],
    new_evidence: Callable[[], Sequence[int]],
    max_tokens: int,
) -> Generator[Sentence, None, None]:
    """`choose` gives the next token, or None to stop. It is asked again when new evidence has been read."""
    answer, shown, sentence_start = generation.answer, 0, 0
    try:
        while (token := choose(generation)) is not None and len(answer) < max_tokens:
            text = to_text(answer)
            if len(answer) > sentence_start and _ends_sentence(
                text[shown:], to_text([*answer, token])[shown:]
            ):
                yield Sentence(text[shown:], finished=True)
                shown, sentence_start = len(text), len(answer)
                if evidence := new_evidence():
                    generation.read(evidence)
                    continue
            prefetcher.tick(answer)
            generation.write(token)
        if (rest := to_text(answer)[shown:]).strip():
            yield Sentence(rest, finished=token is None or rest.endswith((".", "!", "?")))
    finally:
        prefetcher.cancel(len(answer))


def _ends_sentence(text: str, extended: str) -> bool:
    """Only the next token tells the end of a sentence from "3.10" or "U.S. Army"."""
    text = text.rstrip(" ")  # a space can be a token of its own, as before a digit
    following = extended[len(text) :].lstrip(" ")
    if not any(char.isalpha() for char in text):  # the "1." of a list
        return False
    if following.startswith("\n"):
        return True
    return extended[len(text) :].startswith(" ") and any(
        start > len(text) for start, _ in spans.sentences(extended)
    )
