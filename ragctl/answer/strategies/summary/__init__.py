"""A summary of the document, thread or section that the question names."""

import re
from collections.abc import Sequence
from itertools import product

from ragctl.answer.decision import Decision
from ragctl.answer.documents.naming import Match, Name, file_name, foremost, is_mail, matches, newness
from ragctl.answer.documents.points import Point, points_of
from ragctl.answer.evidence.gather import Candidate, Gatherer
from ragctl.answer.evidence.versions import are_versions
from ragctl.answer.strategies.summary.digest import WORDS, Source, digest
from ragctl.answer.strategies.summary.request import Wanted, wanted_by
from ragctl.answer.strategies.summary.salience import DECISION
from ragctl.contract.passages import Passage
from ragctl.text.words import stems

_MAX_DOCUMENTS = 20
_MAX_SECTION_ENTRIES = 200
# How sure it is that the right document is summed up. Neither is fitted.
_NAMED, _INFERRED = 0.9, 0.7
_SEVERAL = re.compile(r"\b(?:all|both|meetings|reports|policies|documents|files)\b", re.IGNORECASE)


def decide(gatherer: Gatherer, candidates: Sequence[Candidate]) -> Decision | None:
    wanted = wanted_by(gatherer.question.text)
    if wanted is None:
        return None
    name, words = Name.of(wanted.subject), wanted.words or WORDS
    if not (wanted.is_explicit or name.genres):  # "what happened at Hastings" names no document
        return None
    named = matches(name, gatherer.documents.library)
    found = foremost([match for match in named if name.fits(match.document.opening)])
    if named and not named[0].unnamed and (not found or found[0].unnamed):
        return Decision(candidates, reason=f"No document is {wanted.subject}.")
    meant = _meant(found, name, wanted)
    if found and not meant and not found[0].unnamed:
        listed = ", ".join(file_name(match.document.opening) for match in found[:3])
        return Decision(candidates, reason=f"That may be any of {len(found)} documents, such as {listed}.")
    sources = [source for match in meant if (source := _source(match, wanted, words))]
    confidence = _NAMED if sources and name.keys and not meant[0].unnamed else _INFERRED
    claims = digest(sources or _section(gatherer, name, candidates, words), words)
    return Decision.claiming("summary", claims, confidence, candidates) if claims else None


def _meant(found: Sequence[Match], name: Name, wanted: Wanted) -> list[Match]:
    """Of documents that suit the name equally: a whole thread, or one version. The oldest first."""
    if len(found) < 2:
        return list(found)
    newest, *others = (match.document.opening for match in found)
    is_thread = all(map(is_mail, (newest, *others))) and name.keys and not name.is_newer
    if (is_thread or _SEVERAL.search(wanted.subject)) and len(found) <= _MAX_DOCUMENTS:
        return sorted(found, key=lambda match: newness(match.document.opening))
    if name.is_newer or all(are_versions(newest, other) for other in others):
        return [found[name.is_older]]
    return []


def _source(match: Match, wanted: Wanted, words: int) -> Source | None:
    """The whole of it, unless the name goes on to say what is wanted of it."""
    passages = match.document.read()
    if not (passages and (match.unnamed or wanted.decisions)):
        return Source.of(passages, words) if passages else None
    points = list(points_of(passages))
    if match.unnamed:
        points = _under(points, match.unnamed) or [
            point for point in points if match.unnamed <= point.stems | stems(point.topic)
        ]
    if wanted.decisions:
        points = [p for p in points if DECISION.search(p.text) or DECISION.match(p.topic)] or points
    return Source.of(passages, words, wanted=points) if points else None


def _section(gatherer: Gatherer, name: Name, candidates: Sequence[Candidate], words: int) -> list[Source]:
    """Where no document has the name, a heading may, or the subject of some messages in a mailbox."""

    def is_under_it(passage: Passage | None) -> bool:
        label = stems(passage.label) if passage else set()
        return bool(
            passage
            and name.keys & label - stems(file_name(passage))
            and name.keys <= label
            and name.fits(passage)
        )

    found = [candidate.passage for candidate in candidates if is_under_it(candidate.passage)]
    entries = {passage.id: passage for passage in found if passage.path == found[0].path}
    for start, step in product(list(entries.values()), (-1, 1)):
        other: Passage | None = start
        while other and other.id + step not in entries and len(entries) < _MAX_SECTION_ENTRIES:
            other = gatherer.documents.neighbour(other, step)
            if not (other and is_under_it(other)):
                break
            entries[other.id] = other
    return [Source.of([entries[id_] for id_ in sorted(entries)], words)] if entries else []


def _under(points: Sequence[Point], keys: frozenset[str]) -> list[Point]:
    return [point for point in points if any(keys <= stems(name) for name in (*point.headings, point.topic))]
