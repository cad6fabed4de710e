"""What an answer is made with. The service supplies these, so that this package knows no index."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

from ragctl.contract.passages import Effort, Passage
from ragctl.contract.timeline import Timeline
from ragctl.runtime.encoders.span_reader import AnswerSpan
from ragctl.runtime.generation.chat import ChatTokenizer
from ragctl.runtime.generation.engine import Engine
from ragctl.text.guard import Guard

Read = Callable[[str, str], AnswerSpan | None]


class Search(Protocol):
    @property
    def vectors(self) -> int: ...
    def load(self, timeline: Timeline) -> None: ...
    def search(self, text: str, count: int, effort: Effort, timeline: Timeline) -> list[Passage]: ...
    def neighbour(self, passage: Passage, step: int) -> Passage | None: ...
    def score(self, query: str, texts: Sequence[str]) -> list[float]: ...


class Generator(NamedTuple):
    load_chat: Callable[[], ChatTokenizer]
    load_engine: Callable[[], Engine]


@dataclass(frozen=True)
class Tools:
    search: Search
    background_search: Search  # the same, but leaving all cores but one to the generator
    load_reader: Callable[[], Read]
    generator: Generator | None  # None for an extractive answer
    pool: Executor
    guard: Guard
    fit_file: Path
