"""Whether a word is one of a language's own. Each dictionary takes a moment to load, so ask only in doubt."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spellchecker import SpellChecker

_OTHER_LANGUAGES = ("fr", "it", "de", "es")
# The English one is American.
_BRITISH = {r"(?<=[iy])s(?=e|ing|ation)": "z", r"(?<=o)u(?=r)": "", r"re(?=s?$)": "er"}


def is_english(word: str) -> bool:
    forms = word, *(re.sub(british, american, word) for british, american in _BRITISH.items())
    return any(form in _dictionary("en") for form in forms)


def is_of_another_language(word: str) -> bool:
    return any(word in _dictionary(language) for language in _OTHER_LANGUAGES)


@cache
def _dictionary(language: str) -> "SpellChecker":
    from spellchecker import SpellChecker

    return SpellChecker(language=language)
