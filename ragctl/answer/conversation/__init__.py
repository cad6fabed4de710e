"""Turns a follow-up in a conversation into a question that stands alone.

No model writes the question: one this small puts in words that nobody said. Grammar proposes readings made of the
conversation's own words, the message as it stands among them, and fitted weights choose one. It is for English.
"""

from collections.abc import Sequence

from ragctl.answer.conversation.grammar import Sentence
from ragctl.answer.conversation.proposals import is_whole
from ragctl.answer.conversation.reading import Exchange
from ragctl.answer.conversation.resolver import Resolver
from ragctl.answer.judging import Judging
from ragctl.answer.question import is_foreign
from ragctl.answer.tools import Search
from ragctl.contract.events import Notice, Stream
from ragctl.contract.requests import Turn
from ragctl.contract.timeline import Timeline

# What a chat says on abstention. It comes back as history, where it is not something to ask about.
NO_ANSWER = "The documents do not answer this question."

_REMEMBERED_QUESTIONS = 6
_LONGEST_CHARS = 400  # a longer message says what it is about, and is no pattern for the next


def resolved(
    question: str, history: Sequence[Turn], documents: Search, judging: Judging, timeline: Timeline
) -> Stream[str]:
    """The question with what it refers to written out. If that changes it, a notice says how it was read."""
    said = [*_exchanges(history)[-_REMEMBERED_QUESTIONS:], (question, "")]
    # Earlier questions arrive as they were typed, so they are read too, from the latest that needs no other.
    start = len(said) - 1
    while start and _may_lean(said[start][0]):
        start -= 1
    resolver, last = Resolver(documents, judging, timeline), None
    for at, (text, answer) in enumerate(said):
        reading = resolver.read(text, last) if last and at > start else text
        last = Exchange(Sentence(reading), Sentence(answer), last) if len(reading) <= _LONGEST_CHARS else None
    if reading != question:
        yield Notice(f"Read as: {reading}")
    return reading


def _exchanges(history: Sequence[Turn]) -> list[tuple[str, str]]:
    exchanges: list[tuple[str, str]] = []
    for turn in history:
        if turn.role == "user" and turn.text.strip():
            exchanges.append((turn.text[: _LONGEST_CHARS + 1], ""))
        elif turn.role == "assistant" and exchanges and not turn.text.startswith(NO_ANSWER):
            exchanges[-1] = exchanges[-1][0], turn.text[:_LONGEST_CHARS]
    return exchanges


def _may_lean(text: str) -> bool:
    return len(text) <= _LONGEST_CHARS and not is_foreign(text) and not is_whole(text)
