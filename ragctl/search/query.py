"""Reads a query as a user means it: words to match loosely, and identifiers to match exactly."""

import re
from typing import NamedTuple

from ragctl.text.identifiers import Literal, identifiers_in
from ragctl.text.words import all_words, content_words, is_unspaced, other_spellings

_MAX_WORDS = 64
_MAX_LITERALS = 4
_QUOTED = re.compile(r'["“`]([^"”`\n]+)["”`]')


class Query(NamedTuple):
    words: list[str]
    literals: list[Literal]


def parse(text: str) -> Query:
    words = list(dict.fromkeys([*(content_words(text) or all_words(text)), *other_spellings(text)]))
    tokens = _QUOTED.sub(" ", text).split()
    quoted = [phrase.strip() for phrase in _QUOTED.findall(text) if phrase.strip()]
    literals = [Literal(phrase, decisive=len(tokens) <= 2) for phrase in quoted]
    if len(tokens) == 1 and not quoted and not _is_plain_word(tokens[0]):
        literals.append(Literal(tokens[0].rstrip("?") or tokens[0], decisive=True))
    else:
        literals += [Literal(name, decisive=len(tokens) <= 3) for name in identifiers_in(" ".join(tokens))]
    return Query(words[:_MAX_WORDS], literals[:_MAX_LITERALS])


def phrases_required(text: str) -> list[Literal]:
    """Those that a query quotes, if it has little else."""
    quoted = {phrase.strip() for phrase in _QUOTED.findall(text)}
    return [literal for literal in parse(text).literals if literal.decisive and literal.text in quoted]


def _is_plain_word(token: str) -> bool:
    return is_unspaced(token) or (token.isalpha() and token[1:] == token[1:].lower())
