"""What a publish records of the index as a whole."""

import json
from dataclasses import asdict
from typing import NamedTuple

from ragctl.contract.results import IndexStatus
from ragctl.store.records import EmbedderRecord, status_from


class State(NamedTuple):
    id: str  # new at each publish that changes anything
    status: IndexStatus
    embedder: EmbedderRecord | None
    tokens: int  # of all chunks, for BM25

    def to_json(self) -> str:
        return json.dumps(self._replace(status=asdict(self.status)))  # type: ignore[arg-type]

    @classmethod
    def from_json(cls, text: str) -> "State":
        id_, status, embedder, tokens = json.loads(text)
        return cls(id_, status_from(status), embedder and EmbedderRecord(*embedder), tokens)
