"""Finds what the documents say of each side: the cells of its row, its own entry, or the answer to a question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from ragctl.answer.documents.points import points_of
from ragctl.answer.evidence.excerpt import Excerpt, pieces_of, term_of
from ragctl.answer.evidence.gather import Candidate, Gatherer
from ragctl.answer.evidence.trimming import trimmed
from ragctl.answer.question import Question
from ragctl.answer.strategies import entry
from ragctl.answer.strategies.compare.request import Comparison
from ragctl.answer.strategies.compare.scales import Amount, amount_in
from ragctl.contract.passages import Passage
from ragctl.text.identifiers import Literal, identifiers_in
from ragctl.text.words import all_words, stems

WORDS = 110  # for all the sides together
_ANY = Question("", {})
_SURE = 0.9  # of a row that is named and a column that is; no model has a say, and it is not fitted


class Finding(NamedTuple):
    side: str
    text: str
    excerpt: Excerpt
    confidence: float
    amount: Amount | None = None


@dataclass(frozen=True)
class Side:
    name: str
    gatherer: Gatherer  # of a question about this side alone
    candidates: list[Candidate]  # those that mention it

    @classmethod
    def of(cls, name: str, comparison: Comparison, whole: Gatherer) -> "Side":
        subject = f"{name} {comparison.context}".strip()
        gatherer = whole.about(
            f"What is the {comparison.aspect} of {subject}?" if comparison.aspect else f"What is {subject}?"
        )
        found = [c for c in gatherer.candidates() if mentions(c.passage.labelled, name)]
        return cls(name, replace(gatherer, hops=1), found)

    @property
    def rows(self) -> list[Passage]:
        """Those that it names, by a cell that is little else."""
        rows = [(c.passage, c.passage.chunk.record) for c in self.candidates]
        return [
            row
            for row, record in rows
            if record and any(_names(cell.text, self.name) for cell in record.cells)
        ]

    @property
    def own_entries(self) -> list[Candidate]:
        """Those that stand under its name."""

        def is_own(passage: Passage) -> bool:
            terms = (
                re.split(r", | \[| ", term_of(passage)) if identifiers_in(self.name) else [term_of(passage)]
            )
            headings = [point.topic for point in points_of([passage])][:1]
            return any(_names(name, self.name) for name in terms + headings)

        return [candidate for candidate in self.candidates if is_own(candidate.passage)]

    def answered(self, words: int, *, by_own_entry: bool) -> Finding | None:
        candidates = (self.own_entries if by_own_entry else []) or self.candidates
        decision = entry.decide(self.gatherer, candidates)
        if not decision.draft:
            return None
        passage = decision.draft.excerpts[0].passage
        chosen = next((c for c in candidates if c.passage.id == passage.id), None)
        span = self.gatherer.judged(chosen).span if chosen else ""
        if by_own_entry:
            is_own = chosen in self.own_entries
            excerpt = trimmed(
                _ANY if is_own else self.gatherer.question, passage, "" if is_own else span, words, fill=True
            )
            return Finding(self.name, excerpt.text, excerpt, decision.confidence)
        excerpt = trimmed(self.gatherer.question, passage, span, words, fill=False)
        # The judge may leave out a unit or a word such as "million", so the source's own spelling is read.
        written = re.search(
            rf"[-−$€£¥]*(?<![\d.,]){re.escape(span)}(?![.,]?\d)(?: ?(?:%|°\w|[^\W\d_][\w/]*))?", excerpt.text
        )
        amount = amount_in(written[0]) if written and span and not passage.chunk.record else None
        return Finding(self.name, excerpt.text, excerpt, decision.confidence, amount)


def from_one_table(sides: Sequence[Side], comparison: Comparison) -> list[Finding]:
    """The cells that are asked for, or else those that differ. Nothing, if a side has several rows there."""
    tables = [
        rows
        for rows in product(*(side.rows for side in sides))
        if len({(row.path, row.chunk.record and row.chunk.record.table) for row in rows}) == 1
        and len({row.id for row in rows}) == len(rows)
    ]
    readings = [(rows, columns) for rows in tables if (columns := _columns(rows, sides, comparison))]
    if not readings:
        return []
    rows, columns = max(readings, key=lambda reading: max(reading[1].values()))
    if sum(other[0].path == rows[0].path and same == columns for other, same in readings) > 1:
        return []
    return [
        _cells(side.name, row, sorted(columns), WORDS // len(sides))
        for side, row in zip(sides, rows, strict=True)
    ]


def mentions(text: str, name: str) -> bool:
    if identifiers := identifiers_in(name):
        least = 1 if name.startswith("-") else 0.5  # -L is not -l
        return all(Literal(each, decisive=False).match(text) >= least for each in identifiers)
    return (stems(name) or set(all_words(name))) <= stems(text) | set(all_words(text))


def _names(text: str, name: str) -> bool:
    return mentions(text, name) and len(stems(text) - stems(name)) <= 1


def _columns(rows: Sequence[Passage], sides: Sequence[Side], comparison: Comparison) -> dict[int, float]:
    """Those to show, each with how well it suits the question."""
    records = [row.chunk.record for row in rows if row.chunk.record]
    names = records[0].table.columns
    naming = {n for n, cell in enumerate(records[0].cells) if _names(cell.text, sides[0].name)}
    filled = [n for n in range(len(names)) if n not in naming and all(r.cells[n].text for r in records)]
    asked = stems(comparison.aspect)
    akin = stems(" ".join(comparison.scale.nouns)) if comparison.scale else set()
    suits = {}
    for n in filled:
        own = stems(re.sub(r"\(.*?\)", "", names[n]))
        covered = len((asked or stems(comparison.context)) & stems(names[n]))
        if covered or (asked <= akin and akin & own):
            suits[n] = covered + 0.5 + (0.25 if own <= asked | akin else 0)
    if suits or asked:
        return {n: worth for n, worth in suits.items() if worth == max(suits.values())}
    differing = [n for n in filled if len({record.cells[n].text for record in records}) > 1]
    return dict.fromkeys(differing, len(differing) / 100)


def _cells(side: str, row: Passage, columns: Sequence[int], words: int) -> Finding:
    record = row.chunk.record
    assert record
    shown = [f"{record.table.columns[n]}: {record.cells[n].text}".lstrip(": ") for n in columns]
    while shown[1:] and len(" ".join([side, *shown]).split()) > words:
        shown.pop()
    text = "; ".join(shown) + "; …" * (len(shown) < len(columns))
    amount = amount_in(record.cells[columns[0]].text) if len(columns) == 1 else None
    return Finding(side, text, Excerpt.of(row, pieces_of(row)), _SURE, amount)
