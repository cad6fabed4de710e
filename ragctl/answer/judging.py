"""What is asked of the judge, and in which words. Without one, the span reader does what part of that it can."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

if TYPE_CHECKING:
    from ragctl.runtime.encoders.judge import Judge, Reading
    from ragctl.runtime.encoders.span_reader import SpanReader

# Flan's own templates, for SQuAD 2.0, BoolQ and RTE.
_ANSWER = (
    'Read this and answer the question. If the question is unanswerable, say "unanswerable".\n\n{}\n\n{}'
)
_YES_OR_NO = "{}\n\nCan we conclude that {}\n\nOPTIONS:\n- no\n- yes"
_ENTAILS = '{}\n\nBased on the paragraph above can we conclude that "{}"?\n\nOPTIONS:\n- yes\n- no'
_RESTATE = "Convert a disfluent question to a proper question.\n\n{}"  # Flan's, for Disfl-QA
_HOLDS = "{}\n\nQuestion: {}\n\nDoes the text answer the question?\n\nOPTIONS:\n- yes\n- no"
PROMPTS = (_ANSWER, _YES_OR_NO, _ENTAILS, _RESTATE, _HOLDS)
_SURE = 0.9  # of an entailment; at even odds the judge passes a third of what is unsupported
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

    def entails(self, premise: str, claim: str) -> bool: ...

    def restating(self, said: str, questions: Sequence[str]) -> list[float]:
        """The log-probability of each question as the tidy form of what was said."""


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

    def entails(self, premise: str, claim: str) -> bool:
        return self._yes_against_no([_ENTAILS.format(premise, claim)])[0] > math.log(_SURE / (1 - _SURE))

    def restating(self, said: str, questions: Sequence[str]) -> list[float]:
        judge = self.load()
        (reading,) = judge.read([_readable(_RESTATE.format(said))])
        return [judge.likelihood(reading, _readable(question)) for question in questions]

    def _yes_against_no(self, prompts: Sequence[str]) -> list[float]:
        judge = self.load()
        return [_odds_of_yes(judge, reading) for reading in judge.read(list(map(_readable, prompts)))]


@dataclass(frozen=True)
class WithReader:
    """It always finds a span, cannot tell yes from no, and vouches for nothing."""

    load: Callable[[], "SpanReader"]

    def holds_odds(self, question: str, texts: Sequence[str]) -> list[float]:
        return [self.assess(question, text).holds for text in texts]

    def assess(self, question: str, text: str) -> Assessment:
        span = self.load().read(question, text)
        if span is None:
            return Assessment(-math.inf, -math.inf)
        odds = span.logit / 4
        return Assessment(odds, odds, text[span.start : span.end], math.log(max(span.probability, 1e-9)))

    def yes_odds(self, question: str, texts: Sequence[str]) -> list[float]:
        return [0.0] * len(texts)

    def entails(self, premise: str, claim: str) -> bool:
        return False

    def restating(self, said: str, questions: Sequence[str]) -> list[float]:
        return [0.0] * len(questions)


def _odds_of_yes(judge: "Judge", reading: "Reading") -> float:
    yes, no = (
        np.logaddexp(*(reading.log_probs[judge.first_token(form)] for form in (word, word.title())))
        for word in ("yes", "no")
    )
    return float(yes - no)


def _readable(prompt: str) -> str:
    return prompt.translate(_READABLE)
