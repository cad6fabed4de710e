"""Decoding with retrieval beside it: the generator writes, and new evidence is found and let in as it goes."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial

from ragctl.answer.evidence.gather import Gatherer
from ragctl.answer.evidence.selection import select_late
from ragctl.answer.evidence.units import Unit
from ragctl.answer.generation import Generation
from ragctl.answer.prefetch.planning import Plan
from ragctl.answer.prefetch.schedule import Prefetcher
from ragctl.answer.prefetch.sentences import Sentence, decode
from ragctl.answer.prompt import Prompt
from ragctl.contract.events import Notice
from ragctl.contract.results import RetrievalRecord
from ragctl.contract.timeline import Timeline

Choose = Callable[[Generation], int | None]


class Pipeline:
    def __init__(
        self,
        generation: Generation,
        prompt: Prompt,
        plan: Plan,
        gatherer: Gatherer,
        pool: Executor,
        timeline: Timeline,
    ) -> None:
        self.evidence: list[Unit] = []  # grows as more is let in
        self._generation = generation
        self._prompt = prompt
        self._effort = plan.effort
        self._gatherer = gatherer
        self._prefetcher = Prefetcher(plan.schedule, self._prepare, pool, timeline)

    @property
    def retrievals(self) -> list[RetrievalRecord]:
        return self._prefetcher.records

    def sentences(
        self, first: Sequence[Unit], choose: Choose, max_tokens: int
    ) -> Generator[Sentence, None, None]:
        self.evidence += first
        self._generation.read(self._prompt.evidence(first))
        new_evidence = partial(self._let_in, max_tokens)
        return decode(
            self._generation, choose, self._prompt.chat.decode, self._prefetcher, new_evidence, max_tokens
        )

    def warnings(self) -> Iterator[Notice]:
        for failure in self._prefetcher.failures[:1]:
            yield Notice(
                f"A retrieval during the answer failed, and the answer went on: {failure}", warning=True
            )

    def _prepare(self, window: Sequence[int]) -> Callable[[Timeline], list[Unit]]:
        return partial(
            self._gatherer.more, self._prompt.chat.decode(window), tuple(self.evidence), self._effort
        )

    def _let_in(self, max_tokens: int) -> list[int]:
        """The tokens of whatever has been collected and is worth reading."""
        tokens: list[int] = []

        def admit(found: list[Unit]) -> int:
            room = self._generation.spare(max_tokens) - len(tokens)
            unit = select_late(found, self.evidence, room, self._prompt.size)
            if unit is None:
                return 0
            self.evidence.append(unit)
            tokens.extend(self._prompt.evidence([unit]))
            return 1

        self._prefetcher.offer(admit)
        return tokens
