"""What is asked of the judge, and in which words."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

if TYPE_CHECKING:
    from ragctl.runtime.encoders.judge import Judge, Reading

# Flan's own templates, for SQuAD 2.0 and BoolQ.
_ANSWER = (
    'Read this and answer the question. If the question is unanswerable, say "unanswerable".\n\n{}\n\n{}'
)
_YES_OR_NO = "{}\n\nCan we conclude that {}\n\nOPTIONS:\n- no\n- yes"
_HOLDS = "{}\n\nQuestion: {}\n\nDoes the text answer the question?\n\nOPTIONS:\n- yes\n- no"
PROMPTS = (_ANSWER, _YES_OR_NO, _HOLDS)
_SPAN_TOKENS = 14
_WORTH_DECODING = -2.0  # log-odds; it saves time, and decides nothing
# T5's vocabulary lacks these.
_READABLE = str.maketrans(
    {"‘": "'", "“": '"', "”": '"', "`": "'", "{": "(", "}": ")", "<": " less than ", "‐": "-"}
)


class Assessment(NamedTuple):
    holds: float  # the log-odds that the text holds the answer, when the model is asked just that
    odds: float  # and those that it gives an answer, when it is asked for one
    span: str = ""  # the words that it gives
    span_log_prob: float = -math.inf


class Judging(Protocol):
    def holds_odds(self, question: str, texts: Sequence[str]) -> list[float]:
        """For each text, the log-odds that it holds the answer."""

    def assess(self, question: str, text: str) -> Assessment: ...

    def yes_odds(self, question: str, texts: Sequence[str]) -> list[float]:
        """For each text, the log-odds of yes against no."""


@dataclass(frozen=True)
class WithJudge:
    load: Callable[[], "Judge"]

    def holds_odds(self, question: str, texts: Sequence[str]) -> list[float]:
        return self._yes_against_no([_HOLDS.format(text, question) for text in texts])

    def assess(self, question: str, text: str) -> Assessment:
        judge = self.load()
        asked, reading = judge.read([_readable(form.format(text, question)) for form in (_HOLDS, _ANSWER)])
        holds = _odds_of_yes(judge, asked)
        refusal = judge.first_token("unanswerable")
        refuses = float(reading.log_probs[refusal])
        odds = math.log(max(1 - math.exp(refuses), 1e-6)) - refuses
        if odds < _WORTH_DECODING:
            return Assessment(holds, odds)
        span = judge.complete(reading, _SPAN_TOKENS, banned_first=[refusal])
        return Assessment(holds, odds, span.text, span.total_log_prob)

    def yes_odds(self, question: str, texts: Sequence[str]) -> list[float]:
        return self._yes_against_no([_YES_OR_NO.format(text, question) for text in texts])

    def _yes_against_no(self, prompts: Sequence[str]) -> list[float]:
        judge = self.load()
        return [_odds_of_yes(judge, reading) for reading in judge.read(list(map(_readable, prompts)))]


class WithoutJudge:
    """It has no opinion, so only the search speaks for an entry."""

    def holds_odds(self, question: str, texts: Sequence[str]) -> list[float]:
        return [0.0] * len(texts)

    yes_odds = holds_odds

    def assess(self, question: str, text: str) -> Assessment:
        return Assessment(0.0, 0.0)


def _odds_of_yes(judge: "Judge", reading: "Reading") -> float:
    yes, no = (
        np.logaddexp(*(reading.log_probs[judge.first_token(form)] for form in (word, word.title())))
        for word in ("yes", "no")
    )
    return float(yes - no)


def _readable(prompt: str) -> str:
    return prompt.translate(_READABLE)
