"""Corrects a mistyped word to one that the index has. Valid words, identifiers, names and quotes are left alone."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from string import ascii_lowercase

from ragctl.text.dictionary import is_english, is_of_another_language
from ragctl.text.words import STOP_WORDS, all_words

# A shorter word is one slip away from too many others.
_CORRECTABLE = re.compile(
    r"""["“`][^"”`]*["”`]|(?P<word>(?:^[A-Z]|(?<![^\s(])[a-z])[a-z]{4,24})(?=[?!,;:.)]*(?:\s|$))"""
)
_MAX_WORDS = 32
_SAMPLED_CHUNKS = 40

Sample = Callable[[Sequence[str], int], list[str]]  # the text of some chunks that have any of these words


def correct(text: str, sample: Sample, is_word: Callable[[str], bool]) -> tuple[str, dict[str, str]]:
    """The text as it was meant, and what was changed. What `is_word` accepts is merely absent, not mistyped."""
    typed = list(dict.fromkeys(match["word"] for match in _CORRECTABLE.finditer(text) if match["word"]))
    corrections = {}
    for word in typed[:_MAX_WORDS]:
        lower = word.lower()
        if lower not in STOP_WORDS and not is_word(lower) and not sample([lower], 1):
            near = _one_slip_from(lower)
            seen = [w for chunk in sample(sorted(near), _SAMPLED_CHUNKS) for w in all_words(chunk)]
            found = Counter(w for w in seen if w in near)
            if not found and not is_word(lower[:-1]):  # rows say "Monitor", and a question "moniters"
                found = Counter(f"{w}s" for w in seen if f"{w}s" in near)
            if found and not _is_in_a_dictionary(lower, text):
                corrections[word] = max(sorted(found), key=found.__getitem__)
    return _CORRECTABLE.sub(lambda match: corrections.get(match[0], match[0]), text), corrections


def _is_in_a_dictionary(word: str, text: str) -> bool:
    """Other languages count only if the rest of the text is not plainly English."""
    if is_english(word):
        return True
    others = [other for other in all_words(text) if other != word]
    return sum(map(is_english, others)) <= len(others) * 3 / 4 and is_of_another_language(word)


def _one_slip_from(word: str) -> set[str]:
    """A letter dropped, added, changed or swapped with the next. People rarely miss the first."""
    near = set()
    for at in range(1, len(word) + 1):
        head, tail = word[:at], word[at:]
        near |= {head + tail[1:], head + tail[1:2] + tail[:1] + tail[2:]}
        near |= {head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])}
    return near - {word}
