"""One question, from retrieval to a cited answer or an abstention."""

from concurrent.futures import Future
from contextlib import closing

from ragctl.answer.composer import Composer
from ragctl.answer.decision import BORROWED_MIN_CONFIDENCE, MIN_CONFIDENCE, Decision
from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.evidence.gather import Gatherer, weighed
from ragctl.answer.evidence.late import LateSearch
from ragctl.answer.generation import Generation
from ragctl.answer.prefetch.performance import PerformanceModel
from ragctl.answer.prefetch.pipeline import Pipeline
from ragctl.answer.prefetch.planning import Plan, plan
from ragctl.answer.prompt import Prompt, prime
from ragctl.answer.question import Question
from ragctl.answer.steering import Steering
from ragctl.answer.strategies import decide
from ragctl.answer.tools import Generator, Tools
from ragctl.answer.verify.support import Verifier
from ragctl.answer.wording import Wording
from ragctl.contract.events import Notice, Stream
from ragctl.contract.requests import AskRequest, Retrieval
from ragctl.contract.results import AskResult, RetrievalRecord, Usage
from ragctl.contract.timeline import Timeline
from ragctl.runtime.generation.engine import Engine
from ragctl.runtime.interruptible import result_of
from ragctl.text.highlight import to_hits

_NEAREST = 3
_LATE_EVIDENCE_TOKENS = 288


class Asking:
    def __init__(self, request: AskRequest, tools: Tools, timeline: Timeline) -> None:
        self._request = request
        self._tools = tools
        self._timeline = timeline
        self._costs = PerformanceModel.load(tools.fit_file)
        self._composer = Composer(tools.guard)
        self._evidence: list[Excerpt] = []
        self._usage = Usage()
        self._retrievals: list[RetrievalRecord] = []

    def stream(self) -> Stream[AskResult]:
        request, tools, timeline = self._request, self._tools, self._timeline
        engine = None
        if tools.generator:
            # The generator loads, and reads the fixed prefix, while the entries are found and judged.
            engine = tools.pool.submit(self._warm_up, tools.generator)
            prompt = Prompt(tools.generator.load_chat(), request.question, explaining=False)
            prompt.room(request.context_tokens or 1, request.max_tokens)
        tools.documents.load(timeline)
        started = timeline.now()
        text, corrections = tools.documents.corrected(request.question)
        yield from (Notice(f"Read {typed} as {meant}.") for typed, meant in corrections.items())
        question = weighed(text, tools.documents)
        gatherer = Gatherer(
            question, tools.documents, tools.judging, tools.calibration, timeline, request.hops
        )
        decision = decide(gatherer, gatherer.candidates())
        draft = decision.draft if decision.confidence >= self._threshold else None
        self._evidence = [*draft.excerpts, *filter(None, [decision.bridge])] if draft else []
        seconds = round(timeline.now() - started, 4)
        self._retrievals.append(RetrievalRecord(0, seconds, seconds, len(self._evidence)))

        explaining = draft is not None and draft.kind == "explanation"
        chosen = plan(request, self._costs, tools.documents.vectors, explaining=explaining)
        if draft:
            wording = Wording(draft, decision.bridge, self._composer, Verifier(text, tools.judging, timeline))
            is_prose = all(excerpt.is_prose for excerpt in draft.excerpts)
            if engine and not decision.bridge and (draft.span or (explaining and is_prose)):
                yield from self._generate(engine, question, decision, wording, chosen)
            else:
                yield from wording.bare() if draft.span and request.extractive else wording.quoted()
        stages, tokens = list(timeline.stages), self._usage.completion_tokens
        if self._costs.learn(stages, tokens, chosen.effort, tools.documents.vectors):
            self._costs.save(tools.fit_file)
        result = self._result(decision, corrections)
        if not explaining and result.timings["total_s"] > request.budget:
            yield Notice(
                f"This took {result.timings['total_s']:.1f} s, over the budget of {request.budget:g} s; "
                "evidence is never cut below what an answer needs."
            )
        return result

    @property
    def _threshold(self) -> float:
        if self._request.min_confidence is not None:
            return self._request.min_confidence
        return BORROWED_MIN_CONFIDENCE if self._tools.calibration.is_borrowed else MIN_CONFIDENCE

    def _warm_up(self, generator: Generator) -> Engine:
        with self._timeline.stage("load_generator"):
            engine = generator.load_engine()
            prime(generator.load_chat(), engine)
        return engine

    def _generate(
        self, loading: Future[Engine], question: Question, decision: Decision, wording: Wording, chosen: Plan
    ) -> Stream[None]:
        request, tools, draft = self._request, self._tools, wording.draft
        assert tools.generator
        prompt = Prompt(tools.generator.load_chat(), question.text, explaining=not draft.span)
        evidence_tokens = len(prompt.evidence(draft.excerpts))
        if evidence_tokens > chosen.evidence_tokens:  # an entry is never cut to fit, so it is quoted instead
            yield from wording.quoted()
            return
        room = prompt.room(evidence_tokens, request.max_tokens)
        if chosen.schedule:
            late_tokens = min(chosen.evidence_tokens - evidence_tokens, _LATE_EVIDENCE_TOKENS)
            room = min(room + late_tokens, prompt.chat.context_length)
        late = LateSearch(
            question,
            tools.documents if request.retrieval is Retrieval.SYNC else tools.background_search,
            least_relevance=draft.features["relevance"],
            passed_over=frozenset(candidate.passage.id for candidate in decision.candidates),
        )
        engine = result_of(loading)
        with closing(engine.start(room, prompt.prefix)) as decoder:
            generation = Generation(
                decoder, prompt.question, engine.max_draft, room, tools.pool, self._timeline
            )
            pipeline = Pipeline(generation, prompt, chosen, late, tools.pool, self._timeline)
            steering = Steering(
                prompt.chat, lambda: [question.text, *(e.text for e in pipeline.evidence)], draft.span
            )
            with closing(
                pipeline.sentences(draft.excerpts, steering.choose, request.max_tokens)
            ) as sentences:
                yield from (
                    wording.fact(sentences)
                    if draft.span
                    else wording.explanation(sentences, pipeline.evidence)
                )
        yield from pipeline.warnings()
        cached = len(prompt.prefix) if engine.remembers_prefix else 0
        self._usage = Usage(generation.prompt_length, cached, len(generation.answer))
        self._evidence = pipeline.evidence
        self._retrievals += pipeline.retrievals

    def _result(self, decision: Decision, corrections: dict[str, str]) -> AskResult:
        question, composer, timeline = self._request.question, self._composer, self._timeline
        abstained = not composer.statements
        timings, citations = timeline.totals(), composer.citations
        first_token = next((stage.end_s for stage in timeline.stages if stage.name == "prefill"), None)
        doubt = f"The best answer has a confidence of {decision.confidence:.2f}, under {self._threshold:g}."
        nearest = [candidate.passage for candidate in decision.candidates[:_NEAREST]]
        return AskResult(
            question=question,
            answer=None if abstained else composer.text,
            abstained=abstained,
            citations=citations,
            usage=self._usage,
            retrievals=self._retrievals,
            timings={"first_token_s": first_token or timings["total_s"], **timings},
            statements=composer.statements,
            evidence=[excerpt.citation(n) for n, excerpt in enumerate(self._evidence, 1)],
            nearest=to_hits(question, nearest) if abstained else [],
            timeline=timeline.merged(),
            confidence=round(decision.confidence, 2),
            conflicts=[]
            if abstained
            else [e.citation(n) for n, e in enumerate(decision.conflicts, len(citations) + 1)],
            reason=decision.reason or doubt if abstained else None,
            corrections=corrections,
        )
