"""Finding the words of a context that answer a question, with an extractive model."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ragctl.models import Model
from ragctl.runtime.compute import Compute
from ragctl.runtime.encoders.encoder import Encoder

MAX_SPAN_TOKENS = 30

# BERT's own word boundaries: each ideograph and each punctuation mark is a word. tokenizers 1.0 reports no
# offsets, so words are found here and encoded one by one.
_IDEOGRAPHS = "\u3400-\u9fff\uf900-\ufaff"
_WORD = re.compile(rf"(?:[^\W_{_IDEOGRAPHS}]|[\u0300-\u036f])+|\S")


@dataclass(frozen=True)
class AnswerSpan:
    start: int
    end: int
    logit: float  # the start logit plus the end logit
    probability: float


class SpanReader:
    def __init__(self, model: Model, compute: Compute) -> None:
        self.model = model
        self._encoder = Encoder(model, compute, threads_per_input=compute.threads)
        self.runs_on = self._encoder.runs_on

    def read(self, question: str, context: str) -> AnswerSpan | None:
        """The best span, or None if the context has no words. A long context is read in windows."""
        words = list(_WORD.finditer(context))
        encoded = self._encoder.tokenizer.encode_many([word[0] for word in words])
        ids = [token for pieces in encoded for token in pieces]
        word_of = [word for word, pieces in zip(words, encoded, strict=True) for _ in pieces]
        question_ids = self._encoder.tokenizer.encode(question)

        spans = []
        offset = 0
        while offset < len(ids):
            window = self._encoder.pair(question_ids, ids[offset:])
            logits = self._encoder.run(window)[window.second_starts : -1]  # [tokens, 2]
            first, last, logit, probability = _best_span(logits[:, 0], logits[:, 1])
            start, end = word_of[offset + first].start(), word_of[offset + last].end()
            spans.append(AnswerSpan(start, end, logit, probability))
            if offset + len(logits) == len(ids):
                break
            offset += max(1, len(logits) * 3 // 4)
        return max(spans, key=lambda span: span.logit, default=None)


def _best_span(starts: NDArray[np.float32], ends: NDArray[np.float32]) -> tuple[int, int, float, float]:
    positions = np.arange(len(starts))
    length = positions[None, :] - positions[:, None]
    scores = np.where((length >= 0) & (length < MAX_SPAN_TOKENS), starts[:, None] + ends[None, :], -np.inf)
    first, last = divmod(int(scores.argmax()), len(starts))
    logit = float(scores[first, last])
    log_total = float(np.logaddexp.reduce(starts) + np.logaddexp.reduce(ends))
    return first, last, logit, min(1.0, float(np.exp(logit - log_total)))
