"""What a publish records of the index as a whole."""

import json
from dataclasses import asdict
from typing import Any, NamedTuple

from ragctl.contract.results import IndexStatus
from ragctl.store.records import EmbedderRecord, Root, status_from


class Origin(NamedTuple):
    """What an index must remember if it is no copy of another."""

    roots: list[Root]
    redacted_for: str | None


class State(NamedTuple):
    id: str  # new at each publish that changes anything
    status: IndexStatus
    embedder: EmbedderRecord | None
    tokens: int  # of all chunks, for BM25
    origin: Origin | None = None

    def to_json(self) -> str:
        return json.dumps(self._replace(status=asdict(self.status)))  # type: ignore[arg-type]

    @classmethod
    def from_json(cls, text: str) -> "State":
        id_, status, embedder, tokens, *later = json.loads(text)
        origin = _origin(*later[0]) if any(later) else None
        return cls(id_, status_from(status), embedder and EmbedderRecord(*embedder), tokens, origin)


def _origin(roots: list[list[Any]], redacted_for: str | None) -> Origin:
    fields: list[list[Any]] = [[tuple(v) if isinstance(v, list) else v for v in root] for root in roots]
    return Origin([Root(*root) for root in fields], redacted_for)
