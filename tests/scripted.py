"""Stand-ins for the models that judge and write, so that tests can say what happens."""

import re
from contextlib import nullcontext

import numpy as np

from ragctl.answer.steering import Steering
from ragctl.runtime.encoders.span_reader import AnswerSpan
from ragctl.runtime.generation.engine import BaseDecoder
from ragctl.service.loaded_models import LoadedModels
from ragctl.text.words import stems


class Script:
    name = "scripted"
    remembers_prefix = True
    max_draft = 0

    def __init__(self):
        self.says = "The Aquila pump runs at 40 bar."
        self.finds = r"\d+(?: bar)?"
        self.on_step = lambda tokens_written: None
        self.on_score = lambda query: None
        self.decoders = []
        self.model = self.chat = None

    def score(self, query, passages):
        self.on_score(query)
        wanted = stems(query)
        return [20 * len(wanted & stems(passage)) / max(len(wanted), 1) - 10 for passage in passages]

    def knows(self, word):
        return False

    def read(self, question, context):
        match = re.search(self.finds, context)
        return match and AnswerSpan(match.start(), match.end(), 15.0, 0.9)

    def start(self, max_length, prefix=()):
        decoder = _Decoder(self.model, max_length, 1024)
        decoder.tokens += prefix
        self.decoders.append(decoder)
        return decoder

    def lend_core(self):
        return nullcontext()

    def choose(self, generation):
        self.on_step(len(generation.answer))
        tokens = self.chat.encode(self.says)
        return tokens[len(generation.answer)] if len(generation.answer) < len(tokens) else None


class _Decoder(BaseDecoder):
    def close(self):
        self.closed = True

    def _forward(self, tokens, logit_count):
        return np.zeros((logit_count, 1), np.float32)


def install(monkeypatch):
    script = Script()

    def engine(loaded, model):
        script.model, script.chat = model, loaded.chat(model)
        return script

    monkeypatch.setattr(LoadedModels, "reranker", lambda loaded, model: script)
    monkeypatch.setattr(LoadedModels, "reader", lambda loaded, model: script)
    monkeypatch.setattr(LoadedModels, "engine", engine)
    monkeypatch.setattr(Steering, "choose", lambda steering, generation: script.choose(generation))
    return script
