"""What a reader would call an answer: right, wrong, buried in too many words, or declined."""

import re
import unicodedata
from collections.abc import Iterable
from enum import StrEnum

from ragctl.bench.datasets import Question

SHORT_KINDS = frozenset({"short", "fact", "table", "aggregate"})
_MOST_WORDS = dict.fromkeys(SHORT_KINDS, 40) | {"yesno": 60}
_MOST_WORDS_OTHERWISE = 120
_ARTICLES = frozenset({"a", "an", "the"})
_GLUE_WORDS = "of to in on at for and or is are was were be by it its as with that this you your can"
_GLUE = frozenset(_GLUE_WORDS.split())
_TERM = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3})")


class Verdict(StrEnum):
    RIGHT = "right"
    BURIED = "buried"
    WRONG = "wrong"
    DECLINED = "declined"
    RIGHTLY_DECLINED = "rightly declined"


def verdict(question: Question, answer: str | None) -> Verdict:
    if not answer:
        return Verdict.RIGHTLY_DECLINED if question.unanswerable else Verdict.DECLINED
    if not says_it(question, answer):
        return Verdict.WRONG
    is_brief = len(answer.split()) <= _MOST_WORDS.get(question.kind, _MOST_WORDS_OTHERWISE)
    return Verdict.RIGHT if is_brief else Verdict.BURIED


def says_it(question: Question, text: str) -> bool:
    """Whether `text` has what the question's labels ask for."""
    if question.must:
        line = " ".join(text.split())
        labels = [(pattern, True) for pattern in question.must] + [
            (pattern, False) for pattern in question.must_not
        ]
        return all(bool(re.search(pattern, line, re.IGNORECASE)) == wanted for pattern, wanted in labels)
    said = _terms(text)
    for reference in [] if question.unanswerable else map(_terms, question.answers):
        if question.kind == "yesno":
            return said[:1] == reference
        if question.kind == "long":  # half of what the reference adds to the question
            news = set(reference) - _GLUE - set(_terms(question.text))
            if news and 2 * len(news.intersection(said)) >= len(news):
                return True
        elif any(said[at : at + len(reference)] == reference for at in range(len(said))):
            return True
    return False


def shares(judged: Iterable[tuple[Question, Verdict]]) -> dict[str, list[float]]:
    """For each measure, a 0 or 1 for each question that it counts: the answerable, the others, and all."""
    counted: dict[str, list[float]] = {"right": [], "declined": [], "wrong": []}
    for question, found in judged:
        success = found in (Verdict.RIGHT, Verdict.RIGHTLY_DECLINED)
        counted["declined" if question.unanswerable else "right"].append(float(success))
        counted["wrong"].append(float(found is Verdict.WRONG))
    return counted


def _terms(text: str) -> list[str]:
    plain = _THOUSANDS.sub("", unicodedata.normalize("NFKC", text).lower())
    return [term for term in _TERM.findall(plain) if term not in _ARTICLES]
