"""Keeps on disk what the reranker and the judge said, so that fitting again takes seconds."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from ragctl.answer.judging import Assessment, Judging
from ragctl.runtime.encoders.reranker import Reranker


class Memo:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.db = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
        self.db.executescript(
            """PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
               CREATE TABLE IF NOT EXISTS memo (key BLOB PRIMARY KEY, value TEXT) WITHOUT ROWID"""
        )

    def get(self, call: Sequence[str], compute: Callable[[], object]) -> Any:
        key = hashlib.sha256(json.dumps(call).encode()).digest()[:16]
        if row := self.db.execute("SELECT value FROM memo WHERE key = ?", (key,)).fetchone():
            return json.loads(row[0])
        value = compute()
        self.db.execute("REPLACE INTO memo VALUES (?, ?)", (key, json.dumps(value)))
        return value

    def scores(
        self, name: str, score: Callable[[str, Sequence[str]], list[float]], query: str, texts: Sequence[str]
    ) -> list[float]:
        return [self.get([name, query, text], partial(score, query, [text]))[0] for text in texts]


@dataclass(frozen=True)
class RememberedReranker:
    reranker: Reranker
    memo: Memo

    def score(self, query: str, passages: Sequence[str]) -> list[float]:
        return self.memo.scores("score", self.reranker.score, query, passages)

    def knows(self, word: str) -> bool:
        return self.reranker.knows(word)


@dataclass(frozen=True)
class RememberedJudging:
    judging: Judging
    memo: Memo

    def holds_odds(self, question: str, texts: Sequence[str]) -> list[float]:
        return self.memo.scores("holds", self.judging.holds_odds, question, texts)

    def assess(self, question: str, text: str) -> Assessment:
        return Assessment(
            *self.memo.get(["assess", question, text], lambda: self.judging.assess(question, text))
        )

    def yes_odds(self, question: str, texts: Sequence[str]) -> list[float]:
        return self.memo.scores("yes", self.judging.yes_odds, question, texts)
