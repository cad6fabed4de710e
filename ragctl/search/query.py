"""Reads a query as a user means it: words to match loosely, and identifiers to match exactly."""

import re
from typing import NamedTuple

from ragctl.text.words import all_words, content_words, is_unspaced

_MAX_WORDS = 64
_MAX_LITERALS = 4
_QUOTED = re.compile(r'["“`]([^"”`\n]+)["”`]')
# A flag, a name joined by :: or _, a dotted name or version, a path, a call, or C++ and its like.
_IDENTIFIER = re.compile(
    r"^--?[^\W\d]|\w(?:::|_|->)\w|\d\.\d+\.\d|[a-z]{2}\.[a-z]{2}|^[/~$]\w|\w\(\)|\w(?:\+\+|#)$"
)


class Literal(NamedTuple):
    text: str
    decisive: bool  # the user asked for exactly this, so a passage that has it comes before all that do not

    def match(self, passage: str) -> float:
        """1 if `passage` has it as written, a half if in another case, and 0 if only inside a longer name."""
        before = r"(?<![\w-])(?<!\d\.)" if self.text[0].isalnum() or self.text[0] == "-" else ""
        after = r"(?!\w|[-.]\w)" if self.text[-1].isalnum() else ""
        pattern = before + re.escape(self.text) + after
        if not re.search(pattern, passage, re.IGNORECASE):
            return 0
        return 1 if re.search(pattern, passage) else 0.5


class Query(NamedTuple):
    words: list[str]
    literals: list[Literal]


def parse(text: str) -> Query:
    words = list(dict.fromkeys(content_words(text) or all_words(text)))
    tokens = _QUOTED.sub(" ", text).split()
    quoted = [phrase.strip() for phrase in _QUOTED.findall(text) if phrase.strip()]
    literals = [Literal(phrase, decisive=len(tokens) <= 2) for phrase in quoted]
    if len(tokens) == 1 and not quoted and not _is_plain_word(tokens[0]):
        literals.append(Literal(tokens[0].rstrip("?") or tokens[0], decisive=True))
    else:
        bare = (token.lstrip("('").rstrip("?!,;:.'") for token in tokens)
        literals += [Literal(token, decisive=len(tokens) <= 3) for token in bare if _IDENTIFIER.search(token)]
    return Query(words[:_MAX_WORDS], literals[:_MAX_LITERALS])


def _is_plain_word(token: str) -> bool:
    return is_unspaced(token) or (token.isalpha() and token[1:] == token[1:].lower())
