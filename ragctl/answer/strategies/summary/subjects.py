"""Finds what is to be summed up: a document, a thread of mail, or the sections that have some heading."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, product
from typing import NamedTuple

from ragctl.answer.documents import naming
from ragctl.answer.documents.naming import Match, Name, file_name, is_mail
from ragctl.answer.documents.points import Point, points_of
from ragctl.answer.evidence.gather import Candidate, Gatherer
from ragctl.answer.evidence.versions import title_of, unmarked
from ragctl.answer.strategies.summary.digest import Source
from ragctl.answer.strategies.summary.request import Wanted
from ragctl.answer.strategies.summary.salience import is_action, is_decision, is_worthy
from ragctl.contract.library import Document
from ragctl.contract.passages import Effort, Passage
from ragctl.text.words import stems

_MAX_DOCUMENTS = 20
_MAX_ENTRIES = 200  # of a thread or a section
_LIKELIEST = 3
# How sure it is that the right thing is summed up: its title has every word of the name, a heading or a date
# does, or only its text does. None is fitted.
_NAMED, _INFERRED, _DESCRIBED = 0.9, 0.7, 0.6
_SEVERAL = re.compile(r"\b(?:all|both|meetings|reports|policies|documents|files)\b", re.IGNORECASE)


class Subject(NamedTuple):
    sources: Sequence[Source] = ()
    confidence: float = 0.0
    reason: str = ""  # why there is none. Without one, the question may still be an ordinary one


@dataclass(frozen=True)
class Finder:
    wanted: Wanted
    name: Name
    words: int
    gatherer: Gatherer
    candidates: Sequence[Candidate]

    def find(self) -> Subject:
        ways = (self._by_title, self._by_heading, self._by_description)
        if subject := next((subject for way in ways if (subject := way())), None):
            return subject
        is_missing = self.wanted.is_explicit and self.name.genres and self.name.is_dated
        return self._missing if is_missing else Subject()

    @cached_property
    def _matches(self) -> list[Match]:
        """Unless a summary is asked for in so many words, only documents of the kind that is named."""
        found = naming.matches(self.name, self.gatherer.documents.library)
        kind = self.name if self.name.genres else Name.of("meeting")
        return [m for m in found if self.wanted.is_explicit or naming.is_of_genre(kind, m.document.opening)]

    @cached_property
    def _fitting(self) -> list[Match]:
        """The best of those that have the name's date and version, newest first."""
        return naming.foremost([match for match in self._matches if self.name.fits(match.document.opening)])

    @property
    def _missing(self) -> Subject:
        return Subject(reason=f"No document is {self.wanted.subject}.")

    def _by_title(self) -> Subject | None:
        if not self._fitting or self._fitting[0].unnamed:
            has_another_date = self._matches and not self._matches[0].unnamed
            # A mailbox is dated by its first message only.
            is_missing = has_another_date and not is_mail(self._matches[0].document.opening)
            return self._missing if is_missing else None
        documents = [match.document for match in self._fitting]
        newest, *others = openings = [document.opening for document in documents]
        if self.name.keys and all(map(is_mail, openings)) and not self.name.is_newer:
            subjects = {tuple(_subject_of(opening)): opening for opening in openings[:_MAX_DOCUMENTS]}
            if not self.name.keys <= stems(file_name(newest)) or others:
                return Subject(
                    [s for mail in reversed(subjects.values()) for s in self._thread(mail)], _NAMED
                )
        if _SEVERAL.search(self.wanted.subject) and len(documents) <= _MAX_DOCUMENTS:
            documents.reverse()
        elif self.name.is_newer or all(_replaces(newest, other) for other in others):
            documents = documents[self.name.is_older * bool(others) :][:1]
        else:
            listed = ", ".join(map(file_name, openings[:_LIKELIEST]))
            return Subject(reason=f"That may be any of {len(openings)} documents, such as {listed}.")
        sources = [source for document in documents for source in self._sources(document.read())]
        return Subject(sources, _NAMED if self.name.keys else _INFERRED)

    def _by_heading(self) -> Subject | None:
        """A section of the document that the rest of the name gives; or those so headed in any documents."""
        for match in self._fitting[:1]:
            passages = match.document.read()
            under = [
                p for p in points_of(passages) if match.unnamed <= stems(" ".join((*p.headings, p.topic)))
            ]
            if under and (self.name.genres or self.name.is_dated) and not is_mail(match.document.opening):
                return Subject(self._sources(passages, under), _INFERRED)
        found = [candidate.passage for candidate in self.candidates if self._is_under_it(candidate.passage)]
        if not (found and self.wanted.is_explicit) or is_mail(found[0]):
            return None
        firsts = sorted({passage.path: passage for passage in found[::-1]}.values(), key=naming.newness)
        current = [
            p for n, p in enumerate(firsts) if not any(_replaces(later, p) for later in firsts[n + 1 :])
        ]
        sections = (self._section([p for p in found if p.path == first.path]) for first in current)
        return Subject([source for section in sections for source in self._sources(section)], _INFERRED)

    def _by_description(self) -> Subject | None:
        """Search finds "the report on the burst bottles", which has every such word, though not in its title."""
        name, library = self.name, self.gatherer.documents.library
        for candidate in (
            self.candidates[:_LIKELIEST] if name.keys and (name.genres or self.wanted.is_explicit) else ()
        ):
            if is_mail(candidate.passage) and (name.genres & naming.MAIL or not name.genres):
                thread = self._messages(candidate.passage)
                said = stems(" ".join(passage.chunk.text for passage in thread))
                is_headed = name.keys <= stems(candidate.passage.label)
                if name.keys <= said and (name.genres or is_headed) and any(map(name.fits, thread)):
                    return Subject(self._thread(candidate.passage), _INFERRED if is_headed else _DESCRIBED)
            elif (document := naming.document_of(candidate.passage, library)) and self._describes(document):
                return Subject(self._sources(document.read()), _DESCRIBED)
        return None

    def _describes(self, document: Document) -> bool:
        name, opening = self.name, document.opening
        named = next((m.named for m in self._fitting if m.document.opening.path == opening.path), frozenset())
        if not (self.wanted.is_explicit and name.fits(opening) and naming.is_of_genre(name, opening)):
            return False
        # In "the finance meeting", the word says which meeting it was, so only a title can have it.
        if name.genres & naming.MEETING and not re.search(
            r"\b(?:about|on|where|with)\b", self.wanted.subject
        ):
            return False
        points = filter(is_worthy, points_of(document.read()))
        return name.keys <= named.union(*(point.stems for point in points))

    def _sources(self, passages: Sequence[Passage], points: Sequence[Point] = ()) -> list[Source]:
        """Only the decisions or the actions, if those are asked for and can be told."""
        if self.wanted.decisions or self.wanted.actions:
            points = [
                point
                for point in points or points_of(passages)
                if is_worthy(point)
                and (
                    (self.wanted.decisions and is_decision(point))
                    or (self.wanted.actions and is_action(point))
                )
            ] or points
        if not passages:
            return []
        about = self.name.keys - stems(passages[0].label)
        return [Source.of(passages, self.words, wanted=points, about=about)]

    def _messages(self, mail: Passage) -> list[Passage]:
        """The entries of every mail with its subject, in any file, from the oldest."""
        subject, timeline = _subject_of(mail), self.gatherer.timeline
        found = self.gatherer.documents.search(
            " ".join(subject) or file_name(mail), _MAX_ENTRIES, Effort(depth=0), timeline
        )
        entries = {passage.key: passage for passage in (mail, *found) if _subject_of(passage) == subject}
        return sorted(entries.values(), key=lambda passage: (passage.date or "", passage.path, passage.id))

    def _thread(self, mail: Passage) -> list[Source]:
        messages = groupby(self._messages(mail), lambda passage: (passage.path, passage.date))
        return [source for _, entries in messages for source in self._sources(list(entries))]

    def _is_under_it(self, passage: Passage) -> bool:
        label, keys = stems(passage.label), self.name.keys
        return bool(keys & label - stems(file_name(passage))) and keys <= label and self.name.fits(passage)

    def _section(self, found: Sequence[Passage]) -> list[Passage]:
        """These entries of one file, and their neighbours that stand under the name too."""
        entries = {passage.id: passage for passage in found}
        for passage, step in product(found, (-1, 1)):
            while passage.id + step not in entries and len(entries) < _MAX_ENTRIES:
                other = self.gatherer.documents.neighbour(passage, step)
                if not (other and self._is_under_it(other)):
                    break
                entries[other.id] = passage = other
        return [entries[id_] for id_ in sorted(entries)]


def _subject_of(mail: Passage) -> list[str]:
    return unmarked(title_of(mail))


def _replaces(newer: Passage, older: Passage) -> bool:
    return naming.are_kin(newer, older) and not naming.is_periodical(newer)
