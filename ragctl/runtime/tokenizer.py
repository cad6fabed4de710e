"""Text to token ids, the same on tokenizers 0.23 and 1.0. Control tokens in a user's text stay text."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import tokenizers

from ragctl.models import Model, damaged

TOKENIZER_FILE = "tokenizer.json"
_COMPILES = hasattr(tokenizers.Tokenizer, "compile")  # 1.0 split encoding off into a compiled object
_MARKUP = re.compile(r"<\S+>|\[\S+\]")
_SURROGATE = re.compile("[\ud800-\udfff]")


class TextTokenizer:
    """A model's tokenizer, without the padding and truncation that its file may ask for."""

    def __init__(self, model: Model) -> None:
        self._folder = model.path
        self._plain = self._load()
        self._as_text: dict[str, bool] = {"encode_special_tokens": True} if _COMPILES else {}
        if not _COMPILES:
            self._plain.encode_special_tokens = True
        added = self._plain.added_tokens if _COMPILES else self._plain.get_added_tokens_decoder()
        # The unknown token is how a vocabulary says that it lacks a character, so it must pass.
        self._controls: dict[int, str] = {
            token_id: token.content
            for token_id, token in added.items()
            if _MARKUP.fullmatch(token.content) and token.content.lower() not in ("[unk]", "<unk>")
        }

    def encode(self, text: str) -> list[int]:
        return self._spell_out_controls(self._encode(_SURROGATE.sub("\ufffd", text)))

    def encode_many(self, texts: Sequence[str]) -> list[list[int]]:
        clean = [text if text.isascii() else _SURROGATE.sub("\ufffd", text) for text in texts]
        encodings = self._plain.encode_batch(clean, add_special_tokens=False, **self._as_text)
        return [self._spell_out_controls(encoding.ids) for encoding in encodings]

    def encode_markup(self, markup: str) -> list[int]:
        """For a template's own text only: control tokens become their ids."""
        return list(self._for_markup.encode(markup, add_special_tokens=False).ids)

    def adds_space_after(self, token_id: int) -> bool:
        """Some tokenizers take what follows a control token for a new text, and open it with a space."""
        control = self._controls.get(token_id)
        return control is not None and self.encode_markup(f"{control}a")[1:] == self.encode("a")

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._plain.decode(list(ids), skip_special_tokens=True))

    def token_id(self, token: str) -> int | None:
        token_id: int | None = self._plain.token_to_id(token)
        return token_id

    @cached_property
    def pair_frame(self) -> tuple[list[int], list[int], list[int]]:
        """An encoder's tokens before, between and after two texts: [CLS], [SEP] and [SEP] for BERT."""
        ids = list(self._plain.encode("", "").ids if not _COMPILES else self._plain.encode(("", "")).ids)
        return ids[:1], ids[1:-1], ids[-1:]

    @cached_property
    def _for_markup(self) -> Any:
        # In 0.23 the choice is a field of the tokenizer, and flipping it would race with other threads.
        return self._plain if _COMPILES else self._load()

    def _load(self) -> Any:
        try:
            tokenizer: Any = tokenizers.Tokenizer.from_file(str(self._folder / TOKENIZER_FILE))
            if _COMPILES:
                tokenizer.padding = tokenizer.truncation = None
                return tokenizer.compile()
        except Exception as error:  # 0.23 raises bare Exception
            raise damaged(self._folder, f"{TOKENIZER_FILE} does not load ({error})") from error
        tokenizer.no_padding()
        tokenizer.no_truncation()
        return tokenizer

    def _encode(self, text: str) -> list[int]:
        ids: list[int] = self._plain.encode(text, add_special_tokens=False, **self._as_text).ids
        return ids

    def _spell_out_controls(self, ids: list[int]) -> list[int]:
        """Catch what the library lets through: Unigram's `</s>`, and markup not flagged special."""
        if self._controls.keys().isdisjoint(ids):
            return ids
        spelled = []
        for token_id in ids:
            text = self._controls.get(token_id)
            spelled += self._encode(text[0]) + self._encode(text[1:]) if text else [token_id]
        return spelled


class EmbedderTokens:
    """Measures text in an embedder's tokens, without loading the embedder."""

    def __init__(self, model: Model) -> None:
        self._tokenizer = TextTokenizer(model)
        first, _, last = self._tokenizer.pair_frame
        prefix = self._tokenizer.encode(model.manifest.document_prefix)
        self.limit = model.manifest.max_tokens - len(first) - len(prefix) - len(last)

    def count(self, texts: Sequence[str]) -> list[int]:
        return [len(ids) for ids in self._tokenizer.encode_many(texts)]
