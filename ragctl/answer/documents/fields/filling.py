"""The fields of one document: those that an earlier run found, and a reading for the rest."""

import hashlib
from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import NamedTuple

from ragctl.answer.confidence import FIELD_DECISION
from ragctl.answer.documents.fields.asking import Finding, Place, findings
from ragctl.answer.documents.fields.excerpts import Skimmer, all_pieces
from ragctl.answer.documents.fields.values import Conventions, echo_in
from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.evidence.showing import language_in
from ragctl.answer.generator import Generator
from ragctl.answer.plan import ENGLISH, is_mostly_english, translated
from ragctl.answer.tools import Documents, Keeping
from ragctl.contract.fields import Field, FieldType, FieldValue, Value
from ragctl.contract.passages import Passage
from ragctl.contract.results import Decline
from ragctl.contract.timeline import Timeline
from ragctl.text.guard import MARK
from ragctl.text.spans import Span

THRESHOLDS = (0.7, 0.75)  # the second for a generator that the calibration was not fitted for
_METHOD = 1  # raise it when a change would find other values, so that none are kept from before


class Filled(NamedTuple):
    value: Value = None
    sources: Sequence[tuple[Excerpt, Span]] = ()  # each with the value's place in its entry
    confidence: float = 0.0
    decline: Decline | None = Decline.NOT_FOUND
    features: dict[str, float] | None = None

    @property
    def written(self) -> str:
        """As the document has it."""
        return "; ".join(
            " ".join(source.passage.chunk.text[slice(*span)].split()) for source, span in self.sources
        )

    def published(self) -> FieldValue:
        citations = [
            replace(
                source.citation(n),
                highlights=((start - source.pieces[0].start, end - source.pieces[0].start),),
            )
            for n, (source, (start, end)) in enumerate(self.sources, 1)
        ]
        features = {name: round(x, 3) for name, x in (self.features or {}).items()}
        return FieldValue(self.value, round(self.confidence, 2), citations, self.decline, features)


@dataclass(frozen=True)
class Paper:
    """One document's entries, in order."""

    entries: Sequence[Passage]

    @classmethod
    def of(cls, entries: Sequence[Passage]) -> "Paper":
        return cls([entry for entry in entries if not entry.is_hidden])

    @cached_property
    def text(self) -> str:
        return "\n\f".join(entry.chunk.text for entry in self.entries)

    @cached_property
    def digest(self) -> str:
        return _digest(self.text)


@dataclass(frozen=True)
class Filler:
    documents: Documents
    generator: Generator
    keeping: Keeping
    timeline: Timeline
    min_confidence: float | None = None
    _queries: dict[tuple[str, str], str] = field(default_factory=dict)

    def unread(self, paper: Paper, fields: Sequence[Field]) -> list[Field]:
        return self._lacking(paper, fields, self._known(paper))

    def filled(self, paper: Paper, fields: Sequence[Field]) -> dict[str, Filled]:
        known = self._known(paper)
        if unread := self._lacking(paper, fields, known):
            known |= self._read(paper, unread)
        conventions = Conventions(paper.text)
        return {
            each.name: self._typed(known.get(self._asked(each), Finding()), each, paper, conventions)
            for each in fields
        }

    def _lacking(self, paper: Paper, fields: Sequence[Field], known: Container[str]) -> list[Field]:
        return [each for each in fields if paper.entries and self._asked(each) not in known]

    def _read(self, paper: Paper, fields: Sequence[Field]) -> dict[str, Finding]:
        path, found = paper.entries[0].path, dict[str, Finding]()
        search = self.documents.within([path])
        numbers = {entry.id: at for at, entry in enumerate(paper.entries)}
        skimmer = Skimmer(paper.entries, search, self.generator.count, self.timeline)
        for reading in skimmer.readings(fields, partial(self._query, paper)):
            for each, finding in findings(
                reading.fields, skimmer.excerpts(reading.lines), self.generator, search
            ):
                # Ids change when a file is indexed again, and its entries' order does not.
                places = [place._replace(entry=numbers[place.entry]) for place in finding.places]
                asked = self._asked(each)
                found[asked] = finding._replace(places=places)
                self.keeping.kept.keep(path, paper.digest, asked, found[asked])
        return found

    def _query(self, paper: Paper, field: Field) -> str:
        """Search knows one language at a time."""
        key = field.question, language_in(paper.entries[:20]) or ENGLISH
        if key not in self._queries:
            is_plain = key[1] == ENGLISH and is_mostly_english(field.question)
            self._queries[key] = (
                field.question if is_plain else f"{translated(*key, self.generator)} {field.question}"
            )
        return self._queries[key]

    def _typed(self, finding: Finding, field: Field, paper: Paper, conventions: Conventions) -> Filled:
        if not (finding.places and finding.features):
            return Filled()
        confidence = self.keeping.calibration.probability(FIELD_DECISION, finding.features)
        least = (
            THRESHOLDS[self.keeping.calibration.is_borrowed]
            if self.min_confidence is None
            else self.min_confidence
        )
        if confidence < least:
            decline = Decline.NOT_FOUND if finding.features["says"] < 0 else Decline.UNSURE
            return Filled(confidence=confidence, decline=decline, features=finding.features)
        sources = [_source(paper.entries[entry], start, end, field) for entry, start, end in finding.places]
        texts = [source.passage.chunk.text[slice(*span)] for source, span in sources]
        value: Value
        if field.type is FieldType.YESNO:
            value = finding.verdict
        elif any(_is_redacted(source, span) for source, span in sources):
            return Filled(None, sources, confidence, Decline.REFUSED, finding.features)
        elif field.type is FieldType.LIST:
            value = [" ".join(text.split()) for text in texts]
        else:
            value = conventions.typed(texts[0], field.type)
        return Filled(
            value, sources, confidence, Decline.AMBIGUOUS if value is None else None, finding.features
        )

    def _known(self, paper: Paper) -> dict[str, Finding]:
        stored = self.keeping.kept.findings(paper.entries[0].path, paper.digest) if paper.entries else {}
        return {
            asked: Finding([Place(*each) for each in places], *rest)
            for asked, (places, *rest) in stored.items()
        }

    def _asked(self, field: Field) -> str:
        return _digest(f"{_METHOD} {self.keeping.model} {field}")


def _source(entry: Passage, start: int, end: int, field: Field) -> tuple[Excerpt, Span]:
    start += echo_in(entry.chunk.text[start:end], field.question) if field.type is FieldType.TEXT else 0
    pieces = [piece for piece in all_pieces(entry) if piece.start < end and start < piece.end]
    return Excerpt.of(entry, pieces, named=False), (start, end)


def _is_redacted(source: Excerpt, span: Span) -> bool:
    return MARK in source.passage.chunk.text[max(span[0] - 1, 0) : span[1] + 1]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
