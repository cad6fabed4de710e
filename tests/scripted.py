"""Stand-ins for the models that judge and write, so that tests can say what happens."""

import json
import math
import re
from contextlib import nullcontext

import numpy as np

from ragctl.answer.confidence import Calibration
from ragctl.answer.documents.choosing import CHOOSING
from ragctl.answer.documents.fields.surveying import SURVEYING
from ragctl.answer.documents.summary import SUMMARISING
from ragctl.answer.judging import Assessment, WithJudge
from ragctl.answer.plan import FOLLOWING_UP, PLANNING
from ragctl.answer.prompts import READING
from ragctl.answer.read.calculating import CALCULATING
from ragctl.answer.tables import writing
from ragctl.runtime.generation.engine import BaseDecoder
from ragctl.runtime.generation.genai_config import read_genai_config
from ragctl.service import asking, findings
from ragctl.service.loaded_models import LoadedModels
from ragctl.text import spans
from ragctl.text.words import stems

_WANTS_EXPLAINING = re.compile(r"how (?:do|to|should|can)\b|why\b", re.IGNORECASE)
# Long enough for its opening to be shown before its end is written.
STREAMED = "Store the pump in a dry room. Drain it before the first frost. Close the outlet valve."
_SURE = 20.0  # the logit of the token that the script wants


def documents_in(prompt):
    """Of a reading's prompt: what comes before the question and the instructions that follow it."""
    return prompt.partition("\nassistant\n")[0].rsplit("\n\n", 2)[0]


class Script:
    """The reranker, the judge and the generator's engine. The generator writes a byte at a time."""

    name = "scripted"
    remembers_prefix = True
    max_draft = 0

    def __init__(self):
        self.finds = r"\d+(?: bar)?"
        self.odds = lambda text: 3.0  # that it answers the question
        self.yes = lambda text: -3.0 if re.search(r"\bnot\b", text) else 3.0
        self.confidence = 0.95  # of a quick answer from an entry that has half of the question's words
        self.on_score = lambda query: None

        self.says = "The Aquila pump runs at 40 bar."  # its answer, or its summary
        self.points_at = None  # by default the sentence that is most like what it says
        self.found = True
        self.confirms = lambda question: True
        self.calculates = []
        self.says_after_calculating = None
        self.plan = {}  # what differs from an English question that is its own search
        self.rewrites = None  # a follow-up, as a text or a function; by default it stands alone
        self.picks = []  # the names of documents
        self.translates = ""
        self.fills = {}  # for each field, a pattern whose group is its value, or a function of the text
        self.surveys = {}  # what differs from a question that a passage answers
        self.queries = ""  # its SQL; with none, it would rather read a table
        self.read_confidence = 0.9
        self.on_step = lambda tokens_written: None  # of the answer
        self.decoders = []
        self.model = self.chat = None

    def doubt_quick_answers(self):
        """So that the generator reads."""
        self.confidence = 0.7

    def score(self, query, passages):
        self.on_score(query)
        wanted = stems(query)
        return [20 * len(wanted & stems(passage)) / max(len(wanted), 1) - 10 for passage in passages]

    def knows(self, word):
        return False

    def assess(self, question, text):
        """An explanation is what has no short answer."""
        match = None if _WANTS_EXPLAINING.match(question) else re.search(self.finds, text)
        return Assessment(self.odds(text), self.odds(text), *((match[0], -0.01) if match else ()))

    def holds_odds(self, question, texts):
        return list(map(self.odds, texts))

    def yes_odds(self, question, texts):
        return list(map(self.yes, texts))

    def start(self, max_length, prefix=(), batched=False, faithful=False):
        self.decoders.append(_Decoder(self, max_length, prefix))
        return self.decoders[-1]

    def lend_core(self):
        return nullcontext()

    @property
    def prompts(self):
        """What each decoder holds after its fixed prefix."""
        return [self.chat.decode(decoder.tokens[decoder.fixed :]) for decoder in self.decoders]

    def next_token(self, instructions, tokens):
        (end,) = self.chat.stop_tokens
        message, *_, reply = self.chat.decode([*tokens]).split("\nassistant\n") if end in tokens else ("", "")
        if not message:
            return end
        reply = tokens[len(tokens) - tokens[::-1].index(end) :][len(self.chat.frame("")[1]) - 1 :]
        if aside := re.search(r"\nuser\n(.*)\nassistant\n.*$", self.chat.decode(tokens)):
            wanted, written = self._aside(aside[1], message), len(reply)
        else:
            wanted, written = self._continuation(instructions, message, reply)
        return [*self.chat.encode(wanted), end][min(written, len(wanted.encode()))]

    def _aside(self, asked, message):
        if asked.endswith("Reply yes or no."):
            return "yes" if self.found and self.confirms(asked) else "no"
        return f'"{self.points_at or self._likeliest(message)}"'

    def _continuation(self, instructions, message, reply):
        """What it wants to write, and how many bytes of that are written."""
        if READING.instructions in instructions:
            return self._reading(message, reply)
        if CALCULATING.instructions in instructions:
            return self._calculating(reply)
        if PLANNING.instructions in instructions:
            text = json.dumps(
                {"language": "English", "task": "fact", "searches": [message]} | self.plan,
                ensure_ascii=False,
            )
        elif FOLLOWING_UP.instructions in instructions:
            text = json.dumps(
                {"question": self._rewritten(message.rpartition("User: ")[2])}, ensure_ascii=False
            )
        elif CHOOSING.instructions in instructions:
            listed = re.findall(r"^(\d+)\. (.*?): ", message, re.MULTILINE)
            text = json.dumps({"documents": [int(n) for n, name in listed if name in self.picks]})
        elif SURVEYING.instructions in instructions:
            text = json.dumps({"wants": "passage", "kind": [], "question": "", "type": "text"} | self.surveys)
        elif writing.CHOOSING.instructions in instructions:
            text = "query" if self.queries else "read"
        elif writing.WRITING.instructions in instructions:
            text = f"{self.queries};"
        elif SUMMARISING.instructions in instructions:
            text = self.says
        else:
            text = json.dumps({"translation": self.translates}, ensure_ascii=False)
        return text, len(reply)

    def _value(self, name, message):
        wanted = self.fills.get(name)
        if callable(wanted):
            return wanted(documents_in(message))
        found = re.search(wanted, documents_in(message)) if isinstance(wanted, str) else None
        return found[1] if found else None

    def _rewritten(self, follow_up):
        return self.rewrites(follow_up) if callable(self.rewrites) else self.rewrites or follow_up

    def _reading(self, message, reply):
        if field := re.search(r'Reply with \{"(.*?)": ', message):
            return f'{{"{field[1]}": {json.dumps(self._value(field[1], message), ensure_ascii=False)}}}', len(
                reply
            )
        if message.endswith("Reply yes or no."):
            return "yes", len(reply)
        self.on_step(len(reply))
        if not self.found:
            return "The document does not say.", len(reply)
        return ("A calculator gives" in message and self.says_after_calculating) or self.says, len(reply)

    def _calculating(self, reply):
        *done, line = self.chat.decode(reply).split("\n")
        is_last = len(done) + 1 >= len(self.calculates)
        wanted = f"{self.calculates[len(done)]} =" if self.calculates else "1 + 1 ="
        return (line + "\n" * (not is_last) if "=" in line else wanted), len(line)

    def _likeliest(self, message):
        lines = documents_in(message).split("\n")
        bodies = [
            re.sub(r"^(?:-|\d+\.) ", "", line)
            for line in lines
            if not line.startswith(("Document:", "Section:"))
        ]
        sentences = [line[start:end] for line in bodies for start, end in spans.sentences(line)]
        return max(sentences, key=lambda sentence: len(stems(sentence) & stems(self.says)))


class ScriptedCalibration(Calibration):
    """Plain rules in place of fitted coefficients, so that fitting again changes no test of behaviour."""

    script: Script

    def probability(self, decision, features):
        if decision in ("read", "table", "field"):
            return self.script.read_confidence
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
    def __init__(self, script, max_length, prefix):
        super().__init__(script.model, max_length, 1024)
        self.tokens += prefix
        self.fixed = len(prefix)
        self.closed = False
        self._script = script
        self._instructions = script.chat.decode(prefix)
        self._vocabulary = read_genai_config(script.model).vocabulary

    def close(self):
        self.closed = True

    def _forward(self, tokens, logit_count):
        logits = np.zeros((logit_count, self._vocabulary), np.float32)
        logits[-1, self._script.next_token(self._instructions, self.tokens[self.fixed :] + tokens)] = _SURE
        return logits


def install(monkeypatch):
    script = Script()

    def engine(loaded, model):
        script.model, script.chat = model, loaded.chat(model)
        return script

    monkeypatch.setattr(LoadedModels, "reranker", lambda loaded, model: script)
    monkeypatch.setattr(LoadedModels, "judge", lambda loaded, model: script)
    for name in ("assess", "holds_odds", "yes_odds"):
        monkeypatch.setattr(WithJudge, name, getattr(script, name))
    monkeypatch.setattr(ScriptedCalibration, "script", script, raising=False)
    for module in (asking, findings):
        monkeypatch.setattr(module, "load_calibration", lambda *key: ScriptedCalibration())
    monkeypatch.setattr(LoadedModels, "engine", engine)
    monkeypatch.setattr(LoadedModels, "has_engine", lambda loaded, model: script.model is not None)
    return script
