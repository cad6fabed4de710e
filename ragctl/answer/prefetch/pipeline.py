"""Writing with retrieval beside it: whole sentences are handed on, and new evidence is let in between them."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import NamedTuple

from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.evidence.late import LateSearch
from ragctl.answer.generator import Reply
from ragctl.answer.prefetch.planning import Retrieving
from ragctl.answer.prefetch.schedule import Prefetcher
from ragctl.contract.events import Notice
from ragctl.contract.results import RetrievalRecord
from ragctl.contract.timeline import Timeline
from ragctl.runtime.generation.transcript import Token
from ragctl.text import spans

LATE_TOKENS = 288  # the most that is let in during one answer


class Sentence(NamedTuple):
    text: str  # with the whitespace that precedes it
    tokens: Sequence[Token]


class Pipeline:
    def __init__(
        self,
        reply: Reply,
        evidence_end: int,
        how: Retrieving,
        late: LateSearch,
        pool: Executor,
        timeline: Timeline,
    ) -> None:
        """New evidence goes in at `evidence_end`. What follows is then read again, and what precedes is kept."""
        self.let_in: list[Excerpt] = []
        self._reply = reply
        self._evidence_end = evidence_end
        self._room = LATE_TOKENS
        self._effort = how.effort
        self._late = late
        self._prefetcher = Prefetcher(how.schedule, self._prepare, pool, timeline)

    @property
    def retrievals(self) -> list[RetrievalRecord]:
        return self._prefetcher.records

    def sentences(self, tokens: Iterable[Token]) -> Generator[Sentence, None, None]:
        written: list[int] = []
        try:
            for sentence in sentences(self._ticking(tokens, written), self._reply.chat.decode):
                yield sentence
                self._prefetcher.offer(self._admit)
        finally:
            self._prefetcher.cancel(len(written))

    def warnings(self) -> Iterator[Notice]:
        for failure in self._prefetcher.failures[:1]:
            yield Notice(
                f"A retrieval during the answer failed, and the answer went on: {failure}", warning=True
            )

    def _ticking(self, tokens: Iterable[Token], written: list[int]) -> Iterator[Token]:
        for token in tokens:
            self._prefetcher.tick(written)
            written.append(token.id)
            yield token

    def _prepare(self, window: Sequence[int]) -> Callable[[Timeline], list[Excerpt]]:
        known = frozenset(excerpt.passage.id for excerpt in self.let_in)
        return partial(self._late.find, self._reply.chat.decode(window).strip(), known, self._effort)

    def _admit(self, found: list[Excerpt]) -> int:
        for excerpt in found:
            more = self._reply.chat.encode(f"\nDocument: {excerpt.passage.label}\n{excerpt.text}\n")
            if excerpt not in self.let_in and len(more) <= self._room:
                self.let_in.append(excerpt)
                self._reply.transcript.insert(self._evidence_end, more)
                self._evidence_end += len(more)
                self._room -= len(more)
                return 1
        return 0


def sentences(tokens: Iterable[Token], to_text: Callable[[Sequence[int]], str]) -> Iterator[Sentence]:
    """Only the next token tells the end of a sentence from "3.10" or "U.S. Army", so each comes a token late."""
    written: list[Token] = []
    shown = first = 0
    for token in tokens:
        written.append(token)
        text = to_text([each.id for each in written])
        if cut := _first_end(text[shown:]):
            yield Sentence(text[shown : shown + cut], written[first:-1])
            shown, first = shown + cut, len(written) - 1
    if (rest := to_text([each.id for each in written])[shown:]).strip():
        yield Sentence(rest, written[first:])


def _first_end(text: str) -> int:
    """Of a line, or of a sentence that is more than a "Yes." or a list's number. 0 if another has not begun."""
    (start, end), *later = spans.lines(text) or [(0, 0)]
    ends = [start + stop for _, stop in spans.sentences(text[start:end])[:-1] if text[start + stop].isspace()]
    return next((stop for stop in ends if len(text[:stop].split()) > 2), end if later else 0)
