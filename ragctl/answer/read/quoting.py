"""Where the source's own words serve better than the generator's, which then only show what is meant.

Left to write out a procedure, it invents steps and skips others. And its explanation is right but thin.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from ragctl.answer.decision import Claim
from ragctl.answer.evidence.excerpt import Excerpt, Piece, pieces_of
from ragctl.answer.evidence.widening import Evidence
from ragctl.answer.question import Question
from ragctl.answer.read.stages import STEP, WARNING
from ragctl.contract.blocks import Kind
from ragctl.contract.passages import Passage
from ragctl.text.spans import is_item
from ragctl.text.words import stems

WORDS = 118
_BEST_HIT = 0.3  # what that is worth, as a share of the generator's words
_TO_THE_POINT = 0.6  # of the worth of the best sentence
# The share of the question in a section's label, from which every paragraph is to the point.
_ALL_ABOUT_IT = 0.7
_INTRODUCED = (Kind.LIST, Kind.CODE)
_ONWARDS = 0.1
_SAID = 0.75  # the share of a sentence's words from which it would be a repeat
_STEP_WORDS = 35  # on average; longer items may be clauses, each of which is about something else

_Line = tuple[int, Piece]  # with its entry's place in the section


class Section:
    """The entry that the generator drew on, with those beside it under the same heading, `read` or `unread`."""

    def __init__(
        self,
        question: Question,
        written: str,
        read: Sequence[Passage],
        hits: Sequence[Passage],
        unread: Evidence,
    ) -> None:
        self.cut = unread.cut
        self._question, self._written = question, stems(written) - question.weights.keys()
        best = max(hits, key=lambda hit: hit.relevance or 0.0)
        self.entry = max(
            read, key=lambda each: self._share(each.labelled) + _BEST_HIT * (each.key == best.key)
        )
        self._entries = _beside(self.entry, [*unread.passages, *read])
        self._lines = [(at, piece) for at, entry in enumerate(self._entries) for piece in pieces_of(entry)]
        own = [line for line in self._lines if self._entries[line[0]] is self.entry]
        self._centre = max(own, key=self._worth)

    @property
    def is_a_mere_step(self) -> bool:
        """Whether it is a step with a heading of its own, and the question is not about that step alone."""
        above, _, heading = self.entry.label.rpartition(" > ")
        is_meant = self._question.weights.keys() & stems(STEP.sub("", heading)) - stems(above)
        return bool(STEP.match(heading)) and not is_meant

    def procedure(self) -> Iterator[Claim]:
        """Every step and every warning, however long, and as much around them as there is room for."""
        lines, centre = self._lines, self._lines.index(self._centre)
        runs = [
            list(run) for is_list, run in groupby(lines, lambda line: line[1].kind is Kind.LIST) if is_list
        ]
        near = [run for run in runs if any(self._entries[at] is self.entry for at, _ in run)] or runs
        steps = min(near, key=lambda run: min(abs(lines.index(line) - centre) for line in run), default=[])
        # The generator begins a procedure at its first step, and goes straight to the clause that is meant.
        is_past_the_first = (
            steps and self._centre in steps and self._block(self._centre) != self._block(steps[0])
        )
        if is_past_the_first and sum(p.words for _, p in steps) > _STEP_WORDS * len(
            {*map(self._block, steps)}
        ):
            steps, lines = [], [line for line in lines if self._block(line) == self._block(self._centre)]
        warned = {self._block(line) for line in lines if WARNING.match(line[1].text)}
        warnings = {line for line in lines if self._block(line) in warned}
        return self._claims(self._grown(steps or [self._centre], warnings, lines, WORDS))

    def rest(self, said: Sequence[Claim]) -> Iterator[Claim]:
        """What the statements leave out of the paragraphs that are to the point, and of the lists under those."""
        text, least = " ".join(claim.text for claim in said), _TO_THE_POINT * self._worth(self._centre)
        is_whole = self._question.coverage(self.entry.label) >= _ALL_ABOUT_IT
        wanted = {self._block(line) for line in self._lines if is_whole or self._worth(line) >= least}
        is_introduced = False
        for before, line in pairwise(self._lines):
            if before[1].kind not in _INTRODUCED:
                is_introduced = self._block(before) in wanted
            wanted |= {self._block(line)} if is_introduced and line[1].kind in _INTRODUCED else set()
        unsaid = [
            line
            for line in self._lines
            if self._block(line) in wanted
            and not (_is_within(line[1].text, text) or line[1].text.endswith("?"))
        ]
        if stems(text) <= stems(self._centre[1].text):  # one sentence had it all: this was a look-up
            unsaid = [line for line in unsaid if line[1].kind in _INTRODUCED]
        room = WORDS - len(text.split())
        later = (line for line in unsaid if line >= self._centre)
        first = next(later, unsaid[-1] if unsaid else None)
        return self._claims(
            self._grown([first], set(), unsaid, room) if first and first[1].words <= room else set()
        )

    def _grown(
        self, run: Sequence[_Line], others: set[_Line], lines: Sequence[_Line], room: int
    ) -> set[_Line]:
        """A line at a time at either end, so that no hole is left. What follows is worth a little more."""
        start, stop = lines.index(run[0]), lines.index(run[-1]) + 1
        while True:
            longer = {(start - 1, stop): self._worth(lines[start - 1])} if start else {}
            longer |= {(start, stop + 1): self._worth(lines[stop]) + _ONWARDS} if stop < len(lines) else {}
            fitting = [ends for ends in longer if self._words({*lines[slice(*ends)], *others}) <= room]
            if not fitting:
                return {*lines[start:stop], *others}
            start, stop = max(fitting, key=longer.__getitem__)

    def _words(self, lines: set[_Line]) -> int:
        return sum(excerpt.words for excerpt in self._excerpts(lines))

    def _excerpts(self, lines: set[_Line]) -> list[Excerpt]:
        by_entry = groupby(sorted(lines), lambda line: line[0])
        return [
            Excerpt.of(self._entries[at], (piece for _, piece in run), named=False) for at, run in by_entry
        ]

    def _claims(self, lines: set[_Line]) -> Iterator[Claim]:
        return (Claim(excerpt.text, (excerpt,), quoted=True, gap="\n\n") for excerpt in self._excerpts(lines))

    def _worth(self, line: _Line) -> float:
        return self._share(line[1].text) + self._question.coverage(line[1].text)

    def _block(self, line: _Line) -> tuple[int, int, int]:
        """Its paragraph, or its item of a list."""
        at, piece = line
        above = (other for place, other in self._lines if place == at and other.start <= piece.start)
        return at, piece.part, sum(other.kind is Kind.LIST and is_item(other.text) for other in above)

    def _share(self, text: str) -> float:
        return len(self._written & stems(text)) / max(len(self._written), 1)


def _is_within(sentence: str, text: str) -> bool:
    return len(stems(sentence) & stems(text)) >= _SAID * len(stems(sentence))


def _beside(entry: Passage, read: Sequence[Passage]) -> list[Passage]:
    alike = {each.id: each for each in read if (each.path, each.label) == (entry.path, entry.label)}
    first = last = entry.id
    while first - 1 in alike:
        first -= 1
    while last + 1 in alike:
        last += 1
    return [entry if id_ == entry.id else alike[id_] for id_ in range(first, last + 1)]
