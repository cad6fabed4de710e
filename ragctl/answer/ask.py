"""One question, from retrieval to a cited answer or an abstention."""

from contextlib import closing
from functools import partial

from ragctl.answer.composer import Composer, citations_of
from ragctl.answer.evidence.gather import Finding, Gathered, Gatherer
from ragctl.answer.evidence.selection import Size, select
from ragctl.answer.evidence.units import Unit, whole_block
from ragctl.answer.generation import Generation
from ragctl.answer.prefetch.performance import PerformanceModel
from ragctl.answer.prefetch.pipeline import Pipeline
from ragctl.answer.prefetch.planning import plan
from ragctl.answer.prompt import Prompt
from ragctl.answer.question import is_yes_or_no, needs_explanation
from ragctl.answer.steering import Steering
from ragctl.answer.tools import Generator, Tools
from ragctl.contract.events import Notice, Stream
from ragctl.contract.requests import AskRequest, Retrieval
from ragctl.contract.results import AskResult, RetrievalRecord, Usage
from ragctl.contract.timeline import Timeline
from ragctl.runtime.generation.engine import Engine
from ragctl.runtime.interruptible import result_of
from ragctl.text.highlight import to_hits

_NEAREST = 3
_LATE_EVIDENCE_TOKENS = 288
_SURE_SPAN = 0.5  # below this probability an extractive answer is the whole sentence
_CHARS_A_TOKEN = 4


class Asking:
    def __init__(self, request: AskRequest, tools: Tools, timeline: Timeline) -> None:
        self._request = request
        self._tools = tools
        self._timeline = timeline
        self._explaining = needs_explanation(request.question)
        self._costs = PerformanceModel.load(tools.fit_file)
        self._plan = plan(request, self._costs, tools.search.vectors, explaining=self._explaining)
        self._composer = Composer(
            request.question, tools.guard, partial(whole_block, neighbour=tools.search.neighbour)
        )
        self._evidence: list[Unit] = []  # chosen before the answer
        self._late_evidence: list[Unit] = []  # let in during it
        self._usage = Usage()
        self._retrievals: list[RetrievalRecord] = []

    def stream(self) -> Stream[AskResult]:
        request, tools = self._request, self._tools
        if tools.generator:
            # The generator loads, and reads the fixed prefix, while the first retrieval runs.
            engine = tools.pool.submit(self._warm_up, tools.generator)
            prompt = self._prompt(tools.generator)
            prompt.room(request.context_tokens or 1, request.max_tokens)
            gathered = self._gather(prompt.size)
            if gathered.units:
                yield from self._generate(prompt, result_of(engine), gathered)
        else:
            gathered = self._gather(lambda unit: len(unit.text) // _CHARS_A_TOKEN)
        if gathered.units:
            yield from self._quote_what_is_missing(gathered.finding)
        stages, tokens = list(self._timeline.stages), self._usage.completion_tokens
        if self._costs.learn(stages, tokens, self._plan.effort, tools.search.vectors):
            self._costs.save(tools.fit_file)
        result = self._result(gathered)
        if not self._explaining and result.timings["total_s"] > request.budget:
            yield Notice(
                f"This took {result.timings['total_s']:.1f} s, over the budget of {request.budget:g} s; "
                "evidence is never cut below what an answer needs."
            )
        return result

    def _prompt(self, generator: Generator) -> Prompt:
        return Prompt(generator.load_chat(), self._request.question, explaining=self._explaining)

    def _warm_up(self, generator: Generator) -> Engine:
        with self._timeline.stage("load_generator"):
            engine = generator.load_engine()
            self._prompt(generator).prime(engine)
        return engine

    def _gather(self, size: Size) -> Gathered:
        request, tools = self._request, self._tools
        tools.search.load(self._timeline)
        started = self._timeline.now()
        wants_span = not (self._explaining or is_yes_or_no(request.question))
        gatherer = Gatherer(request.question, self._explaining, tools.search)
        gathered = gatherer.gather(tools.load_reader if wants_span else None, request.hops, self._timeline)
        if gathered.units:
            budget = self._plan.evidence_tokens
            self._evidence = select(request.question, gathered, budget, size, explaining=self._explaining)
        seconds = round(self._timeline.now() - started, 4)
        self._retrievals.append(RetrievalRecord(0, seconds, seconds, len(self._evidence)))
        return gathered

    def _generate(self, prompt: Prompt, engine: Engine, gathered: Gathered) -> Stream[None]:
        request, tools = self._request, self._tools
        evidence_tokens = len(prompt.evidence(self._evidence))
        too_long = request.context_tokens is not None and evidence_tokens > request.context_tokens
        if too_long or (self._evidence[0].is_block and not self._explaining and not gathered.finding):
            return  # the best unit is never cut, so it is quoted instead
        room = prompt.room(evidence_tokens, request.max_tokens)
        if self._plan.schedule:
            late = (
                request.context_tokens - evidence_tokens if request.context_tokens else _LATE_EVIDENCE_TOKENS
            )
            room = min(room + late, prompt.chat.context_length)
        background = Gatherer(
            request.question,
            self._explaining,
            tools.search if request.retrieval is Retrieval.SYNC else tools.background_search,
        )
        with closing(engine.start(room, prompt.prefix)) as decoder:
            generation = Generation(
                decoder, prompt.question, engine.max_draft, room, tools.pool, self._timeline
            )
            pipeline = Pipeline(generation, prompt, self._plan, background, tools.pool, self._timeline)
            yield from self._write(pipeline, prompt, gathered)
        yield from pipeline.warnings()
        cached = len(prompt.prefix) if engine.remembers_prefix else 0
        self._usage = Usage(generation.prompt_length, cached, len(generation.answer))
        self._late_evidence = pipeline.evidence[len(self._evidence) :]
        self._retrievals += pipeline.retrievals

    def _write(self, pipeline: Pipeline, prompt: Prompt, gathered: Gathered) -> Stream[None]:
        def sources() -> list[str]:
            return [self._request.question, *(unit.labelled for unit in pipeline.evidence)]

        span = gathered.finding.likely_span if gathered.finding else None
        steering = Steering(prompt.chat, sources, span, explaining=self._explaining)
        with closing(
            pipeline.sentences(self._evidence, steering.choose, self._request.max_tokens)
        ) as sentences:
            if self._explaining:
                yield from self._composer.explain(sentences, pipeline.evidence)
            elif first := next(sentences, None):
                yield from self._composer.short_answer(first, pipeline.evidence, gathered)

    def _quote_what_is_missing(self, finding: Finding | None) -> Stream[None]:
        """A short answer is quoted only if nothing passed. An explanation also gets the units that it left out."""
        composer = self._composer
        if self._explaining:
            for unit in self._evidence:
                if not composer.has_conveyed(unit):
                    yield from composer.quote(unit)
        elif not composer.statements:
            is_sure = self._request.extractive and finding is not None and finding.probability >= _SURE_SPAN
            yield from composer.quote(self._evidence[0], finding.text if finding and is_sure else None)

    def _result(self, gathered: Gathered) -> AskResult:
        question, composer, timeline = self._request.question, self._composer, self._timeline
        abstained = not composer.statements
        timings = timeline.totals()
        first_token = next((stage.end_s for stage in timeline.stages if stage.name == "prefill"), None)
        return AskResult(
            question=question,
            answer=None if abstained else composer.text,
            abstained=abstained,
            citations=composer.citations,
            usage=self._usage,
            retrievals=self._retrievals,
            timings={"first_token_s": first_token or timings["total_s"], **timings},
            statements=composer.statements,
            evidence=citations_of(self._evidence + self._late_evidence),
            nearest=to_hits(question, gathered.passages[:_NEAREST]) if abstained else [],
            timeline=timeline.merged(),
        )
