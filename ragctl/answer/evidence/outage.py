"""Lets an answer finish from the entries in hand when a remote index is lost.

Only what refines an answer is done without. What would change its meaning, such as the rest of a table or one side
of a comparison, still fails.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from ragctl.answer.tools import Documents
from ragctl.contract.errors import UnreachableError
from ragctl.contract.events import Notice
from ragctl.contract.library import Library
from ragctl.contract.passages import Effort, Passage
from ragctl.contract.tables import Tables
from ragctl.contract.timeline import Timeline
from ragctl.text.identifiers import Literal

_Result = TypeVar("_Result")


class Outage:
    """It stands in for the documents. Once they are lost it fails at once, rather than wait for them again."""

    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._in_hand: list[Passage] = []
        self._loss: UnreachableError | None = None

    def search(self, text: str, count: int, effort: Effort, timeline: Timeline) -> list[Passage]:
        found = [
            hit
            for hit in self._call(self._documents.search, text, count, effort, timeline)
            if not hit.is_hidden
        ]
        self._in_hand += found
        return found

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        return self._call(self._documents.score, query, texts)

    def frequencies(self, words: Sequence[str]) -> dict[str, float]:
        return self._call(self._documents.frequencies, words)

    def has(self, identifier: str) -> bool:
        try:
            return self._call(self._documents.has, identifier)
        except UnreachableError:
            if any(Literal(identifier, decisive=False).match(passage.labelled) for passage in self._in_hand):
                return True
            raise

    def neighbour(self, passage: Passage, step: int) -> Passage | None:
        try:
            return self._call(self._documents.neighbour, passage, step)
        except UnreachableError:
            wanted = passage.path, passage.id + step
            return next((other for other in self._in_hand if (other.path, other.id) == wanted), None)

    def narrow(self, paths: Sequence[str]) -> None:
        self._documents = self._documents.within(paths)

    @property
    def is_lost(self) -> bool:
        return self._loss is not None

    def require_none(self) -> None:
        if self._loss:
            raise self._loss

    @property
    def tables(self) -> Tables:
        self.require_none()
        return self._documents.tables

    @property
    def library(self) -> Library:
        self.require_none()
        return self._documents.library

    def notices(self) -> Iterator[Notice]:
        if self._loss:
            message = f"{self._loss.message} The answer is from the evidence in hand, and may be incomplete."
            yield Notice(message, warning=True)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._documents, name)

    def _call(self, method: Callable[..., _Result], *arguments: object) -> _Result:
        self.require_none()
        try:
            return method(*arguments)
        except UnreachableError as error:
            self._loss = error
            raise
