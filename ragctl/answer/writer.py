"""Puts accepted drafts into words: the generator's where it can be checked, and otherwise the source's."""

from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import replace

from ragctl.answer.composer import Composer
from ragctl.answer.decision import Decision, Draft
from ragctl.answer.evidence.excerpt import Excerpt
from ragctl.answer.evidence.late import LateSearch
from ragctl.answer.generation import Generation
from ragctl.answer.prefetch.pipeline import Pipeline
from ragctl.answer.prefetch.planning import Plan
from ragctl.answer.prompt import Prompt
from ragctl.answer.question import Question
from ragctl.answer.steering import Steering
from ragctl.answer.tools import Generator, Tools
from ragctl.answer.verify.support import Verifier
from ragctl.answer.wording import Wording
from ragctl.contract.events import Stream
from ragctl.contract.requests import AskRequest, Retrieval
from ragctl.contract.results import RetrievalRecord, Usage
from ragctl.contract.timeline import Timeline
from ragctl.host.interruptible import result_of
from ragctl.runtime.generation.chat import ChatTokenizer
from ragctl.runtime.generation.engine import Engine

_LATE_EVIDENCE_TOKENS = 288
_FRAME_TOKENS = 256  # more than the instructions and a chat template take


class Writer:
    def __init__(self, request: AskRequest, tools: Tools, timeline: Timeline) -> None:
        """The generator is loaded only for a draft that it may reword. Most are quoted."""
        self.composer = Composer(tools.guard)
        self.evidence: list[Excerpt] = []
        self.usage = Usage()
        self.retrievals: list[RetrievalRecord] = []
        self._request = request
        self._tools = tools
        self._timeline = timeline
        self._engine: Engine | None = None
        evidence_tokens = request.context_tokens or 1
        at_most = _FRAME_TOKENS + len(request.question.encode(errors="replace")) + evidence_tokens
        if tools.generator and at_most + request.max_tokens > tools.generator.context_length:
            prompt = Prompt(tools.generator.load_chat(), request.question, explaining=False)
            prompt.room(evidence_tokens, request.max_tokens)

    def write(
        self, question: Question, decision: Decision, draft: Draft, chosen: Plan, *, bare: bool
    ) -> Stream[None]:
        """With `bare`, a sure span is the whole answer."""
        verifier = Verifier(question.text, self._tools.judging, self._timeline)
        wording = Wording(draft, decision.bridge, self.composer, verifier)
        self._add_evidence(decision.evidence)
        explains = draft.kind == "explanation" and all(excerpt.is_prose for excerpt in draft.excerpts)
        generator = self._tools.generator
        if generator and self._tokens_left and not decision.bridge and (draft.span or explains):
            yield from self._generate(generator, question, decision, wording, chosen)
        else:
            yield from wording.bare() if draft.span and bare else wording.quoted()

    def lend_core(self) -> AbstractContextManager[object]:
        """To work that runs beside the writing."""
        return self._engine.lend_core() if self._engine else nullcontext()

    @property
    def _tokens_left(self) -> int:
        return self._request.max_tokens - self.usage.completion_tokens

    def _load(self, generator: Generator) -> tuple[ChatTokenizer, Engine]:
        with self._timeline.stage("load_generator"):
            loading = self._tools.pool.submit(generator.load_engine)
            chat, self._engine = generator.load_chat(), result_of(loading)
        return chat, self._engine

    def _generate(
        self, generator: Generator, question: Question, decision: Decision, wording: Wording, chosen: Plan
    ) -> Stream[None]:
        tools, draft, max_tokens = self._tools, wording.draft, self._tokens_left
        chat, engine = self._load(generator)
        prompt = Prompt(chat, question.text, explaining=not draft.span)
        evidence_tokens = len(prompt.evidence((e.text for e in draft.excerpts), after=prompt.prefix))
        if evidence_tokens > chosen.evidence_tokens:  # an entry is never cut to fit, so it is quoted instead
            yield from wording.quoted()
            return
        room = prompt.room(evidence_tokens, max_tokens)
        if chosen.schedule:
            late_tokens = min(chosen.evidence_tokens - evidence_tokens, _LATE_EVIDENCE_TOKENS)
            room = min(room + late_tokens, prompt.chat.context_length)
        late = LateSearch(
            question,
            tools.documents if self._request.retrieval is Retrieval.SYNC else tools.background_search,
            least_relevance=draft.features["relevance"],
            passed_over=frozenset(candidate.passage.id for candidate in decision.candidates),
        )
        is_repeatable = bool(self._request.interval and self._request.context_tokens)
        # Faithful in a server too, so that its answer is the one that a cold command would give.
        with closing(engine.start(room, prompt.prefix, batched=not is_repeatable, faithful=True)) as decoder:
            generation = Generation(
                decoder, prompt.question, engine.max_draft, room, tools.pool, self._timeline
            )
            pipeline = Pipeline(generation, prompt, chosen, late, tools.pool, self._timeline)
            steering = Steering(
                prompt.chat, lambda: [question.text, *(e.text for e in pipeline.evidence)], draft.span
            )
            with closing(pipeline.sentences(draft.excerpts, steering.choose, max_tokens)) as sentences:
                yield from (
                    wording.fact(sentences)
                    if draft.span
                    else wording.explanation(sentences, pipeline.evidence)
                )
        yield from pipeline.warnings()
        self._add_evidence(pipeline.evidence)
        before = self.usage
        self.retrievals += (
            replace(record, at_token=before.completion_tokens + record.at_token)
            for record in pipeline.retrievals
        )
        self.usage = Usage(
            before.prompt_tokens + generation.prompt_length,
            before.cached_tokens + len(prompt.prefix) * engine.remembers_prefix,
            before.completion_tokens + len(generation.answer),
        )

    def _add_evidence(self, excerpts: list[Excerpt]) -> None:
        self.evidence = list(dict.fromkeys([*self.evidence, *excerpts]))
