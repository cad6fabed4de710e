"""PipeRAG's own measure: the perplexity of a text's continuation, with related text indexed but not that text.

Every configuration is fed the same tokens, so their wall times compare too.
"""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from ragctl.answer.evidence.late import LateSearch
from ragctl.answer.generator import Reply
from ragctl.answer.prefetch.pipeline import Pipeline
from ragctl.answer.prefetch.planning import Retrieving
from ragctl.answer.question import Question
from ragctl.answer.tools import Search
from ragctl.bench.datasets import Dataset
from ragctl.contract.passages import Effort
from ragctl.contract.results import RetrievalRecord, Stage
from ragctl.contract.timeline import Timeline
from ragctl.models import Model
from ragctl.runtime.generation.chat import Frame
from ragctl.runtime.generation.transcript import Token, Transcript
from ragctl.service import Service
from ragctl.text import spans
from ragctl.text.words import stems

TOKENS = 256
_MIN_CHARS = 1500
_FIRST_EXCERPTS = 2
_ROOM = 1536


class Text(NamedTuple):
    opening: str
    continuation: str


class Run(NamedTuple):
    loss: float  # mean negative log-likelihood
    seconds: float  # from the first token to the last
    retrievals: list[RetrievalRecord]
    stages: list[Stage]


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
    service: Service, model: Model, text: Text, how: Retrieving, first: Search | None, background: Search
) -> Run:
    """Feed `text` through the pipeline that answers use. With no `first` search, it starts without evidence.

    There is no chat template: told to answer from a text, a model expects to copy it, and evidence only misleads.
    """
    chat, engine, timeline = service.loaded.chat(model), service.loaded.engine(model), Timeline()
    topic = Question(text.opening, dict.fromkeys(stems(text.opening), 1.0))
    found = LateSearch(topic, first, -math.inf).find("", frozenset(), Effort(), timeline) if first else []
    with closing(engine.start(_ROOM, faithful=True)) as decoder:
        # No drafts: a text that the model did not write would only make them miss.
        transcript = Transcript(decoder, 0, _ROOM, service.pool, timeline)
        reply = Reply(chat, transcript, Frame([], [], []))
        reply.add("".join(f"{excerpt.text}\n\n" for excerpt in found[:_FIRST_EXCERPTS]))
        late = LateSearch(topic, background, 0.0, frozenset(e.passage.id for e in found[:_FIRST_EXCERPTS]))
        pipeline = Pipeline(reply, len(transcript.tokens), how, late, service.pool, timeline)
        reply.add(text.opening)
        transcript.catch_up()
        started = timeline.now()
        fed = _fed(transcript, chat.encode(f" {text.continuation}")[:TOKENS])
        tokens = [token for sentence in pipeline.sentences(fed) for token in sentence.tokens]
    loss = -fmean(token.log_prob for token in tokens)
    return Run(loss, timeline.now() - started, pipeline.retrievals, timeline.stages)


def _fed(transcript: Transcript, ids: Iterable[int]) -> Iterator[Token]:
    for id_ in ids:
        token = Token(id_, float(transcript.log_probs()[id_]))
        transcript.add([id_])
        yield token
