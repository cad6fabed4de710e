"""Versions of a document, successive minutes and the mails of a thread: which is meant, and which disagree."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ragctl.answer.evidence.gather import Candidate, Gatherer
from ragctl.contract.passages import Passage
from ragctl.contract.paths import pure_path
from ragctl.text.dates import MONTH_NAMES, date_in, month_named

_MAX_RIVALS = 3
_RIVAL_SHARE = 0.25  # of the best entry's probability; a correction seldom repeats the words of the question
_NUMBERED = r"(?:v|ver|version|rev|revision|issue|edition)[ ._-]?(\d+(?:\.\d+)*)"
_SUPERSEDED = "old|archived?|previous|superseded|obsolete|backup|draft"
# What tells one version's name from another's.
_MARK = re.compile(
    rf"""(?<![^\W_])(?:
        {_NUMBERED} | {_SUPERSEDED} | new|final|latest|current|updated|revised|copy | re|fwd?|aw|wg
        | (?:19|20)\d\d(?:[-_.]?[01]\d(?:[-_.]?[0-3]\d)?)? | q[1-4]
        | (?:[0-3]?\d(?:st|nd|rd|th)?[ ._-])?(?:{MONTH_NAMES})(?:[ ._-][0-3]?\d(?!\d))?
    )(?![^\W_]) | \(\d\)""",
    re.IGNORECASE | re.VERBOSE,
)
_VERSION = re.compile(rf"(?<![^\W_]){_NUMBERED}", re.IGNORECASE)
_IS_SUPERSEDED = re.compile(rf"(?<![^\W_])(?:{_SUPERSEDED})(?![^\W_])", re.IGNORECASE)
_MONTH = re.compile(rf"\b(?!may (?:i|we)\b|may be\b)(?:{MONTH_NAMES})\b", re.IGNORECASE)
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


class Settled(NamedTuple):
    best: Candidate
    others: list[Candidate]  # other versions that answer the question too


def settle(gatherer: Gatherer, best: Candidate, candidates: Sequence[Candidate]) -> Settled:
    """The newest version that answers the question wins, unless the question names a date."""
    rivals: dict[tuple[str, str | None], Candidate] = {}
    for candidate in candidates:
        if are_versions(best.passage, candidate.passage):
            rivals.setdefault((candidate.passage.path, candidate.passage.date), candidate)

    def precedence(candidate: Candidate) -> tuple[object, ...]:
        return _is_named(gatherer.question.text, candidate.passage), *age(candidate.passage)

    def answers_too(rival: Candidate) -> bool:
        same_section = (
            rival.passage.chunk.heading == best.passage.chunk.heading and not rival.features["refused"]
        )
        return same_section or rival.probability >= _RIVAL_SHARE * best.probability

    foremost = sorted(rivals.values(), key=precedence, reverse=True)[:1]
    read = [*foremost, *(rival for rival in rivals.values() if rival not in foremost)][:_MAX_RIVALS]
    answering = filter(answers_too, map(gatherer.judged, read))
    winner, *others = sorted([best, *answering], key=precedence, reverse=True)
    return Settled(winner, others)


def of_the_version_named(question: str, hits: Sequence[Passage]) -> list[Passage]:
    """Less the other versions of any document whose date or number the question gives, if it gives just one."""
    marks = [set(mark.findall(question.lower())) for mark in (_MONTH, _YEAR, _VERSION)]
    named = [hit for hit in hits if _is_named(question, hit)] if max(map(len, marks)) == 1 else []
    return [hit for hit in hits if hit in named or not any(are_versions(hit, other) for other in named)]


def are_versions(one: Passage, other: Passage) -> bool:
    """By their paths, less dates and the like; or by their titles, if their authors dated both."""
    if (one.path, one.date) == (other.path, other.date):
        return False
    if one.path != other.path and unmarked(_stem(one.path)) == unmarked(_stem(other.path)):
        return True
    dated = one.dated_by_author and other.dated_by_author and one.date != other.date
    marked = any(_MARK.search(title_of(passage)) for passage in (one, other))
    return dated and marked and unmarked(title_of(one)) == unmarked(title_of(other)) != []


def speaks_of(one: Passage, other: Passage) -> bool:
    """Whether its title has another document's whole title within it, as an amendment's has."""
    own, theirs = (" ".join(unmarked(title_of(passage))) for passage in (one, other))
    return one.path != other.path and " " in theirs and own != theirs and f" {theirs} " in f" {own} "


def _is_named(question: str, passage: Passage) -> bool:
    """Whether the question gives this version's date or number."""
    if version := _VERSION.search(question):
        return version[1] in _VERSION.findall(f"{pure_path(passage.path).name} {title_of(passage)}")
    if not (passage.dated_by_author and passage.date):
        return False
    if date := date_in(question):
        return passage.date.startswith(date) or date.startswith(passage.date)
    return any(month_named(month) == int(passage.date[5:7] or 0) for month in _MONTH.findall(question))


def age(passage: Passage) -> tuple[object, ...]:
    """Greater for the newer. What the author says counts for more than the file's time, which a copy resets."""
    path = pure_path(passage.path)
    numbers = _VERSION.findall(f"{path.name} {title_of(passage)}")
    version = [int(part) for part in numbers[0].split(".")] if numbers else []
    is_current = not _IS_SUPERSEDED.search(f"{path.parent.name} {path.name}")
    return is_current, passage.date if passage.dated_by_author else "", version, passage.date


def title_of(passage: Passage) -> str:
    chunk = passage.chunk
    first = chunk.text[: chunk.titles[0].end] if chunk.titles else ""
    return chunk.context.partition(" > ")[0] or first


def file_name(passage: Passage) -> str:
    return pure_path(passage.path).name.encode(errors="replace").decode()


def _stem(path: str) -> str:
    return str(pure_path(path).with_suffix(""))


def unmarked(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", _MARK.sub(" ", name).lower())
