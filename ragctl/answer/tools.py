"""What an answer is made with. The service supplies these, so that this package knows no index."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from ragctl.answer.confidence import Calibration
from ragctl.answer.judging import Judging
from ragctl.contract.library import Library
from ragctl.contract.passages import Effort, Passage
from ragctl.contract.tables import Tables
from ragctl.contract.timeline import Timeline
from ragctl.text.guard import Guard

if TYPE_CHECKING:
    from ragctl.answer.generator import Generator


class Search(Protocol):
    def search(self, text: str, count: int, effort: Effort, timeline: Timeline) -> list[Passage]: ...
    def score(self, query: str, texts: Sequence[str]) -> list[float]: ...


class Documents(Search, Protocol):
    """The documents: a search, and what else an answer needs to know of them."""

    @property
    def vectors(self) -> int: ...
    @property
    def tables(self) -> Tables: ...
    @property
    def library(self) -> Library: ...
    def load(self, timeline: Timeline) -> None: ...
    def corrected(self, text: str) -> tuple[str, dict[str, str]]: ...
    def frequencies(self, words: Sequence[str]) -> dict[str, float]: ...
    def has(self, identifier: str) -> bool: ...
    def mentions(self, identifier: str) -> bool: ...
    def neighbour(self, passage: Passage, step: int) -> Passage | None: ...
    def within(self, paths: Sequence[str]) -> "Documents": ...


class Kept(Protocol):
    """The fields that earlier runs found, by the digests of a document's text and of what was asked."""

    is_lasting: bool

    def findings(self, path: str, text: str) -> dict[str, Any]: ...
    def keep(self, path: str, text: str, asked: str, finding: object) -> None: ...


class Keeping(NamedTuple):
    kept: Kept
    model: str  # what tells the generator from every other
    calibration: Calibration  # of its fields


@dataclass(frozen=True)
class Tools:
    documents: Documents
    background_search: Search  # leaves all cores but one to the generator
    judging: Judging
    calibration: Calibration
    reading_calibration: Calibration
    generator: "Generator | None"  # None leaves only the quick route
    pool: Executor
    guard: Guard
    fit_file: Path
    keeping: Callable[[], AbstractContextManager[Keeping]]
    is_remote: bool = False  # the index is, so its costs can only be measured
    is_alone: Callable[[], bool] = lambda: True  # whether no other answer has shared the cores with this one
