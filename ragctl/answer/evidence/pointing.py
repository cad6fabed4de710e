"""Asks the generator which sentence its reply rests on."""

from collections.abc import Mapping

from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.generator import Reply
from ragctl.runtime.generation.grammar import of_choice

_POINTING = "Quote the sentence of the document that your answer rests on."
_QUOTE_TOKENS = 100
ROOM = len(_POINTING) + _QUOTE_TOKENS


def pointed_at(reply: Reply, sentences: Mapping[str, Excerpt]) -> list[Excerpt]:
    """One or none. Once its first words tell which it means, the rest is forced, and costs nothing."""
    quoted = {f'{text}"': sentence for text, sentence in sentences.items()}
    if not quoted:
        return []
    with reply.aside(_POINTING):
        reply.add('"')
        begun = reply.write(_QUOTE_TOKENS, of_choice(quoted)).rstrip("\ufffd")
    # None begins so if the tokenizer does not give back what it was given.
    return [sentence for text, sentence in quoted.items() if text.startswith(begun)][:1]
