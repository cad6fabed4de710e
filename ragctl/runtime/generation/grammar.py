"""Holds a generator to a grammar, by llguidance: which tokens may come next, and which must."""

import json
from collections.abc import Collection, Mapping
from typing import Any, NewType

import numpy as np
from llguidance import LLMatcher, LLTokenizer
from numpy.typing import NDArray

from ragctl.models import Model, damaged
from ragctl.runtime.generation.genai_config import read_genai_config
from ragctl.runtime.tokenizer import TOKENIZER_FILE

Grammar = NewType("Grammar", str)

# With its white space fixed, all of an object but its values is forced, and costs no decoding steps.
_ONE_LINE: Any = {"item_separator": ", ", "key_separator": ": ", "whitespace_flexible": False}


def of_schema(schema: Mapping[str, Any]) -> Grammar:
    return Grammar(LLMatcher.grammar_from_json_schema(dict(schema), overrides=_ONE_LINE))


def of_pattern(regex: str) -> Grammar:
    return Grammar(LLMatcher.grammar_from_regex(regex))


def of_lark(rules: str) -> Grammar:
    return Grammar(LLMatcher.grammar_from_lark(rules))


def of_choice(texts: Collection[str]) -> Grammar:
    literals = " | ".join(json.dumps(text, ensure_ascii=False) for text in texts)
    return of_lark(f"start: TEXT\nTEXT: {literals}")


class GrammarError(ValueError):
    """It allows nothing more, or is past llguidance's limits."""


class Vocabulary:
    def __init__(self, model: Model, stop_tokens: Collection[int]) -> None:
        size = read_genai_config(model).vocabulary
        try:
            source = (model.path / TOKENIZER_FILE).read_text("utf-8")
            self.tokenizer = LLTokenizer(source, n_vocab=size, eos_token=min(stop_tokens), slices=[])
        except (OSError, ValueError) as error:
            raise damaged(model.path, f"{TOKENIZER_FILE} cannot follow a grammar ({error})") from error


class Constraint:
    """One text's progress through a grammar."""

    def __init__(self, vocabulary: Vocabulary, grammar: Grammar) -> None:
        self._matcher = LLMatcher(vocabulary.tokenizer, grammar, log_level=0)
        self._require_sound()

    @property
    def is_over(self) -> bool:
        return self._matcher.is_stopped()

    def allowed(self) -> NDArray[np.bool_]:
        return np.frombuffer(self._matcher.compute_logit_bias(), np.uint8) > 0

    def forced(self) -> list[int]:
        return self._matcher.compute_ff_tokens()

    def accept(self, token: int) -> None:
        self._matcher.consume_token(token)
        self._require_sound()

    def _require_sound(self) -> None:
        if self._matcher.is_error():
            raise GrammarError(self._matcher.get_error())
