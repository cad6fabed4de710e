"""Finds the parts of a question by its wording. In doubt, a question is left whole."""

import re
from collections.abc import Callable
from typing import NamedTuple

from ragctl.text.words import content_words

_WH = r"(?:who|what|which|when|where|why|how)\b"
_PRONOUN = r"(?:i|we|you|he|she|it|they|there|this|these)\b"
_MODAL = r"(?:do|does|did|can|could|should|must|may|will|would)\b"
_BE = r"(?:is|are|was|were|am|has|have)\b"
# "And is it heavy" asks again, where "and is the heaviest" goes on describing.
_ASKS_AGAIN = rf"{_WH}|{_BE} {_PRONOUN}|{_MODAL} (?:{_PRONOUN}|(?:the|my|our)\b)"
_DESCRIBE = (
    r"(?:(?:please|briefly|can you|could you) )*(?:describe|explain|outline|discuss|instruct|summari[sz]e(?=.* its )"
    r"|tell (?:me|us)(?: about)?|give(?: me| us)?(?: an overview of)?|write about)"
)
_ASKS = re.compile(rf"(?:^|[.,:;] )\W*(?:(?:\w+ )?{_WH}|{_MODAL}|{_BE}|{_DESCRIBE})", re.IGNORECASE)
_BREAK = re.compile(
    rf"(?:(?:[,;]? and|, also|;) (?:also,? )?(?={_ASKS_AGAIN})|, (?={_WH}.*\band {_WH})"
    rf"|(?<=\?) (?:and |also,? )*(?={_WH}|{_MODAL}|{_BE}))",
    re.IGNORECASE,
)
# What follows "and" then belongs to the same clause: "does it log who came and what they took".
_UNFINISHED = re.compile(
    r"\bbetween\b(?!.* and )|\b(?:shows?|says?|logs?|records?|know|see|check|tell|about|on) (?:who|what|wh\w+|how)\b",
    re.IGNORECASE,
)
# "When and where was it built" and "who built it, and in which year" are each one question.
_FRAGMENT = re.compile(r"^\W*(?:\w+|(?:which|what|how) \w+)\W*$|\b(?:how|what) about\b", re.IGNORECASE)
_LEAD_IN = re.compile(rf"^{_DESCRIBE} (?={_WH})", re.IGNORECASE)
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”|`[^`]*`')
_SUBJECT_FIRST = re.compile(
    rf"{_DESCRIBE} (?P<subject>.+?)(?::| [-–—]|,? (?:including|covering|in terms of)|,(?= its | their )"
    r"|(?= and (?:its|their) )) (?P<aspects>.+)",
    re.IGNORECASE,
)
_ASPECTS_FIRST = re.compile(
    rf"(?:{_DESCRIBE}|what(?:['’]s| is| are| was| were)) the (?P<aspects>[\w, -]+?) (?P<link>of|for) (?P<subject>.+)",
    re.IGNORECASE,
)
_SEPARATOR = re.compile(r"[,;] (?:and )?| and ", re.IGNORECASE)
_DETERMINER = re.compile(r"^(?:and )?(?:its|their|his|her|the) ", re.IGNORECASE)
_NOT_AN_ASPECT = re.compile(rf"\b(?:between|both|in|on|at|to|with|by|that|{_WH}|{_BE})\b", re.IGNORECASE)
_ASPECT_WORDS = 3


class Part(NamedTuple):
    name: str  # as the question has it
    question: str
    is_aspect: bool = False  # one of a list, such as "history"; otherwise it may lean on the parts before it

    @property
    def label(self) -> str:
        """What its answer opens with."""
        return f"{self.name[0].upper()}{self.name[1:]}: " if self.is_aspect else ""


def split(question: str, is_written: Callable[[str], bool]) -> list[Part]:
    """None, or two or more. `is_written` says whether the documents have a phrase, such as "health and safety"."""
    text = " ".join(question.split())
    readings = _listed(text.rstrip("?.! "), is_written), _clauses(text)
    return next((parts for parts in readings if len(parts) > 1), [])


def _listed(text: str, is_written: Callable[[str], bool]) -> list[Part]:
    if match := _SUBJECT_FIRST.fullmatch(text):
        subject, aspects = match["subject"], _items(match["aspects"], is_written)
        opening = [Part(subject, f"What is {subject}?")] * match["aspects"].startswith("and ")
        return opening + [_aspect(aspect, "of", subject) for aspect in aspects]
    if (match := _ASPECTS_FIRST.fullmatch(text)) and not _BREAK.search(text):
        aspects = _items(match["aspects"], is_written)
        if all(len(a.split()) <= _ASPECT_WORDS and not _NOT_AN_ASPECT.search(a) for a in aspects):
            return [_aspect(aspect, match["link"], match["subject"]) for aspect in aspects]
    return []


def _items(listed: str, is_written: Callable[[str], bool]) -> list[str]:
    def is_one_thing(separator: re.Match[str]) -> bool:
        before, after = listed[: separator.start()], listed[separator.end() :]
        if separator[0] != " and " or _DETERMINER.match(after) or re.match(_WH, after):
            return False
        if "," in before and not _SEPARATOR.search(after):  # the "and" that closes a list
            return False
        return is_written(f"{before.rpartition(' ')[2]} and {after.partition(' ')[0].rstrip(',;')}")

    cuts = [separator for separator in _SEPARATOR.finditer(listed) if not is_one_thing(separator)]
    return [_DETERMINER.sub("", item) for item in _between(listed, cuts) if content_words(item)]


def _aspect(name: str, link: str, subject: str) -> Part:
    if re.match(_WH, name, re.IGNORECASE):
        question, replaced = re.subn(r"\b(?:it|they|them|he|she)\b", lambda _: subject, name, count=1)
        return Part(name, f"{question}?" if replaced else f"{subject}: {name}?", is_aspect=True)
    verb = "are" if re.search(r"[^sui]s$", name) else "is"
    return Part(name, f"What {verb} the {name} {link} {subject}?", is_aspect=True)


def _clauses(text: str) -> list[Part]:
    text = _LEAD_IN.sub("", text)
    masked = _QUOTED.sub(lambda quote: "x" * len(quote[0]), text)
    cuts, start = [], 0
    for cut in _BREAK.finditer(masked):
        clause, rest = masked[start : cut.start()], _BREAK.split(masked[cut.end() :])[0]
        if (
            not any(map(_FRAGMENT.search, (clause, rest)))
            and content_words(clause)
            and _ASKS.search(clause)
            and not _UNFINISHED.search(clause)
        ):
            cuts.append(cut)
            start = cut.end()
    clauses = (clause.rstrip("?.! ") for clause in _between(text, cuts))
    return [Part(clause, f"{clause}?") for clause in clauses]


def _between(text: str, cuts: list[re.Match[str]]) -> list[str]:
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]
