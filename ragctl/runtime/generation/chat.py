"""A generator's tokenizer and chat template. Only the template itself can produce control tokens."""

import json
import re
from collections.abc import Callable, Sequence
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from ragctl.models import Model, damaged
from ragctl.runtime.generation.genai_config import read_genai_config
from ragctl.runtime.tokenizer import TextTokenizer

if TYPE_CHECKING:
    from ragctl.runtime.generation.grammar import Vocabulary

CHAT_FILES = ("tokenizer_config.json", "chat_template.jinja")

# The template is rendered around these private-use characters, and then cut where they landed.
_SYSTEM, _USER, _ANSWER = "\ue000", "\ue001", "\ue002"
_NEXT, _DOCUMENT = "\ue004", "\ue005"
_BEFORE = "\ue003"  # stands for earlier text, and merges with nothing
# Some templates print the date. A moving one would change the prefix, and so the answers, every day.
_TEMPLATE_DATE = date(2025, 1, 1)
_CONTROLS = {"length": "short"}  # Granite's; other templates ignore them


class Frame(NamedTuple):
    """The tokens around the documents and the user's message."""

    opening: list[int]
    between: list[int]
    closing: list[int]  # up to where the answer starts


class ChatTokenizer:
    def __init__(self, model: Model) -> None:
        self.context_length = model.manifest.max_tokens
        self._model = model
        self._tokenizer = tokenizer = TextTokenizer(model)
        # SentencePiece opens every text with a space, which has no place in the midst of a prompt.
        self._adds_space = tokenizer.decode(2 * tokenizer.encode("a")) == "a a"
        try:
            self._template, self._named_tokens = _read_template(model)
            self._with_system = self._layout_with_system()
            self._without_system = self._render(("user", _USER))
            self._without_system.index(_USER)
            turn_end = self._turn_end()
            two_turns = self._render(("user", _USER), ("assistant", _ANSWER), ("user", _NEXT))
            _, self._to_answer, self._to_user, _ = re.split(f"[{_USER}{_ANSWER}{_NEXT}]", two_turns)
        except (OSError, ValueError, LookupError, TypeError, TemplateError) as error:
            raise damaged(model.path, f"its chat template fails ({error})") from error
        named_end = self._tokenizer.token_id(self._named_tokens.get("eos_token", ""))
        ends = {*read_genai_config(model).end_tokens, named_end, turn_end}
        self.stop_tokens = frozenset(token for token in ends if token is not None)

    def encode(self, text: str, after: Sequence[int] = ()) -> list[int]:
        """As a piece of a prompt. `after` matters only if it may end with a control token."""
        if self._adds_space and after and self._tokenizer.adds_space_after(after[-1]):
            return self._tokenizer.encode(text)
        return self._continuing(self._tokenizer.encode, text)

    def decode(self, ids: Sequence[int]) -> str:
        return self._tokenizer.decode(ids)

    def frame(self, system: str, earlier: Sequence[tuple[str, str]] = ()) -> tuple[list[int], list[int]]:
        """The tokens before the user's message, and those after it up to where the answer starts.

        `earlier` has the messages before it, each with its answer.
        """
        before, after = (self._with_system if system else self._without_system).split(_USER, 1)
        opening, _, closing = before.partition(_SYSTEM)
        markup = self._tokenizer.encode_markup
        tokens = markup(opening)
        tokens += self.encode(system, after=tokens) + self._continuing(markup, closing)
        for message, answer in earlier:
            tokens += self.encode(message, after=tokens) + self._continuing(markup, self._to_answer)
            tokens += self.encode(answer, after=tokens) + self.next_turn
        return tokens, self._continuing(markup, after)

    def frame_with_documents(self, system: str) -> Frame:
        """A model that was trained with a place for documents reads better there. Others get them in the message."""
        documents = [{"doc_id": "1", "title": "", "text": _DOCUMENT}]
        try:
            layout = self._render(
                ("system", _SYSTEM), ("user", _USER), documents=documents, controls=_CONTROLS
            )
        except TemplateError:
            layout = ""
        if re.findall(marks := f"[{_SYSTEM}{_DOCUMENT}{_USER}]", layout) != [_SYSTEM, _DOCUMENT, _USER]:
            opening, closing = self.frame(system)
            return Frame(opening, self.encode("\n"), closing)
        markup, (first, *later) = self._tokenizer.encode_markup, re.split(marks, layout)
        to_documents, between, closing = (self._continuing(markup, piece) for piece in later)
        opening = markup(first)
        return Frame(opening + self.encode(system, after=opening) + to_documents, between, closing)

    @property
    def next_turn(self) -> list[int]:
        """The tokens between an answer and the user's next message."""
        return self._continuing(self._tokenizer.encode_markup, self._to_user)

    @cached_property
    def vocabulary(self) -> "Vocabulary":
        """For writing under a grammar."""
        from ragctl.runtime.generation.grammar import Vocabulary

        return Vocabulary(self._model, self.stop_tokens)

    def _continuing(self, encode: Callable[[str], list[int]], text: str) -> list[int]:
        return encode(_BEFORE + text)[len(encode(_BEFORE)) :] if self._adds_space else encode(text)

    def _layout_with_system(self) -> str:
        try:
            layout = self._render(("system", _SYSTEM), ("user", _USER))
        except TemplateError:
            layout = ""
        if 0 <= layout.find(_SYSTEM) < layout.find(_USER):
            return layout
        return self._render(("user", f"{_SYSTEM}\n\n{_USER}"))  # the template refuses or drops the role

    def _turn_end(self) -> int | None:
        """The control token that closes an answer. Some checkpoints leave it out of their end tokens."""
        rendered = self._render(("user", _USER), ("assistant", _ANSWER), prompt=False)
        closing = re.match(r"\s*(<[^\s>]+>)", rendered.partition(_ANSWER)[2])
        return self._tokenizer.token_id(closing[1]) if closing else None

    def _render(self, *turns: tuple[str, str], prompt: bool = True, **extras: object) -> str:
        messages = [{"role": role, "content": content} for role, content in turns]
        fixed = {"add_generation_prompt": prompt, "enable_thinking": False, **self._named_tokens}
        return str(self._template.render(messages=messages, **fixed, **extras))


def _read_template(model: Model) -> tuple[Any, dict[str, str]]:
    config_path, template_path = (model.path / name for name in CHAT_FILES)
    config = json.loads(config_path.read_bytes()) if config_path.is_file() else {}
    source = template_path.read_text("utf-8") if template_path.is_file() else config["chat_template"]
    if isinstance(source, list):
        source = {variant["name"]: variant["template"] for variant in source}["default"]
    named_tokens = {
        key: value["content"] if isinstance(value, dict) else value
        for key, value in config.items()
        if key.endswith("_token") and isinstance(value, str | dict)
    }
    sandbox = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    helpers = {"raise_exception": _raise_exception, "strftime_now": _TEMPLATE_DATE.strftime}
    # `generation` tags mark text for training losses, and mean nothing here.
    source = re.sub(r"(\{%-?\s*(?:end)?)generation(\s*-?%\})", r"\1with\2", source)
    return sandbox.from_string(source, helpers), named_tokens


def _raise_exception(message: str) -> NoReturn:
    raise TemplateError(message)
