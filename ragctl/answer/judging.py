"""What is asked of the judge, and in which words. Without one, the span reader does what part of that it can."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

import numpy as np

if TYPE_CHECKING:
    from ragctl.runtime.encoders.judge import Judge
    from ragctl.runtime.encoders.span_reader import SpanReader

# Flan's own templates, for SQuAD 2.0, BoolQ and RTE.
_ANSWER = (
    'Read this and answer the question. If the question is unanswerable, say "unanswerable".\n\n{}\n\n{}'
)
_YES_OR_NO = "{}\n\nCan we conclude that {}\n\nOPTIONS:\n- no\n- yes"
_ENTAILS = '{}\n\nBased on the paragraph above can we conclude that "{}"?\n\nOPTIONS:\n- yes\n- no'
_RESTATE = "Convert a disfluent question to a proper question.\n\n{}"  # Flan's, for Disfl-QA
_SURE = 0.9  # of an entailment; at even odds the judge passes a third of what is unsupported
_SPAN_TOKENS = 14
_WORTH_DECODING = -2.0  # log-odds; it saves time, and decides nothing
# T5's vocabulary lacks these.
_READABLE = str.maketrans(
    {"‘": "'", "“": '"', "”": '"', "`": "'", "{": "(", "}": ")", "<": " less than ", "‐": "-"}
)


class Assessment(NamedTuple):
    odds: float  # the log-odds that the text answers the question, by the model's own reckoning
    span: str = ""  # the words that do
    span_log_prob: float = -math.inf


class Judging(Protocol):
    def assess(self, question: str, text: str) -> Assessment: ...

    def yes_odds(self, question: str, text: str) -> float:
        """The log-odds of yes against no."""

    def entails(self, premise: str, claim: str) -> bool: ...

    def restating(self, said: str, questions: Sequence[str]) -> list[float]:
        """The log-probability of each question as the tidy form of what was said."""


@dataclass(frozen=True)
class WithJudge:
    load: Callable[[], "Judge"]

    def assess(self, question: str, text: str) -> Assessment:
        judge = self.load()
        (reading,) = judge.read([_readable(_ANSWER.format(text, question))])
        refusal = judge.first_token("unanswerable")
        refuses = float(reading.log_probs[refusal])
        odds = math.log(max(1 - math.exp(refuses), 1e-6)) - refuses
        if odds < _WORTH_DECODING:
            return Assessment(odds)
        span = judge.complete(reading, _SPAN_TOKENS, banned_first=[refusal])
        return Assessment(odds, span.text, span.total_log_prob)

    def yes_odds(self, question: str, text: str) -> float:
        return self._yes_against_no(_YES_OR_NO.format(text, question))

    def entails(self, premise: str, claim: str) -> bool:
        return self._yes_against_no(_ENTAILS.format(premise, claim)) > math.log(_SURE / (1 - _SURE))

    def restating(self, said: str, questions: Sequence[str]) -> list[float]:
        judge = self.load()
        (reading,) = judge.read([_readable(_RESTATE.format(said))])
        return [judge.likelihood(reading, _readable(question)) for question in questions]

    def _yes_against_no(self, prompt: str) -> float:
        judge = self.load()
        (reading,) = judge.read([_readable(prompt)])
        yes, no = (
            np.logaddexp(*(reading.log_probs[judge.first_token(form)] for form in (word, word.title())))
            for word in ("yes", "no")
        )
        return float(yes - no)


@dataclass(frozen=True)
class WithReader:
    """It always finds a span, cannot tell yes from no, and vouches for nothing."""

    load: Callable[[], "SpanReader"]

    def assess(self, question: str, text: str) -> Assessment:
        span = self.load().read(question, text)
        if span is None:
            return Assessment(-math.inf)
        return Assessment(span.logit / 4, text[span.start : span.end], math.log(max(span.probability, 1e-9)))

    def yes_odds(self, question: str, text: str) -> float:
        return 0.0

    def entails(self, premise: str, claim: str) -> bool:
        return False

    def restating(self, said: str, questions: Sequence[str]) -> list[float]:
        return [0.0] * len(questions)


def _readable(prompt: str) -> str:
    return prompt.translate(_READABLE)
