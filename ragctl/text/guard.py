"""Applies the configured patterns: questions to refuse, and text to withhold."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ragctl.contract.errors import RefusedError
from ragctl.contract.passages import Passage
from ragctl.text.spans import Span

_MARK = "[redacted]"


class Guard:
    def __init__(self, refuse: Sequence[str] = (), redact: Sequence[str] = ()) -> None:
        self._refuse = [re.compile(pattern, re.IGNORECASE) for pattern in refuse]
        self._redact = [re.compile(pattern, re.IGNORECASE) for pattern in redact]

    def admit(self, question: str) -> None:
        if any(pattern.search(question) for pattern in self._refuse):
            raise RefusedError(
                "question_refused",
                "This question is refused by a pattern in the settings.",
                "See `refuse` in config.toml.",
            )

    def redact(self, text: str) -> str:
        for start, end in reversed(self._secrets(text)):
            text = text[:start] + _mark_for(text[start:end]) + text[end:]
        return text

    def redact_passage(self, passage: Passage) -> Passage:
        """Redact before any model reads it. A generator could reword a secret until no pattern knew it."""
        if not self._redact:
            return passage
        chunk = passage.chunk
        secrets = self._secrets(chunk.text)

        def moved(offset: int) -> int:
            growth = (
                len(_mark_for(chunk.text[start:end])) - (min(offset, end) - start)
                for start, end in secrets
                if start < offset
            )
            return offset + sum(growth)

        parts = (part._replace(start=moved(part.start), end=moved(part.end)) for part in chunk.parts)
        chunk = chunk._replace(
            text=self.redact(chunk.text),
            heading=chunk.heading and self.redact(chunk.heading),
            context=self.redact(chunk.context),
            parts=tuple(part for part in parts if part.start < part.end),
            record=chunk.record and chunk.record._replace(cells=()),  # only the text is redacted
        )
        return replace(passage, chunk=chunk)

    def _secrets(self, text: str) -> list[Span]:
        merged: list[Span] = []
        for start, end in sorted(
            m.span() for pattern in self._redact for m in pattern.finditer(text) if m[0]
        ):
            if merged and start <= merged[-1][1]:
                merged[-1] = merged[-1][0], max(end, merged[-1][1])
            else:
                merged.append((start, end))
        return merged


def _mark_for(secret: str) -> str:
    return _MARK + "\n" * secret.count("\n")  # line numbers further down must still hold
