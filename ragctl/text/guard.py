"""Applies the configured patterns to one text: questions to refuse, and words to withhold."""

import hashlib
import json
import re
from collections.abc import Iterable, Sequence

from ragctl.contract.errors import RefusedError
from ragctl.text.spans import Span

MARK = "[redacted]"


class Guard:
    def __init__(self, refuse: Sequence[str] = (), redact: Sequence[str] = ()) -> None:
        self._refuse = [re.compile(pattern, re.IGNORECASE) for pattern in refuse]
        self._redact = [re.compile(pattern, re.IGNORECASE) for pattern in redact]

    @property
    def redacts(self) -> bool:
        return bool(self._redact)

    @property
    def fingerprint(self) -> str | None:
        """Of the `redact` patterns, which may themselves spell out a secret."""
        patterns = sorted({pattern.pattern for pattern in self._redact})
        return hashlib.sha256(json.dumps(patterns).encode()).hexdigest() if patterns else None

    def admit(self, question: str) -> None:
        if any(pattern.search(question) for pattern in self._refuse):
            raise RefusedError(
                "question_refused",
                "This question is refused by a pattern in the settings.",
                "See `refuse` in config.toml.",
            )

    def redact(self, text: str) -> str:
        return masked(text, self.secrets(text))

    def secrets(self, text: str) -> list[Span]:
        return merged(
            match.span() for pattern in self._redact for match in pattern.finditer(text) if match[0]
        )


def merged(spans: Iterable[Span]) -> list[Span]:
    """In order, with those that touch made one."""
    result: list[Span] = []
    for start, end in sorted(spans):
        if result and start <= result[-1][1]:
            result[-1] = result[-1][0], max(end, result[-1][1])
        else:
            result.append((start, end))
    return result


def masked(text: str, secrets: Sequence[Span]) -> str:
    for start, end in reversed(secrets):
        text = text[:start] + mark_for(text[start:end]) + text[end:]
    return text


def mark_for(secret: str) -> str:
    return MARK + "\n" * secret.count("\n")  # line numbers further down must still hold
