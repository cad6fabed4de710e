"""Has the generator write from the evidence, retrieving as it goes, and yields what passes the check."""

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Executor
from contextlib import closing
from dataclasses import dataclass
from functools import partial

from ragctl.answer.composer import Composer
from ragctl.answer.decode import Sentence, decode
from ragctl.answer.evidence import Finding, Gatherer
from ragctl.answer.generation import Generation
from ragctl.answer.planning import Plan
from ragctl.answer.prefetch import Prefetcher
from ragctl.answer.prompt import Prompt
from ragctl.answer.selection import select_late
from ragctl.answer.steering import Steering
from ragctl.answer.units import Unit, leans_back
from ragctl.contract.events import Notice, Stream
from ragctl.contract.results import RetrievalRecord, Usage
from ragctl.contract.timeline import Timeline

_MAX_REJECTED = 2  # sentences in a row; by then the generator has left the evidence for good


@dataclass(frozen=True)
class Writer:
    generation: Generation
    prompt: Prompt
    plan: Plan
    gatherer: Gatherer  # for the retrievals during the answer
    pool: Executor
    timeline: Timeline

    def write(
        self, composer: Composer, evidence: list[Unit], finding: Finding | None, max_tokens: int
    ) -> Stream[tuple[Usage, list[RetrievalRecord]]]:
        """Adds to `evidence` whatever is let in on the way."""
        steering = Steering(
            self.prompt.chat, finding.text if finding else None, explaining=self.gatherer.explaining
        )
        steering.allow(self.gatherer.question)

        def prepare(window: Sequence[int]) -> Callable[[Timeline], list[Unit]]:
            return partial(
                self.gatherer.more, self.prompt.chat.decode(window), tuple(evidence), self.plan.effort
            )

        prefetcher = Prefetcher(self.plan.schedule, prepare, self.pool, self.timeline)

        def tokens_of(units: Sequence[Unit]) -> list[int]:
            steering.allow(" ".join(unit.labelled for unit in units))
            return self.prompt.evidence(units)

        def new_evidence() -> list[int]:
            known = len(evidence)

            def admit(found: list[Unit]) -> int:
                room = self.generation.spare(max_tokens) - len(self.prompt.evidence(evidence[known:]))
                unit = select_late(found, evidence, room, self.prompt.size)
                if unit:
                    evidence.append(unit)
                return int(unit is not None)

            prefetcher.offer(admit)
            return tokens_of(evidence[known:])

        self.generation.read(tokens_of(evidence))
        sentences = decode(
            self.generation, steering.choose, self.prompt.chat.decode, prefetcher, new_evidence, max_tokens
        )
        with closing(sentences):
            if self.gatherer.explaining:
                yield from _explain(sentences, composer, evidence)
            elif first := next(sentences, None):
                yield from composer.short_answer(first.text, first.finished, evidence, finding)
        for failure in prefetcher.failures[:1]:
            yield Notice(
                f"A retrieval during the answer failed, and the answer went on without it: {failure}",
                warning=True,
            )
        generation = self.generation
        return Usage(
            generation.prompt_length, len(self.prompt.prefix), len(generation.answer)
        ), prefetcher.records


def _explain(
    sentences: Generator[Sentence, None, None], composer: Composer, evidence: Sequence[Unit]
) -> Stream[None]:
    rejected = 0
    for sentence in sentences:
        # "This option ..." is no use once the sentence that named the option has been dropped.
        usable = sentence.finished and not (rejected and leans_back(sentence.text))
        statements = composer.explanation(sentence.text, evidence) if usable else []
        yield from statements
        rejected = 0 if statements else rejected + 1
        if rejected == _MAX_REJECTED:
            return
