"""Stand-ins for the models that judge and write, so that tests can say what happens."""

import math
import re
from contextlib import nullcontext

import numpy as np

from ragctl.answer.calibration import Calibration
from ragctl.answer.judging import Assessment, WithJudge
from ragctl.answer.steering import Steering
from ragctl.runtime.encoders.span_reader import AnswerSpan
from ragctl.runtime.generation.engine import BaseDecoder
from ragctl.service import asking
from ragctl.service.loaded_models import LoadedModels
from ragctl.text.words import stems

_WANTS_EXPLAINING = re.compile(r"how (?:do|to|should|can)\b|why\b", re.IGNORECASE)


class Script:
    name = "scripted"
    remembers_prefix = True
    max_draft = 0

    def __init__(self):
        self.says = "The Aquila pump runs at 40 bar."
        self.finds = r"\d+(?: bar)?"
        self.odds = lambda text: 3.0  # that it answers the question
        self.yes = lambda text: -3.0 if re.search(r"\bnot\b", text) else 3.0
        self.agrees = True
        self.confidence = 0.95  # in an entry that has half of the question's words
        self.claims = []  # those put to the judge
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

    def assess(self, question, text):
        """An explanation is what has no short answer."""
        match = None if _WANTS_EXPLAINING.match(question) else re.search(self.finds, text)
        return Assessment(self.odds(text), self.odds(text), *((match[0], -0.01) if match else ()))

    def holds_odds(self, question, texts):
        return list(map(self.odds, texts))

    def yes_odds(self, question, texts):
        return list(map(self.yes, texts))

    def entails(self, premise, claim):
        self.claims.append(claim)
        return self.agrees

    def restating(self, said, questions):
        return [0.0] * len(questions)

    def start(self, max_length, prefix=(), batched=False, faithful=False):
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


class ScriptedCalibration(Calibration):
    """Plain rules in place of fitted coefficients, so that fitting again changes no test of behaviour."""

    script: Script

    def probability(self, decision, features):
        if decision == "brevity":
            return 0.99 if features["span"] > -1 else 0.01
        if decision == "answerable":
            return 1.0
        if decision == "yes":
            return 1 / (1 + math.exp(-features["odds"]))
        if decision in ("search", "entry"):
            return 1 / (1 + math.exp(-features["relevance"] / 10 - min(features.get("holds", 0), 0)))
        return self.script.confidence if features["relevance"] >= 0 else 0.05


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
    monkeypatch.setattr(LoadedModels, "judge", lambda loaded, model: script)
    for name in ("assess", "holds_odds", "yes_odds", "entails", "restating"):
        monkeypatch.setattr(WithJudge, name, getattr(script, name))
    monkeypatch.setattr(ScriptedCalibration, "script", script, raising=False)
    monkeypatch.setattr(asking, "load_calibration", lambda *models: ScriptedCalibration())
    monkeypatch.setattr(LoadedModels, "engine", engine)
    monkeypatch.setattr(Steering, "choose", lambda steering, generation: script.choose(generation))
    return script
