"""Decoding with retrieval beside it: the generator writes, and new evidence is found and let in as it goes."""

from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial

from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.evidence.late import LateSearch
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
        late: LateSearch,
        pool: Executor,
        timeline: Timeline,
    ) -> None:
        self.evidence: list[Excerpt] = []  # grows as more is let in
        self._generation = generation
        self._prompt = prompt
        self._effort = plan.effort
        self._late = late
        self._prefetcher = Prefetcher(plan.schedule, self._prepare, pool, timeline)

    @property
    def retrievals(self) -> list[RetrievalRecord]:
        return self._prefetcher.records

    def sentences(
        self, first: Sequence[Excerpt], choose: Choose, max_tokens: int
    ) -> Generator[Sentence, None, None]:
        self.evidence += first
        self._generation.read(
            self._prompt.evidence((excerpt.text for excerpt in first), after=self._prompt.prefix)
        )
        new_evidence = partial(self._let_in, max_tokens)
        return decode(
            self._generation, choose, self._prompt.chat.decode, self._prefetcher, new_evidence, max_tokens
        )

    def warnings(self) -> Iterator[Notice]:
        for failure in self._prefetcher.failures[:1]:
            yield Notice(
                f"A retrieval during the answer failed, and the answer went on: {failure}", warning=True
            )

    def _prepare(self, window: Sequence[int]) -> Callable[[Timeline], list[Excerpt]]:
        known = frozenset(excerpt.passage.id for excerpt in self.evidence)
        return partial(self._late.find, self._prompt.chat.decode(window), known, self._effort)

    def _let_in(self, max_tokens: int) -> list[int]:
        """The tokens of whatever has been collected and is worth reading."""
        tokens: list[int] = []

        def admit(found: list[Excerpt]) -> int:
            room = self._generation.spare(max_tokens) - len(tokens)
            for excerpt in found:
                if (
                    excerpt not in self.evidence
                    and len(more := self._prompt.evidence([excerpt.text])) <= room
                ):
                    self.evidence.append(excerpt)
                    tokens.extend(more)
                    return 1
            return 0

        self._prefetcher.offer(admit)
        return tokens
