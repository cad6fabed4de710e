"""Builds the answer that is shown, from sentences that passed the check and from quotes, and numbers its sources."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from ragctl.answer.evidence.gather import Gathered
from ragctl.answer.evidence.units import Unit, is_new, leans_back
from ragctl.answer.prefetch.sentences import Sentence
from ragctl.answer.verify import check
from ragctl.contract.results import Citation, Statement
from ragctl.text.guard import Guard
from ragctl.text.words import stems

_CLAUSE_END = re.compile(r"[,;]\s|\s(?:\(|(?:and|but|because|which|when|while)\s)")
_LIST_MARKER = re.compile(r"\s*(?:[-*+•]|\d+[.)])\s")
_CONVEYED_SHARE = 0.6
_MAX_REJECTED = 2  # sentences in a row; by then the generator has left the evidence for good
_OPENING_UNITS = 2
_NEW_SHARE = 0.25  # a sentence with fewer new words than this repeats what was said


class Composer:
    def __init__(self, question: str, guard: Guard, whole: Callable[[Unit], list[Unit]]) -> None:
        self.statements: list[Statement] = []
        self._question = question
        self._guard = guard
        self._whole = whole
        self._cited: list[Unit] = []
        self._quoted: list[Unit] = []

    @property
    def text(self) -> str:
        return "".join(statement.text for statement in self.statements)

    @property
    def citations(self) -> list[Citation]:
        return citations_of(self._cited)

    def short_answer(
        self, written: Sentence, evidence: Sequence[Unit], gathered: Gathered
    ) -> list[Statement]:
        """The sentence if it gives the reader's span and holds up; failing that, its first clauses if they do."""
        sentence, finished = written
        span = gathered.finding.likely_span if gathered.finding else None
        # Only a second hop joins two units. Otherwise one's name and another's number would pass as a fact.
        most = 2 if gathered.bridge else 1
        cuts = [match.start() for match in _CLAUSE_END.finditer(sentence)] if span else []
        for candidate in [sentence] * finished + [sentence[:cut].rstrip(",") + "." for cut in reversed(cuts)]:
            if span and not check.gives(candidate, span):
                break
            whole = candidate is sentence or (span and _ends_cleanly(candidate, span))
            if whole and (sources := check.support(candidate, self._question, evidence, most)):
                return [self._add(candidate, sources)]
        return []

    def explain(self, sentences: Iterable[Sentence], evidence: Sequence[Unit]) -> Iterator[Statement]:
        rejected = 0
        for sentence in sentences:
            # "This option ..." is no use unless the sentence that named the option was shown.
            usable = sentence.finished and not (
                (rejected or not self.statements) and leans_back(sentence.text)
            )
            statements = self._explanation(sentence.text, evidence) if usable else []
            yield from statements
            rejected = 0 if statements else rejected + 1
            if rejected == _MAX_REJECTED:
                return

    def quote(self, unit: Unit, words: str | None = None) -> list[Statement]:
        """Just `words` of the unit, or else its own text, with the rest of a block that fills several chunks."""
        if words:
            return [self._add(words, [unit], quoted=True)]
        pieces = [piece for piece in self._whole(unit) if is_new(piece, self._quoted)]
        self._quoted += pieces
        return [self._add(self._unsaid(piece), [piece], quoted=True) for piece in pieces]

    def has_conveyed(self, unit: Unit) -> bool:
        """Whether the answer gives what a user needs of `unit`: its block whole, or its gist and its options."""
        if unit.is_block:
            return not is_new(unit, self._quoted)
        return self._has_said(unit.own_text) and check.names_its_subject(self.text, unit)

    def _explanation(self, sentence: str, evidence: Sequence[Unit]) -> list[Statement]:
        """The sentence if it holds up and says something new. One taken from a list or code brings all of it."""
        marker = _LIST_MARKER.match(sentence)
        claim = sentence[marker.end() :] if marker else sentence
        # The opening sentence is taken for the answer, so it has to rest on the best evidence.
        evidence = evidence if self.statements else evidence[:_OPENING_UNITS]
        # A lead-in would dangle, and " > " is a label copied from the prompt.
        if claim.rstrip().endswith(":") or " > " in claim:
            return []
        followed = [unit for unit in evidence if check.follows_one_sentence(claim, unit)]
        sources = check.support(claim, self._question, followed, most=1)
        if not sources or len(stems(claim) - stems(self.text)) <= _NEW_SHARE * len(stems(claim)):
            return []
        if sources[0].is_block and check.draws_on(claim, self._question, sources[0]):
            return self.quote(sources[0])
        # A list of the generator's own making may lose items to the check, so its numbering is not kept.
        return [self._add(claim, sources)]

    def _unsaid(self, unit: Unit) -> str:
        """A unit's text, less the lead-in of a block if the answer has already given that."""
        return unit.own_text if unit.is_block and self._has_said(unit.lead_in) else unit.compact

    def _has_said(self, text: str) -> bool:
        words = stems(text)
        return len(words & stems(self.text)) >= _CONVEYED_SHARE * len(words)

    def _add(self, text: str, sources: Sequence[Unit], *, quoted: bool = False) -> Statement:
        self._cited += [unit for unit in sources if unit not in self._cited]
        text = self._guard.redact(text.strip("\n") if quoted else text.strip())
        if self.statements:
            previous = self.statements[-1]
            text = ("\n\n" if quoted or previous.quoted else " ") + text
        statement = Statement(text, tuple(sorted(self._cited.index(unit) + 1 for unit in sources)), quoted)
        self.statements.append(statement)
        return statement


def citations_of(units: Sequence[Unit]) -> list[Citation]:
    return [
        Citation(
            n=n,
            path=unit.passage.path,
            quote=unit.text,
            lines=unit.passage.chunk.lines_of(unit.start, unit.end),
            page=unit.passage.chunk.page,
            heading=unit.passage.chunk.heading,
            stale=unit.passage.stale,
        )
        for n, unit in enumerate(units, 1)
    ]


def _ends_cleanly(cut_sentence: str, span: str) -> bool:
    """A sentence that opens with the span has not reached its verb by the first comma."""
    return not check.states(" ".join(cut_sentence.split()[: len(span.split()) + 1]), span)
