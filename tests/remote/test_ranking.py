"""Ruling chunks out in the index changes no keyword search."""

import random

import pytest

from ragctl.config import load_settings
from ragctl.service import Service
from ragctl.store.postgres import ranking
from ragctl.store.postgres.reader import PostgresIndex
from ragctl.store.scope import Scope
from ragctl.text.guard import Guard

WORDS = [f"w{number}x" for number in range(60)]
ZIPF = [1 / rank for rank in range(1, 61)]


@pytest.mark.parametrize("scope", [Scope(), Scope(("1*",))])
def test_the_best_are_those_of_fts5(scope, database, put, docs, rag, monkeypatch):
    draw = random.Random(7)
    for file in range(20):
        bodies = (" ".join(draw.choices(WORDS, ZIPF, k=draw.randint(3, 40))) for _ in range(20))
        put(f"{file}.md", "".join(f"# P{n}\n\n{body}\n\n" for n, body in enumerate(bodies)))
    rag.index(docs, keyword_only=True), rag.publish(database)
    monkeypatch.setattr(ranking, "_FIRST_ROUND", 20)
    asked, enough_for = [], ranking.enough_for
    monkeypatch.setattr(
        ranking, "enough_for", lambda least, *rest: asked.append(least) or enough_for(least, *rest)
    )
    with (
        Service(load_settings()).local.snapshot(scope) as local,
        PostgresIndex(database, Guard()).snapshot(scope) as shared,
    ):
        for _ in range(60):
            words, count = draw.sample(WORDS, draw.randint(1, 14)), draw.choice([1, 5])
            expected = list(local.keyword(words, count).values())
            assert list(shared.keyword(words, count).values()) == pytest.approx(expected)
    assert sum(least > 0 for least in asked) > 30


def test_a_common_word_is_asked_for_only_with_another():
    bounds = [("rare", 9.0), ("some", 4.0), ("common", 2.0), ("every", 0.5)]
    assert ranking.enough_for(5.0, bounds, depth=2) == "'rare' | 'some' & ('common')"
    assert ranking.enough_for(5.0, bounds, depth=1) == "'rare' | 'some'"
