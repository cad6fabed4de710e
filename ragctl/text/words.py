"""The words that keyword search and the answer checks compare."""

import re
import unicodedata
from functools import lru_cache

from Stemmer import Stemmer

# Thai, kana, Han and Hangul: scripts that do not put a space after every word.
_UNSPACED = r"\u0e01-\u0e4e\u3005\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile("[\u0300-\u036f]")

_SEPARATOR = re.compile(r"[-‐‑–_./]")
# Letters and digits with a hyphen or the like between them: KT-4471, 10-AB-7.
_SEPARATED_CODE = re.compile(
    r"\b(?=[\w‐‑–./-]{0,24}\d)(?=[\w‐‑–./-]{0,24}[A-Za-z])[A-Za-z\d]{1,12}(?:[-‐‑–_./][A-Za-z\d]{1,12}){1,4}\b"
)
# Words run together: ServerAliveCountMax, TCPKeepAlive, KT4471.
_COMPOUND = re.compile(
    r"\b(?=[A-Za-z\d]{0,40}?(?:[a-z][A-Z]|[A-Z]{2}[a-z]{2}|[A-Za-z]\d\d))[A-Za-z\d]{4,48}\b"
)
_COMPOUND_PART = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])|\d{2,}")
_PLAIN_LETTERS = str.maketrans(
    {
        "ß": "ss",
        "ä": "ae",
        "ö": "oe",
        "ü": "ue",
        "æ": "ae",
        "œ": "oe",
        "ø": "oe",
        "å": "aa",
        "ł": "l",
        "đ": "d",
    }
)
# Letters with several accents, as in Vietnamese, which FTS5's `remove_diacritics 1` leaves as they are.
_STACKED_ACCENTS = {
    code: parts[0]
    for code in (*range(0x1A0, 0x234), *range(0x1E00, 0x1F00))
    if len(parts := unicodedata.normalize("NFD", chr(code))) > 2 or parts[1:] == "\u031b"
}

STOP_WORDS = frozenset(
    """a about also am an and any are as at be because been being but by can could did do does for from had has
    have he her him his how i if in into is it its me my of on or our s she should so such t than that the their
    them then there these they this those to was we were what when where which while who whom whose why will
    with would you your""".split()  # noqa: SIM905
)


def searchable(text: str, *, run_ends: bool = True) -> str:
    """`text` in one Unicode form, with unspaced scripts cut into overlapping pairs of characters.

    A run's last character also stands alone, so that every character starts some term.
    """
    if text.isascii():
        return text

    def pairs(match: re.Match[str]) -> str:
        run = match[0]
        count = len(run) if run_ends else max(len(run) - 1, 1)
        return f" {' '.join(run[i : i + 2] for i in range(count))} "

    return _UNSPACED_RUN.sub(pairs, unicodedata.normalize("NFKC", text))


def other_spellings(text: str) -> list[str]:
    """How else people type the words of `text`: KT-4471 as kt4471, MaxTries as max tries, Straße as strasse."""
    unusual = " ".join(token for token in text.split() if not (token.isalpha() and token[1:].islower()))
    found = [_SEPARATOR.sub("", code) for code in _SEPARATED_CODE.findall(unusual)]
    for compound in _COMPOUND.findall(unusual):
        found += _COMPOUND_PART.findall(compound)
    if not text.isascii():
        composed = unicodedata.normalize("NFC", text).lower()
        found += (
            plain
            for letters in (_PLAIN_LETTERS, _STACKED_ACCENTS)
            for word in _WORD.findall(composed)
            if (plain := word.translate(letters)) != word
        )
    return [word.lower() for word in found]


def index_terms(text: str) -> str:
    """What the keyword index is given for `text`."""
    return " ".join([searchable(text), *other_spellings(text)])


def is_unspaced(word: str) -> bool:
    return _UNSPACED_RUN.match(word) is not None


def all_words(text: str) -> list[str]:
    return _WORD.findall(searchable(text, run_ends=False).lower())


def content_words(text: str) -> list[str]:
    return [word for word in all_words(text) if word not in STOP_WORDS]


def stems(text: str) -> set[str]:
    """Content words as keyword search stems them, for judging how far two texts overlap."""
    return set(map(_stem, content_words(text)))


@lru_cache(maxsize=1 << 15)
def _stem(word: str) -> str:
    unaccented = _ACCENT.sub("", unicodedata.normalize("NFD", word))
    # FTS5 leaves the shortest words alone, so "ms" is not "m". Threads may not share a Stemmer.
    return str(Stemmer("porter").stemWord(unaccented)) if len(unaccented) > 2 else unaccented
