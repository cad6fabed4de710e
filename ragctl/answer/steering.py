"""Picks each token: greedily, but kept to the evidence's names and numbers and drawn to the judge's span."""

from collections.abc import Callable, Sequence

import numpy as np

from ragctl.answer.generation import Generation
from ragctl.runtime.generation.chat import ChatTokenizer
from ragctl.text.words import STOP_WORDS, content_words

# In logits. The pull to begin the span is gentle, so that it lands where the grammar has a place for it.
_BEGIN_SPAN, _CONTINUE_SPAN = 4.0, 8.0
_COPY = 1.0
# An explanation that has begun to copy is held to it: a small model's errors come where it swerves.
_QUOTING_TOKENS, _KEEP_QUOTING = 3, 5.0
_CANDIDATES = 16
_OPENING_WORDS = frozenset({"all", "both", "each", "first", "finally", "next", "once", "use"})


class Steering:
    def __init__(self, chat: ChatTokenizer, sources: Callable[[], list[str]], span: str) -> None:
        """`sources` gives the texts whose names and numbers may be used; the list only ever grows."""
        self._chat = chat
        self._sources = sources
        self._sources_learnt = 0
        self._explaining = not span
        self._span = " ".join(span.split())
        self._span_tokens = [chat.encode(lead + self._span) for lead in (" ", "")] if self._span else []
        self._known: set[int] = set()

    def choose(self, generation: Generation) -> int | None:
        self._learn()
        logits = generation.logits
        scores = {int(t): float(logits[t]) for t in np.argpartition(logits, -_CANDIDATES)[-_CANDIDATES:]}
        scores = {
            t: score + _COPY * (t in self._known) for t, score in scores.items() if self._is_allowed(t)
        } or scores
        for token, pull in self._pulls(generation.answer):
            scores[token] = float(logits[token]) + pull
        matched, following = generation.copying_evidence() if self._explaining else (0, [])
        if matched >= _QUOTING_TOKENS and following and "\n" not in self._chat.decode(following[:1]):
            scores[following[0]] = float(logits[following[0]]) + _KEEP_QUOTING
        token = max(sorted(scores), key=scores.__getitem__)
        return None if token in self._chat.stop_tokens else token

    def _learn(self) -> None:
        """Note the tokens of the sources' words, both after a space and at the start of a line."""
        for text in self._sources()[self._sources_learnt :]:
            words = text.split()
            self._known.update(self._chat.encode(" " + " ".join(words)), self._chat.encode("\n".join(words)))
            self._sources_learnt += 1

    def _is_allowed(self, token: int) -> bool:
        if token in self._known or token in self._chat.stop_tokens:
            return True
        text = self._chat.decode([token]).strip()
        return text.lower() in STOP_WORDS | _OPENING_WORDS or not any(
            char.isupper() or char.isdigit() for char in text
        )

    def _pulls(self, answer: Sequence[int]) -> list[tuple[int, float]]:
        if not self._span or self._span in self._chat.decode(answer):
            return []
        for tokens in self._span_tokens:
            for written in range(min(len(tokens) - 1, len(answer)), 0, -1):
                if list(answer[-written:]) == tokens[:written]:
                    # "The" or a bare space may begin anything, so only a real word commits to the span.
                    begun = content_words(self._chat.decode(tokens[:written]))
                    return [(tokens[written], _CONTINUE_SPAN if begun else _BEGIN_SPAN)]
        return [(self._span_tokens[0][0], _BEGIN_SPAN)] if answer else []
