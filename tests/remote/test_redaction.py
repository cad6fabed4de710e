"""What `redact` hides is not kept in PostgreSQL, and no search of it confirms that it was there."""

import pytest

from ragctl import Ragctl
from ragctl.ingest import publish
from ragctl.store.postgres.reader import PostgresIndex
from ragctl.text.guard import Guard
from tests.conftest import PUMP
from tests.remote.conftest import sql

TABLES = ("chunks", "keywords", "terms", "files", "meta")


@pytest.fixture
def published(database, put, docs, cli, home):
    """The secret is in the copy, and the pattern came after it."""
    put("pump.md", PUMP), put("staff.csv", "Name,Desk\nHalvorsen,12\nOkafor,14\n")
    cli("index", docs), cli("publish", database)
    (home / "config.toml").write_text("redact = ['Halvorsen']\n")
    return database


def holders(url):
    tables = [f"ragctl.{table}" for table in TABLES] + [
        "(SELECT * FROM pg_stats WHERE schemaname = 'ragctl')"
    ]
    rows = (row for table in tables for (row,) in sql(url, f"SELECT t::text FROM {table} AS t"))
    return sum("halvorsen" in row.lower() for row in rows)


def vectors(url, text):
    rows = sql(
        url,
        f"SELECT vector::text FROM ragctl.vectors JOIN ragctl.chunks USING (id) WHERE text LIKE '%{text}%'",
    )
    return {vector for (vector,) in rows}


@pytest.mark.parametrize("indexes_first", [False, True])
def test_the_next_publish_leaves_neither_the_text_nor_its_vectors(indexes_first, published, cli):
    secret = vectors(published, "Halvorsen")
    assert len(secret) == 2
    assert holders(published)
    if indexes_first:
        cli("index")
    assert cli("publish", published, "--json").json["pending"] == (0 if indexes_first else 2)
    assert holders(published) == 0
    assert secret.isdisjoint(vectors(published, ""))
    assert "[redacted]" in cli("query", "Ingrid", "--index", published).out
    cli("index"), cli("publish", published)
    assert len(vectors(published, "[redacted]") - secret) == 2
    assert cli("publish", published, "--json").json["sent"] == 0


def test_vectors_that_ragctl_0_2_published_under_the_same_pattern_go_too(published, cli, monkeypatch):
    secret = vectors(published, "Halvorsen")
    with monkeypatch.context() as as_then:
        as_then.setattr(publish, "_without_secret_vectors", lambda snapshot, file: file)
        as_then.setattr(publish, "_altered", lambda snapshot, file: set())
        cli("publish", published)
    assert vectors(published, "[redacted]") == secret
    cli("publish", published)
    assert secret.isdisjoint(vectors(published, ""))


@pytest.mark.parametrize("query", ["Halvorsen", '"Ingrid Halvorsen"', "halvorsem"])
def test_a_readers_own_pattern_is_not_confirmed_by_a_search(query, published):
    def scores(query):
        with Ragctl(published) as rag:
            return [(hit.text, hit.score) for hit in rag.query(query, mode="keyword", rerank=False).hits]

    assert scores(query) == scores(query.replace("alvorse", "endrikse"))
    assert "[redacted]" in scores("Ingrid")[0][0]


def test_no_kind_of_search_counts_what_the_reader_hides(published):
    with PostgresIndex(published, Guard(redact=["Halvorsen"])).snapshot() as snapshot:
        assert snapshot.keyword(["ingrid", "halvorsen"], 1) == snapshot.keyword(["ingrid"], 1) != {}
        assert (snapshot.frequency("halvorsen", 9), snapshot.frequency("ingrid", 9)) == (0, 1)
        assert snapshot.sample(["halvorsen"], 9) == snapshot.openings(["halvorsen"], 9) == []
        ids, stored = snapshot.distinct_vectors()
        assert set(snapshot.nearest(stored[0].astype("float32"), 9, 64)) == set(ids)
        shown = [passage.chunk.text for passage in snapshot.fetch(map(int, ids)).values()]
        assert len(shown) == snapshot.frequency(None, 9) - 2
        assert "[redacted]" not in str(shown)
