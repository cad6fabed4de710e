"""Whatever SQL reaches it can only read its copy, and only for so long."""

import pytest

from ragctl.store.sqlite import scratchpad as module
from ragctl.store.sqlite.scratchpad import QueryError, scratchpad

TABLES = {"t": (1000, {"n": list(range(1000)), "word": ["half \ud800", "x" * 100_000] * 500})}


def run(query):
    with scratchpad(TABLES) as pad:
        return pad.rows(query)


def test_it_reads():
    assert run("SELECT sum(n), median(n), max(row_no), min(word) FROM t") == [(499500, 499.5, 1000, "half ?")]


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM t",
        "CREATE TABLE u (a)",
        "ATTACH ':memory:' AS other",
        "PRAGMA user_version = 1",
        "SELECT sql FROM sqlite_master",
        "SELECT name FROM pragma_table_info('t')",
        "SELECT zeroblob(1e9)",
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT count(*) FROM r",
        "SELECT 1; SELECT 2",
    ],
)
def test_it_does_nothing_else(query):
    with pytest.raises(QueryError):
        run(query)


@pytest.mark.parametrize(
    ("limit", "value", "query", "cause"),
    [
        ("_STEPS", 100_000, "SELECT count(*) FROM t a, t b, t c", "steps"),
        ("MOST_RESULT_ROWS", 500, "SELECT n FROM t", "over 500 rows"),
        ("_MOST_BYTES", 8 << 20, "SELECT a.word, b.n FROM t a, t b ORDER BY b.n", "memory"),
    ],
)
def test_a_limit_ends_it(limit, value, query, cause, monkeypatch):
    monkeypatch.setattr(module, limit, value)
    with pytest.raises(QueryError, match=cause):
        run(query)
