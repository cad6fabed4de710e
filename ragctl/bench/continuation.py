"""PipeRAG's own measure: the perplexity of a text's continuation, with related text indexed but not that text.

Every configuration is fed the same tokens, so their wall times compare too.
"""

import math
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ragctl.answer.evidence.late import LateSearch
from ragctl.answer.generation import Generation
from ragctl.answer.prefetch.pipeline import Pipeline
from ragctl.answer.prefetch.planning import Plan
from ragctl.answer.prompt import Prompt
from ragctl.answer.question import Question
from ragctl.answer.tools import Search
from ragctl.bench.datasets import Dataset
from ragctl.contract.passages import Effort
from ragctl.contract.results import RetrievalRecord, Stage
from ragctl.contract.timeline import Timeline
from ragctl.models import Model
from ragctl.runtime.generation.chat import ChatTokenizer
from ragctl.service import Service
from ragctl.text import spans
from ragctl.text.words import stems

TOKENS = 256
_MIN_CHARS = 1500
_FIRST_EXCERPTS = 2
_ROOM = 1024


class Text(NamedTuple):
    opening: str
    continuation: str


class Run(NamedTuple):
    loss: float  # mean negative log-likelihood
    seconds: float  # from the first token to the last
    retrievals: list[RetrievalRecord]
    stages: list[Stage]


class _RunningText(Prompt):
    """No chat template: told to answer from a text, a model expects to copy it, and evidence only misleads."""

    def __init__(self, chat: ChatTokenizer, opening: str) -> None:
        self.chat, self.prefix, self.question = chat, [], chat.encode(opening)

    def evidence(self, texts: Iterable[str], after: Sequence[int] = ()) -> list[int]:
        return [token for text in texts for token in self.chat.encode(f"{text}\n\n")]


def hold_out(dataset: Dataset) -> tuple[Dataset, list[Text]]:
    """Cut a text of a few paragraphs from the middle of each document that is long enough."""
    documents, texts = {}, []
    for key, document in (dataset.documents or {}).items():
        paragraphs = document.strip().split("\n\n")
        start = end = len(paragraphs) // 2
        while end < len(paragraphs) and len(" ".join(paragraphs[start:end])) < _MIN_CHARS:
            end += 1
        text = " ".join(paragraphs[start:end])
        if start > 1 and len(text) >= _MIN_CHARS:
            cut = spans.sentences(text)[0][1]
            texts.append(Text(text[:cut], text[cut:].strip()))
            del paragraphs[start:end]
        documents[key] = "\n\n".join(paragraphs) + "\n"
    return replace(dataset, name=f"{dataset.name}-held-out", documents=documents), texts


def continue_text(
    service: Service, model: Model, text: Text, chosen: Plan, first: Search | None, background: Search
) -> Run:
    """Feed `text` through the pipeline that answers use. With no `first` search, it starts without evidence."""
    chat, engine, timeline = service.loaded.chat(model), service.loaded.engine(model), Timeline()
    prompt = _RunningText(chat, text.opening)
    tokens, losses = chat.encode(f" {text.continuation}")[:TOKENS], dict[int, float]()

    def choose(generation: Generation) -> int | None:
        position = len(generation.answer)
        if position == len(tokens):
            return None
        logits = generation.logits - generation.logits.max()
        losses[position] = float(np.log(np.exp(logits).sum()) - logits[tokens[position]])
        return tokens[position]

    topic = Question(text.opening, dict.fromkeys(stems(text.opening), 1.0))
    evidence = (
        LateSearch(topic, first, -math.inf).find("", frozenset(), Effort(), timeline)[:_FIRST_EXCERPTS]
        if first
        else []
    )
    with closing(engine.start(_ROOM, prompt.prefix, faithful=True)) as decoder:
        # No drafts: a text that the model did not write would only make them miss.
        generation = Generation(decoder, prompt.question, 0, _ROOM, service.pool, timeline)
        pipeline = Pipeline(
            generation, prompt, chosen, LateSearch(topic, background, 0.0), service.pool, timeline
        )
        sentences = pipeline.sentences(evidence, choose, len(tokens))
        started = timeline.now()
        list(sentences)
    return Run(
        sum(losses.values()) / len(losses), timeline.now() - started, pipeline.retrievals, timeline.stages
    )
